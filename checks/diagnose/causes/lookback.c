#include "checks/diagnose/arrival_gap.h"
#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/legacy_reach.h"
#include "checks/diagnose/timing.h"

/* Beyond this, a bar or row for each step would drown the few that hold rows. */
enum {
    MOST_STEPS = 60
};

/* The epoch from which each run reads. */
static const int64_t *reach_by_run(Diagnosis *diagnosis, Suspect *suspect)
{
    Instants runs = diagnosis->lab->runs;
    if (!suspect->variant.config.microbatch) {
        return timing_watermarks(diagnosis, suspect);
    }
    int64_t *reach = ARENA_ARRAY(diagnosis->lab->arena, int64_t, runs.count);
    for (size_t i = 0; i < runs.count; i++) {
        const ModelRun *run = suspect_run(suspect, runs.items[i]);
        reach[i] = i == 0 || (run && run->first_build) ? -SQL_EPOCH_INFINITY
                                                       : epoch_of(run ? run->batches.start : runs.items[i]);
    }
    return reach;
}

static void add_marker(Lab *lab, EvidenceTable *table, const char *label, int64_t after)
{
    LIST_PUSH(lab->arena, &table->markers, (ChartMarker){label, (double)after});
}

static void add_histogram(Diagnosis *diagnosis, Finding *finding, Lateness lateness)
{
    Lab *lab = diagnosis->lab;
    const char *unit = period_name(lab->tested->period);
    EvidenceTable *table =
        finding_table(diagnosis, finding, "lateness", lab_text(lab, "How many %ss late the rows were", unit),
                      lab_text(lab, "%ss_late rows", unit));
    table->chart = true;
    size_t next = 0;
    for (int64_t step = 0; next < lateness.count;
         step = step < MOST_STEPS || next == lateness.count ? step + 1 : lateness.items[next].lookback) {
        table_add(diagnosis, table, datum_integer(step));
        table_add(diagnosis, table,
                  datum_integer(lateness.items[next].lookback == step ? lateness.items[next++].rows : 0));
    }
    const ModelConfig *config = &lab->microbatch.config;
    if (config->microbatch) {
        add_marker(lab, table, lab_text(lab, "microbatch lookback=%lld", (long long)config->lookback),
                   config->lookback);
    }
    int64_t reach = 0;
    if (legacy_reach(lab, ledger_event(&diagnosis->ledger, SIDE_LEGACY), &reach)) {
        /* It has the rows that only microbatch lacks, so it reached them, perhaps by their load time. */
        int64_t proven =
            finding->side == SIDE_MICROBATCH && lateness.count ? lateness.items[lateness.count - 1].lookback : 0;
        reach = reach > proven ? reach : proven;
        add_marker(lab, table, "old model", reach);
        finding_fact(diagnosis, finding, "legacy_reach", datum_integer(reach));
    }
}

static void add_trade_off(Diagnosis *diagnosis, Finding *finding, const ModelConfig *config, Lateness lateness)
{
    EvidenceTable *table = finding_table(diagnosis, finding, "lookbacks", "What each lookback loses and costs",
                                         "lookback rows_lost batches_per_run");
    int64_t lost = finding->rows;
    for (size_t i = 0; i <= lateness.count; i++) {
        int64_t lookback = i ? lateness.items[i - 1].lookback : config->lookback;
        lost -= i ? lateness.items[i - 1].rows : 0;
        if (i == 0 || (lookback > config->lookback && (i <= MOST_STEPS || i == lateness.count))) {
            table_add(diagnosis, table, datum_integer(lookback));
            table_add(diagnosis, table, datum_integer(lost));
            table_add(diagnosis, table, datum_integer(lookback + 1));
        }
    }
}

/* West of UTC, wall-clock times look like a delay that every row has. */
static void mention_zone(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const Vertex *input = timed_driver(suspect->variant.version);
    if (!input || input->source.event.kind == KIND_DATE || input->source.event.kind == KIND_TIMESTAMP_ZONED) {
        return;
    }
    ArrivalGap gap = arrival_gap(lab, &suspect->variant);
    if (gap.offset <= -2 * HOUR && gap.zones.count && arrival_gap_is_steady(lab, &gap)) {
        const char *offset = offset_text(lab->arena, gap.offset);
        finding->message = lab_text(lab,
                                    "%s No row of %s loads sooner than %s after its time: if that is local time at %s, "
                                    "as in %s, convert it to UTC.",
                                    finding->message, gap.input->label, duration_text(lab->arena, -gap.lead), offset,
                                    gap.zones.items[0]);
        finding_fact(diagnosis, finding, "possible_offset", datum_text(offset));
        finding_fact(diagnosis, finding, "possible_zones", datum_texts(gap.zones));
    }
}

static bool reads_clock(const Version *version)
{
    bool reads = version->vertex->reads_clock;
    for (size_t i = 0; i < version->inputs.count; i++) {
        reads = reads || version->inputs.items[i].vertex->reads_clock;
    }
    return reads;
}

/* Of the last claim; -1 where that cannot be told. An independent batch that was read again after it had ended can lack
 * nothing but late rows and those that the clock held back, so the journal answers for that. */
static int64_t count_late(Diagnosis *diagnosis, Suspect *suspect, int64_t rows)
{
    const ModelLog *log = journal_log(&suspect->played->journal, suspect->variant.version->vertex);
    if (log->spans && suspect->variant.config.lookback && !reads_clock(suspect->variant.version)) {
        return rows;
    }
    const char *late = timing_was_late(diagnosis, suspect);
    Rows found = late ? ledger_claimed(&diagnosis->ledger, "sum(bp_claim)", lab_text(diagnosis->lab, "and %s", late))
                      : (Rows){0};
    return found.count ? rows_integer(&found, 0, 0) : -1;
}

/* Gives whether any row was late. */
static bool explain(Diagnosis *diagnosis, Finding *finding, Suspect *suspect, int64_t latest)
{
    Lab *lab = diagnosis->lab;
    const ModelConfig *config = &suspect->variant.config;
    const char *unit = period_name(config->microbatch ? config->batch_size : lab->tested->period);
    const char *reader = config->microbatch
                             ? lab_text(lab, "%s (lookback=%lld)", suspect->name, (long long)config->lookback)
                             : suspect->name;
    const char *when = latest ? lab_text(lab, "up to %s after their own %s. By then %s no longer read it",
                                         text_count(lab->arena, latest, unit), unit, reader)
                              : lab_text(lab, "within their own %s, but after %s had read past them", unit, reader);
    int64_t late = count_late(diagnosis, suspect, finding->rows);
    lab_forgive(lab);
    if (late == finding->rows) {
        finding_because(diagnosis, finding, "data arrived late. The first run to see them came %s.", when);
    } else if (late > 0) {
        finding_because(diagnosis, finding, "the first run to see them came %s. For %s of them, data arrived late.",
                        when, text_number(lab->arena, late));
    } else {
        finding_because(diagnosis, finding, "the first run to see them came %s.%s", when,
                        late ? ""
                             : lab_text(lab, " That is so even where every row loads within %s.",
                                        duration_text(lab->arena, timing_grace(lab))));
    }
    if (late >= 0) {
        finding_fact(diagnosis, finding, "rows_from_late_data", datum_integer(late));
    }
    return late > 0;
}

void cause_lookback(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const ModelConfig *config = &suspect->variant.config;
    const char *reach = timing_at_change(diagnosis, suspect, reach_by_run(diagnosis, suspect));
    const char *late = lab_text(lab, "%s < %s", timing_read_time(diagnosis, suspect), reach);
    const char *newer = lab_text(lab, "bp_event >= %s", reach);
    const char *was_late =
        !config->microbatch && ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect, newer))
            ? timing_was_late(diagnosis, suspect)
            : NULL;
    late = was_late ? lab_text(lab, "%s or %s and %s", late, newer, was_late) : late;
    Finding *finding = finding_claim(diagnosis, suspect, "lookback", suspect_blame_where(diagnosis, suspect, late));
    if (!finding) {
        return;
    }
    Lateness lateness = timing_lateness(diagnosis, suspect);
    int64_t latest = lateness.count ? lateness.items[lateness.count - 1].lookback : 0;
    bool some_late = explain(diagnosis, finding, suspect, latest);
    finding_fact(diagnosis, finding, "most_batches_late", datum_integer(latest));
    finding_fix(diagnosis, finding, "Let its filter reach further back, so that it reads these rows.");
    finding_at_word(finding, suspect, config->microbatch ? "microbatch" : "is_incremental");
    if (config->microbatch) {
        finding_fact(diagnosis, finding, "lookback", datum_integer(config->lookback));
        add_trade_off(diagnosis, finding, config, lateness);
        timing_propose_lookback(diagnosis, finding, suspect, lateness);
    }
    add_histogram(diagnosis, finding, lateness);
    if (some_late) {
        mention_zone(diagnosis, finding, suspect);
    }
}
