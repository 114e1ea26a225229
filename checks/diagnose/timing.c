#include "checks/diagnose/timing.h"

#include "checks/diagnose/lost.h"
#include "checks/diagnose/removals.h"

static Measure measure_history(Diagnosis *diagnosis, const Suspect *suspect, const char *history)
{
    Measure measure = ledger_measure(&diagnosis->ledger, history, suspect->shape, MATCH_ROW_AT_PEAK, true);
    if (lost_are_keyed(diagnosis)) {
        Measure by_key = ledger_measure(&diagnosis->ledger, history, suspect->shape, MATCH_KEY_AND_TIME, true);
        measure.first = lost_or_else(diagnosis, by_key.first, measure.first);
    }
    return measure;
}

Measure timing_history(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const Suspect *other = suspect_other(diagnosis, suspect);
    if (!suspect->history && other->history && lab_same_query(lab)) {
        suspect->history = other->history;
    }
    if (!suspect->history && !lab->failed) {
        Variant unchanged = lab_as_written(diagnosis->lab, suspect->variant.version);
        Built built = lab_history(lab, &unchanged, ledger_filter(&diagnosis->ledger, suspect->shape));
        suspect->history = lab->failed ? NULL : built.sql;
    }
    return measure_history(diagnosis, suspect, suspect->history ? suspect->history : "");
}

const char *timing_from_new_rows(Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Variant news = lab_as_written(lab, suspect->variant.version);
    Inputs inputs = news.version->inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.items[i].driving && inputs.items[i].vertex->source.loaded.sql) {
            news = variant_with_other(lab, news, (Edit){.kind = EDIT_NEW_ROWS_ONLY, .model = inputs.items[i].vertex});
        }
    }
    return lab_history(lab, &news, ledger_filter(&diagnosis->ledger, suspect->shape)).sql;
}

/* Whether each driving row that has a load time has an event time to be late by. */
static bool can_be_on_time(const Version *version)
{
    bool any = false;
    for (size_t i = 0; i < version->inputs.count; i++) {
        const Source *source = &version->inputs.items[i].vertex->source;
        if (version->inputs.items[i].driving && source->loaded.sql && !source->event.sql) {
            return false;
        }
        any = any || (version->inputs.items[i].driving && source->loaded.sql);
    }
    return any;
}

int64_t timing_grace(const Lab *lab)
{
    return lab->tested->period == PERIOD_HOUR ? 5 * MINUTE : HOUR;
}

/* SQL for whether a row would have come, or gone, at an earlier run with the sources as the variant has them. */
static const char *is_sooner_in(Diagnosis *diagnosis, Suspect *suspect, const Variant *variant)
{
    Lab *lab = diagnosis->lab;
    Measure real = timing_history(diagnosis, suspect);
    const char *history = lab_history(lab, variant, ledger_filter(&diagnosis->ledger, suspect->shape)).sql;
    Measure other = measure_history(diagnosis, suspect, history);
    return lab_text(lab, "(case when %s < 0 and %s < %s or %s > 0 and (%s = 0 or %s < %s) then 1 else 0 end = 1)",
                    suspect->sign, other.first, real.first, suspect->sign, other.count, other.last, real.last);
}

static Variant settled_as_written(Lab *lab, const Suspect *suspect)
{
    Suspect unchanged = {.variant = lab_as_written(lab, suspect->variant.version)};
    Variant settled;
    timing_settled(lab, &unchanged, &settled);
    return settled;
}

const char *timing_was_late(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    if (!can_be_on_time(suspect->variant.version)) {
        return NULL;
    }
    Variant punctual =
        variant_with_other(lab, settled_as_written(lab, suspect), (Edit){EDIT_ON_TIME, .number = -timing_grace(lab)});
    return is_sooner_in(diagnosis, suspect, &punctual);
}

const char *timing_was_updated(Diagnosis *diagnosis, Suspect *suspect)
{
    Variant at_once = settled_as_written(diagnosis->lab, suspect);
    return removals_advance_updates(diagnosis->lab, &at_once) ? is_sooner_in(diagnosis, suspect, &at_once) : NULL;
}

const char *timing_has_successor(Diagnosis *diagnosis, const Suspect *suspect, const char *partner)
{
    Lab *lab = diagnosis->lab;
    const char *successors =
        diagnosis->ledger.key.count
            ? suspect_matches(diagnosis, suspect, suspect_reference_table(diagnosis, suspect), MATCH_KEY)
            : ledger_partners(&diagnosis->ledger, lab_text(lab, "%s < 0 and %s", suspect->sign, partner));
    return lab_text(lab, "(%s = 1 or %s > 1 and bp_null_key = 0)", successors, successors);
}

const char *timing_at_change(Diagnosis *diagnosis, Suspect *suspect, const int64_t *by_run)
{
    Lab *lab = diagnosis->lab;
    Instants runs = lab->runs;
    Measure history = timing_history(diagnosis, suspect);
    Text text = {.arena = lab->arena};
    text_add(&text, "(case");
    for (size_t i = 0; i < runs.count; i++) {
        text_addf(&text, " when %s < 0 and %s = %lld", suspect->sign, history.first, epoch_of(runs.items[i]));
        if (i > 0) {
            text_addf(&text, " or %s > 0 and %s = %lld", suspect->sign, history.last, epoch_of(runs.items[i - 1]));
        }
        text_addf(&text, " then %lld", (long long)by_run[i]);
    }
    text_add(&text, " end)");
    return text_string(&text);
}

static const char *only_batch(Lab *lab, Measure batches, const char *otherwise)
{
    return lab_text(lab, "(case when %s = %s then %s else %s end)", batches.first, batches.last, batches.first,
                    otherwise);
}

const char *timing_read_time(Diagnosis *diagnosis, const Suspect *suspect)
{
    if (!suspect->variant.config.microbatch) {
        return "bp_event";
    }
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *time = "bp_event";
    /* No batch gives an outdated row. A merge replaces it in the batch that gives its key. */
    if (warehouse_batch(lab->warehouse, &suspect->variant.config) == BATCH_MERGES && ledger->key.count &&
        lab_integer(lab, lab_text(lab, "select count(*) from %s where %s > 0", ledger->table.sql, suspect->sign))) {
        const char *batches = lab_batch_by_batch(lab, &suspect->variant, (Window){0}).sql;
        time = only_batch(lab, ledger_measure(ledger, batches, suspect->shape, MATCH_KEY, true), time);
    }
    return only_batch(lab, suspect_batches(diagnosis, suspect), time);
}

typedef struct {
    Lab *lab;
    const Vertex *model;
    const char *event;
    int64_t *watermarks;
    size_t runs; /* so far */
} Watch;

/* Before a cutover, the table that the model will take over stands for its own. */
static bool note_watermark(void *context, const Playback *playback, Instant at, Error *err)
{
    Watch *watch = context;
    Lab *lab = watch->lab;
    const char *table =
        playback_table(lab->replay, playback, at < lab->cutover ? lab->legacy.version->vertex : watch->model);
    const Edit *hidden = plan_edit(&playback->plan, EDIT_HIDE_FUTURE, watch->model);
    const char *query =
        lab_text(lab, "select coalesce(max(%s), %lld) from %s%s", watch->event, (long long)-SQL_EPOCH_INFINITY,
                 table ? table : "",
                 hidden ? lab_text(lab, " where %s < %lld", watch->event, epoch_of(at + hidden->number)) : "");
    watch->runs++;
    return !table || watch->runs == lab->runs.count ||
           db_integer(lab->replay->db, query, &watch->watermarks[watch->runs], err);
}

const int64_t *timing_watermarks(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    if (suspect->watermarks) {
        return suspect->watermarks;
    }
    Watch watch = {lab, suspect->variant.version->vertex, ledger_event(&diagnosis->ledger, suspect->shape),
                   ARENA_ARRAY(lab->arena, int64_t, lab->runs.count), 0};
    watch.watermarks[0] = -SQL_EPOCH_INFINITY;
    PlayRequest request = {.plan = suspect->variant.plan,
                           .goals = {&watch.model, 1, 0},
                           .label = "watched",
                           .origin = lab->played,
                           .watcher = {note_watermark, &watch}};
    Playback *playback = NULL;
    if (!lab->failed && lab_check(lab, play(lab->replay, &request, &playback, &lab->err) &&
                                           playback_drop(lab->replay, playback, NULL, &lab->err) &&
                                           playback_check(playback, watch.model, &lab->err))) {
        suspect->watermarks = watch.watermarks;
    }
    return watch.watermarks;
}

bool timing_settled(Lab *lab, const Suspect *suspect, Variant *settled)
{
    Inputs inputs = suspect->variant.version->inputs;
    bool changes = false;
    *settled = variant_with_other(lab, suspect->variant, (Edit){EDIT_CHANGED_BY, .number = lab->last_run});
    for (size_t i = 0; i < inputs.count; i++) {
        const Source *source = &inputs.items[i].vertex->source;
        bool joined_late = source->loaded.sql && !inputs.items[i].driving;
        if (joined_late) {
            *settled = variant_with_other(lab, *settled,
                                          (Edit){EDIT_LOADED_BY, inputs.items[i].vertex, .number = lab->last_run});
        }
        changes = changes || joined_late || source->removed.sql || source->snapshot;
    }
    return changes;
}

const char *timing_changed(Diagnosis *diagnosis, const Suspect *suspect)
{
    Variant settled;
    return timing_settled(diagnosis->lab, suspect, &settled) ? suspect_mended_by(diagnosis, suspect, &settled) : "0";
}

static void add_late_rows(Arena *arena, Lateness *lateness, LateRows late)
{
    size_t at = 0;
    while (at < lateness->count && lateness->items[at].lookback < late.lookback) {
        at++;
    }
    if (at < lateness->count && lateness->items[at].lookback == late.lookback) {
        lateness->items[at].rows += late.rows;
        return;
    }
    LIST_PUSH(arena, lateness, late);
    for (size_t i = lateness->count - 1; i > at; i--) {
        lateness->items[i] = lateness->items[i - 1];
    }
    lateness->items[at] = late;
}

Lateness timing_lateness(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const ModelConfig *config = &suspect->variant.config;
    Period period = config->microbatch ? config->batch_size : lab->tested->period;
    int64_t *current = ARENA_ARRAY(lab->arena, int64_t, lab->runs.count); /* the batch that each run falls in */
    for (size_t i = 0; i < lab->runs.count; i++) {
        const ModelRun *run = config->microbatch ? suspect_run(suspect, lab->runs.items[i]) : NULL;
        current[i] = period_number(period, run ? run->batches.end - 1 : lab->runs.items[i]);
    }
    int64_t unit = period_unit(period);
    const char *time = sql_floor_divide(lab->sql, timing_read_time(diagnosis, suspect), unit / SECOND);
    const char *columns = lab_text(lab, "%s, %s, sum(bp_claim)", time, timing_at_change(diagnosis, suspect, current));
    Rows rows = ledger_claimed(&diagnosis->ledger, columns,
                               lab_text(lab, "and abs(bp_event) < %lld group by 1, 2", (long long)SQL_EPOCH_INFINITY));
    Lateness lateness = {0};
    for (size_t i = 0; i < rows.count; i++) {
        int64_t behind = rows_integer(&rows, i, 1) - period_number(period, rows_integer(&rows, i, 0) * unit);
        if (rows_text(&rows, i, 1)) {
            add_late_rows(lab->arena, &lateness, (LateRows){behind > 0 ? behind : 0, rows_integer(&rows, i, 2)});
        }
    }
    return lateness;
}

/* Whether the suspect runs once a batch, at a time that nothing gives. */
static bool hour_is_free(const Diagnosis *diagnosis, const Suspect *suspect)
{
    const ModelConfig *config = &suspect->variant.config;
    Instants runs = diagnosis->lab->runs;
    return diagnosis->search->hour_is_free && config->microbatch && runs.count > 2 &&
           period_number(config->batch_size, runs.items[1]) + 1 == period_number(config->batch_size, runs.items[2]);
}

/* With its runs `phase` into each batch. One more at the end sees all that the last one did. */
static Variant at_phase(Lab *lab, Variant variant, int64_t phase)
{
    Period period = variant.config.batch_size;
    Instants runs = schedule_at_phase(lab->arena, lab->runs, period, phase);
    LIST_PUSH(lab->arena, &runs, period_shift(period, lab->last_run, 1) + phase);
    variant = variant_under(variant, plan_with_runs(lab->arena, variant.plan, runs, lab->cutover));
    return variant_with_other(lab, variant, (Edit){EDIT_SOURCES_UNTIL, .number = lab->last_run});
}

/* A later run sees more of each batch before it lets go of it, so the safe hours are the last of each period. */
static void name_safe_hours(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Period period = suspect->variant.config.batch_size;
    if (!hour_is_free(diagnosis, suspect) || period > PERIOD_DAY) {
        return;
    }
    int64_t step = period == PERIOD_DAY ? HOUR : 5 * MINUTE;
    int64_t steps = period_shift(period, 0, 1) / step;
    int64_t losing = 0;
    int64_t safe = steps;
    for (int64_t tried = steps - 1; safe - losing > 1 && !lab->failed; tried = (losing + safe) / 2) {
        Variant later = at_phase(lab, suspect->variant, tried * step);
        *(finding_left_by(diagnosis, suspect, &later) == 0 ? &safe : &losing) = tried;
    }
    if (lab->failed) {
        return;
    }
    const char *from = period == PERIOD_DAY ? lab_text(lab, "%02d:00 UTC", (int)safe)
                                            : lab_text(lab, "%d minutes past the hour", (int)safe * 5);
    if (safe < steps) {
        finding_fact(diagnosis, finding, "safe_from", datum_text(from));
    }
    finding->message = safe < steps ? lab_text(lab, "%s A job that runs at %s or later would not have this difference.",
                                               finding->message, from)
                                    : lab_text(lab, "%s This happens at whatever time of the %s the job runs.",
                                               finding->message, period_name(period));
}

bool timing_propose_lookback(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect, Lateness lateness)
{
    Lab *lab = diagnosis->lab;
    const ModelConfig *config = &suspect->variant.config;
    int64_t lookback = lateness.count ? lateness.items[lateness.count - 1].lookback : 0;
    if (!config->microbatch || lookback <= config->lookback) {
        return false;
    }
    Variant wider = variant_with(lab, suspect->variant, (Edit){EDIT_LOOKBACK, .number = lookback});
    bool any_hour = hour_is_free(diagnosis, suspect);
    if (any_hour && diagnosis->search->early_matters && finding_can_verify(suspect, &wider)) {
        Variant earliest = at_phase(lab, wider, 0);
        lookback += finding_left_by(diagnosis, suspect, &earliest) > finding_left_by(diagnosis, suspect, &wider);
        wider = variant_with(lab, wider, (Edit){EDIT_LOOKBACK, .number = lookback});
    }
    finding_fix(diagnosis, finding, "Set lookback=%lld, the smallest value that picks up these rows%s.",
                (long long)lookback, any_hour ? ", whenever the job runs" : "");
    facts_add(lab->arena, &finding->fix.config, "lookback", datum_integer(lookback));
    finding_at_word(finding, suspect, "lookback");
    finding_verify(diagnosis, finding, suspect, &wider);
    name_safe_hours(diagnosis, finding, suspect);
    return true;
}
