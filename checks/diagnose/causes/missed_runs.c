#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/timing.h"
#include "dbt/batch.h"

/* The runs with their pauses filled at the usual pace; empty where there is no pause. */
static Instants steady_runs(Arena *arena, Instants runs)
{
    int64_t *gaps = ARENA_ARRAY(arena, int64_t, runs.count);
    for (size_t i = 1; i < runs.count; i++) {
        gaps[i - 1] = runs.items[i] - runs.items[i - 1];
    }
    instants_sorted((Instants){gaps, runs.count - 1, 0});
    int64_t usual = gaps[runs.count > 1 ? (runs.count - 2) / 2 : 0];
    Instants steady = {0};
    for (size_t i = 0; usual > 0 && i < runs.count; i++) {
        for (Instant at = runs.items[i ? i - 1 : 0] + usual;
             at + usual / 2 < runs.items[i] && steady.count <= REPLAY_RUN_LIMIT; at += usual) {
            LIST_PUSH(arena, &steady, at);
        }
        LIST_PUSH(arena, &steady, runs.items[i]);
    }
    return steady.count > runs.count && steady.count <= REPLAY_RUN_LIMIT ? steady : (Instants){0};
}

static Variant without_pauses(Lab *lab, const Suspect *suspect, Instants steady)
{
    return variant_under(suspect->variant, plan_with_runs(lab->arena, suspect->variant.plan, steady, lab->cutover));
}

static bool is_pause(Instants steady, Instant before, Instant after)
{
    for (size_t i = 0; i < steady.count; i++) {
        if (steady.items[i] > before && steady.items[i] < after) {
            return true;
        }
    }
    return false;
}

typedef struct {
    Window batches;
    Instant reach; /* of the runs that a pause left out; else the start of the batches */
} Hole;
typedef LIST(Hole) Holes;

/* A hole starts with the batch that the run before it saw only in part. That batch alone is one only in a pause: where
 * it is so after every run, the lookback is too short. */
static Holes find_holes(const Diagnosis *diagnosis, const Suspect *suspect, Instants steady)
{
    Instants runs = diagnosis->lab->runs;
    Period size = suspect->variant.config.batch_size;
    Holes holes = {0};
    for (size_t i = 1; i < runs.count; i++) {
        const ModelRun *before = suspect_run(suspect, runs.items[i - 1]);
        const ModelRun *run = suspect_run(suspect, runs.items[i]);
        Instant start = period_shift(size, before ? before->batches.end - 1 : runs.items[i - 1], 0);
        bool paused = suspect->variant.config.lookback && is_pause(steady, runs.items[i - 1], runs.items[i]);
        Hole hole = {{start, run ? run->batches.start : 0},
                     paused ? period_shift(size, start, -suspect->variant.config.lookback) : start};
        if (run && hole.batches.end > (paused   ? period_shift(size, hole.reach, 1)
                                       : before ? before->batches.end
                                                : start)) {
            LIST_PUSH(diagnosis->lab->arena, &holes, hole);
        }
    }
    return holes;
}

static const char *within(Lab *lab, const char *time, Instant start, Instant end)
{
    return lab_text(lab, "%s between %lld and %lld", time, epoch_of(start), epoch_of(end) - 1);
}

/* The rows in the holes, and the older ones that only a run in a pause would have read again. */
static const char *missed_amount(Diagnosis *diagnosis, const Suspect *suspect, Holes holes, Instants steady)
{
    Lab *lab = diagnosis->lab;
    const char *time = timing_read_time(diagnosis, suspect);
    Strings inside = {0};
    Strings before = {0};
    for (size_t i = 0; i < holes.count; i++) {
        LIST_PUSH(lab->arena, &inside, within(lab, time, holes.items[i].batches.start, holes.items[i].batches.end));
        LIST_PUSH(lab->arena, &before, within(lab, time, holes.items[i].reach, holes.items[i].batches.start));
    }
    const char *older = "0";
    if (ledger_count(&diagnosis->ledger,
                     suspect_blame_where(diagnosis, suspect, strings_join(lab->arena, before, " or ")))) {
        Variant unpaused = without_pauses(lab, suspect, steady);
        older = amount_where(lab, strings_join(lab->arena, before, " or "),
                             suspect_mended_by(diagnosis, suspect, &unpaused));
    }
    return lab_text(lab, "(case when %s then %s else %s end)", strings_join(lab->arena, inside, " or "),
                    suspect_blame(diagnosis, suspect), older);
}

/* Each hole from the oldest batch in its reach that the last claim has a row of. */
static Windows to_backfill(Diagnosis *diagnosis, const Suspect *suspect, Holes holes)
{
    Lab *lab = diagnosis->lab;
    const char *time = timing_read_time(diagnosis, suspect);
    Windows windows = {0};
    for (size_t i = 0; i < holes.count; i++) {
        Hole hole = holes.items[i];
        Rows oldest = hole.reach < hole.batches.start
                          ? ledger_claimed(&diagnosis->ledger, lab_text(lab, "min(%s)", time),
                                           lab_text(lab, "and %s", within(lab, time, hole.reach, hole.batches.start)))
                          : (Rows){0};
        if (oldest.count && rows_text(&oldest, 0, 0)) {
            hole.batches.start =
                period_shift(suspect->variant.config.batch_size, rows_integer(&oldest, 0, 0) * SECOND, 0);
        }
        if (hole.batches.start < hole.batches.end) {
            LIST_PUSH(lab->arena, &windows, hole.batches);
        }
    }
    return windows;
}

void cause_skipped_batches(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Variant backfilled = suspect->variant;
    Instants steady = steady_runs(lab->arena, lab->runs);
    Holes found = find_holes(diagnosis, suspect, steady);
    Finding *finding =
        found.count ? finding_claim(diagnosis, suspect, "missed_runs", missed_amount(diagnosis, suspect, found, steady))
                    : NULL;
    Windows holes = finding ? to_backfill(diagnosis, suspect, found) : (Windows){0};
    if (!holes.count) {
        return;
    }
    const ModelConfig *config = &suspect->variant.config;
    finding_because(diagnosis, finding,
                    "no run of %s finished the batches from %s up to %s%s. dbt counts lookback=%lld back from the time "
                    "of the run, so later runs never catch up.",
                    suspect->name, instant_brief(lab->arena, holes.items[0].start),
                    instant_brief(lab->arena, holes.items[0].end),
                    holes.count > 1 ? lab_text(lab, ", or those of %s",
                                               text_count(lab->arena, (int64_t)holes.count - 1, "later hole"))
                                    : "",
                    (long long)config->lookback);
    EvidenceTable *table =
        finding_table(diagnosis, finding, "holes", "Batches that no run finished", "start end batches");
    for (size_t i = 0; i < holes.count; i++) {
        table_add(diagnosis, table, datum_text(instant_iso(lab->arena, holes.items[i].start)));
        table_add(diagnosis, table, datum_text(instant_iso(lab->arena, holes.items[i].end)));
        table_add(diagnosis, table, datum_integer(batch_count(config->batch_size, holes.items[i])));
        backfilled.plan = plan_with_backfill(lab->arena, backfilled.plan, backfilled.version->vertex, holes.items[i]);
        LIST_PUSH(lab->arena, &finding->fix.commands,
                  batch_backfill_command(lab->arena, suspect->variant.version->vertex->node->name, holes.items[i]));
    }
    finding_fix(diagnosis, finding,
                "Backfill %s, and do so after any pause that is longer than the lookback. " BACKFILL_CAUTION,
                holes.count > 1 ? "the holes" : "the hole");
    finding_verify(diagnosis, finding, suspect, &backfilled);
}

/* SQL for the rows that the run after a pause was the first to see, and left out though they were newer than all that
 * it held. Had they been late as well, a steady schedule would lose them too. */
static const char *outrun(Diagnosis *diagnosis, Suspect *suspect, Instants steady)
{
    Lab *lab = diagnosis->lab;
    const int64_t *watermarks = timing_watermarks(diagnosis, suspect);
    int64_t *after_pause = ARENA_ARRAY(lab->arena, int64_t, lab->runs.count);
    for (size_t i = 0; i < lab->runs.count; i++) {
        bool paused = i > 0 && is_pause(steady, lab->runs.items[i - 1], lab->runs.items[i]);
        after_pause[i] = paused && watermarks[i] > -SQL_EPOCH_INFINITY ? watermarks[i] : SQL_EPOCH_INFINITY;
    }
    return lab_text(lab, "%s < 0 and bp_event > %s", suspect->sign, timing_at_change(diagnosis, suspect, after_pause));
}

void cause_outrun_window(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Instants runs = steady_runs(lab->arena, lab->runs);
    if (!runs.count) {
        return;
    }
    Variant steady = without_pauses(lab, suspect, runs);
    const char *amount = suspect_mended_by(diagnosis, suspect, &steady);
    const char *left_out = ledger_count(&diagnosis->ledger, amount) ? outrun(diagnosis, suspect, runs) : NULL;
    Finding *finding = finding_claim(diagnosis, suspect, "missed_runs",
                                     left_out ? lab_text(lab, "(case when %s then %s else %s end)", left_out,
                                                         suspect_blame(diagnosis, suspect), amount)
                                              : amount);
    if (finding) {
        finding_because(diagnosis, finding,
                        "%s reads only a fixed time back from each run, and the runs were paused for longer than that.",
                        suspect->name);
        finding_fact(diagnosis, finding, "runs_missed", datum_integer((int64_t)(runs.count - lab->runs.count)));
        finding_at_word(finding, suspect, "is_incremental");
        finding_fix(diagnosis, finding, "Run a full refresh to fill the hole. " FULL_REFRESH_CAUTION);
    }
}
