#include "checks/audit/audit.h"

#include "checks/audit/first_run.h"
#include "checks/audit/rules.h"

static bool is_dynamic_table(const Node *model)
{
    return text_equal(config_text(model, "materialized"), "dynamic_table");
}

bool audit_applies(const Node *model)
{
    return model->kind == NODE_MODEL && model->enabled &&
           (node_is_incremental(model) || is_dynamic_table(model) ||
            (model->problem && !config_text(model, "materialized")) ||
            (model->problem && text_equal(config_text(model, "materialized"), "view")));
}

static Datum keep_text(Arena *arena, const char *text)
{
    return datum_text(arena_strdup(arena, text));
}

static Datum keep_texts(Arena *arena, Strings texts)
{
    Strings copies = {0};
    for (size_t i = 0; i < texts.count; i++) {
        LIST_PUSH(arena, &copies, arena_strdup(arena, texts.items[i]));
    }
    return datum_texts(copies);
}

static void propose(Arena *arena, AuditRecord *record, const char *key, Datum value, bool guessed)
{
    facts_add(arena, &record->proposal, key, value);
    if (guessed) {
        LIST_PUSH(arena, &record->guessed, key);
    }
}

/* A model that has moved keeps its lookback, unless a finding calls for a wider one. */
static int64_t lookback_to_propose(const Assessment *assessment, Findings findings)
{
    const Study *study = &assessment->study;
    int64_t lookback = assessment->proposal.lookback;
    for (size_t i = 0; i < findings.count && study->config.microbatch; i++) {
        Facts config = findings.items[i].fix.config;
        if (config.count && text_equal(config.items[0].key, "lookback") && config.items[0].value.integer > lookback) {
            lookback = config.items[0].value.integer;
        }
    }
    return lookback;
}

static void record_proposal(Arena *arena, const Assessment *assessment, Findings findings, AuditRecord *record)
{
    const Study *study = &assessment->study;
    const Proposal *proposal = &assessment->proposal;
    propose(arena, record, "event_time", keep_text(arena, study->event_time), study->event_time_guessed);
    propose(arena, record, "batch_size", datum_text(period_name(study->batch_size)), false);
    propose(arena, record, "lookback", datum_integer(lookback_to_propose(assessment, findings)),
            proposal->lookback_guessed);
    propose(arena, record, "begin",
            datum_text(proposal->begin == NO_INSTANT ? NULL : instant_brief(arena, proposal->begin)), false);
    if (study_batch_write(study) == BATCH_MERGES) {
        Datum key = proposal->key.count > 1 ? keep_texts(arena, proposal->key)
                                            : keep_text(arena, proposal->key.count ? proposal->key.items[0] : NULL);
        propose(arena, record, "unique_key", key, proposal->key_guessed);
    }
    if (proposal->partition_by) {
        propose(arena, record, warehouse_partition_key(study->request->warehouse, &study->config),
                keep_text(arena, proposal->partition_by), proposal->partition_guessed);
    }
}

static void add_count(Arena *arena, Facts *facts, const char *key, int64_t count)
{
    if (count >= 0) {
        facts_add(arena, facts, key, datum_integer(count));
    }
}

static void record_history(Arena *arena, const History *history, Facts *facts)
{
    static const char *const KEYS[LOSS_KINDS] = {
        [LOSS_NO_TIME] = "lost_without_event_time",     [LOSS_EXPIRED] = "lost_older_than_inputs",
        [LOSS_REMOVED] = "lost_removed_from_inputs",    [LOSS_BEFORE_BEGIN] = "lost_before_begin",
        [LOSS_LOWER_TOTALS] = "lost_with_lower_totals", [LOSS_IN_PARENT] = "lost_with_parent_rebuilt"};
    if (history->basis != HISTORY_COUNTED && !history->lost.rows) {
        return;
    }
    add_count(arena, facts, "table_rows", history->table_rows);
    add_count(arena, facts, "rows_lost_by_full_refresh", history->lost.rows);
    if (history->lost.days.count) {
        Windows days = history->lost.days;
        facts_add(arena, facts, "first_day_lost", datum_text(instant_date(arena, days.items[0].start)));
        facts_add(arena, facts, "last_day_lost", datum_text(instant_date(arena, days.items[days.count - 1].end - 1)));
    }
    for (LossKind kind = 0; kind < LOSS_KINDS; kind++) {
        add_count(arena, facts, KEYS[kind], history->kinds[kind].rows ? history->kinds[kind].rows : -1);
    }
}

static void record_measurements(Arena *arena, const Assessment *assessment, Facts *facts)
{
    const Study *study = &assessment->study;
    const Measured *measured = &assessment->measured;
    const Lateness *lateness = &measured->lateness;
    if (measured->rows >= 0) {
        add_count(arena, facts, "input_rows", measured->rows);
        add_count(arena, facts, "null_event_times", measured->null_times);
        add_count(arena, facts, "future_event_times", measured->future_times);
    }
    if (measured->oldest != NO_INSTANT) {
        facts_add(arena, facts, "oldest_day", datum_text(instant_date(arena, measured->oldest)));
        facts_add(arena, facts, "newest_day", datum_text(instant_date(arena, measured->newest)));
    }
    if (lateness->load_column) {
        facts_add(arena, facts, "load_time", keep_text(arena, lateness->load_column));
        add_count(arena, facts, "hours_late_99_percent", (lateness->delay_99 + HOUR - 1) / HOUR);
        add_count(arena, facts, "hours_late_at_most", (lateness->delay_longest + HOUR - 1) / HOUR);
        add_count(arena, facts, "lookback_for_99_percent", lateness->lookback_99);
        add_count(arena, facts, "lookback_for_999_per_mille", lateness->lookback_999);
        add_count(arena, facts, "lookback_for_all", lateness->lookback_all);
    }
    if (measured->checked_key.count) {
        facts_add(arena, facts, "key", keep_texts(arena, measured->checked_key));
        add_count(arena, facts, "null_keys", measured->null_keys);
        add_count(arena, facts, "duplicate_keys", measured->duplicate_keys);
    }
    record_history(arena, &measured->history, facts);
    add_count(arena, facts, "rows_read_per_run_before", study->config.microbatch ? -1 : measured->rows_before);
    add_count(arena, facts, "rows_read_per_run_after", measured->rows_after);
}

static void add_notes(Arena *arena, const Assessment *assessment, ModelReport *report)
{
    const Study *study = &assessment->study;
    if (study->filter && !study->config.microbatch) {
        strings_addf(arena, &report->notes, "The filter is %s%s%s.", filter_describe(study, study->filter),
                     study->filter_column ? ", on " : "", study->filter_column ? study->filter_column : "");
    }
    if (report->audit->first_runs.count) {
        strings_addf(arena, &report->notes, "lookback=%lld: %s.", (long long)assessment->proposal.lookback,
                     assessment->proposal.lookback_reason);
        if (study->filter && study->filter->bound.kind == BOUND_WATERMARK) {
            LIST_PUSH(arena, &report->notes,
                      "After an outage, the old max() filter catches up by itself, but microbatch does not. If a pause "
                      "is longer than the lookback, `batchproof verify` plans the backfills.");
        }
    }
    for (size_t i = 0; i < assessment->notes.count; i++) {
        LIST_PUSH(arena, &report->notes, arena_strdup(arena, assessment->notes.items[i]));
    }
    for (size_t i = 0; i < assessment->caveats.count; i++) {
        LIST_PUSH(arena, &report->notes, arena_strdup(arena, assessment->caveats.items[i]));
    }
}

static bool audit_study(Arena *arena, Assessment *assessment, ModelReport *report, Error *err)
{
    const Study *study = &assessment->study;
    AuditRecord *record = ARENA_NEW(arena, AuditRecord);
    bool is_dynamic = is_dynamic_table(study->model);
    if ((!is_dynamic && !assess_model(study->arena, assessment->request, assessment, err)) ||
        !rules_apply(arena, assessment, &report->findings, &record->verdict, err)) {
        return false;
    }
    report->audit = record;
    if (record->verdict == VERDICT_READY && study->request->warehouse->is_unknown) {
        record->verdict = VERDICT_NEEDS_WORK; /* the rules of its warehouse were not applied */
    }
    if (is_dynamic) {
        return true;
    }
    if (study->event_time && record->verdict != VERDICT_UNSUITABLE) {
        record_proposal(arena, assessment, report->findings, record);
        if (!study->config.microbatch) {
            first_runs_plan(arena, assessment, record);
        }
    }
    record_measurements(arena, assessment, &record->measured);
    add_notes(arena, assessment, report);
    if (assessment->request->follow_up) {
        assessment->request->follow_up(arena, assessment, report);
    }
    return true;
}

bool audit_model(Arena *arena, const AuditRequest *request, ModelReport *report, Error *err)
{
    const Node *model = request->model;
    if (model->python || !audit_applies(model)) {
        report->audit = ARENA_NEW(arena, AuditRecord);
        report->audit->verdict = VERDICT_NOT_CHECKED;
        LIST_PUSH(arena, &report->notes, model->python ? "It is a Python model." : "It is not an incremental model.");
        return true;
    }
    if (model->problem) {
        *err = *model->problem;
        return false;
    }
    /* Renderings are large, and a project has many. */
    Arena scratch = {0};
    Assessment assessment = {
        .request = request,
        .study = {.arena = &scratch, .request = audit_read_request(&scratch, request), .model = model}};
    bool ok = audit_study(arena, &assessment, report, err);
    arena_release(&scratch);
    return ok;
}
