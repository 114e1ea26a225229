#include "reports/formats.h"
#include "reports/json/parts.h"
#include "reports/shown.h"
#include "verdict/status.h"

#include <stdlib.h>

static void put_stray(json_t *object, Stray stray)
{
    put_count(object, "missing", stray.missing);
    put_count(object, "extra", stray.extra);
}

static void put_totals(json_t *object, const Comparison *comparison)
{
    json_t *rows = put_object(object, "rows");
    put_count(rows, "legacy", comparison->legacy_rows);
    put_count(rows, "microbatch", comparison->microbatch_rows);
    put_count(object, "only_in_legacy", comparison->only_in_legacy);
    put_count(object, "only_in_microbatch", comparison->only_in_microbatch);
    if (comparison->has_full_refresh) {
        put_count(rows, "full_refresh", comparison->full_refresh_rows);
        json_t *against = put_object(object, "against_full_refresh");
        put_stray(put_object(against, "legacy"), comparison->legacy_stray);
        put_stray(put_object(against, "microbatch"), comparison->microbatch_stray);
    }
}

static json_t *sample_side(Arena *arena, Strings columns, const char **values)
{
    if (!values) {
        return json_null();
    }
    json_t *row = json_object();
    for (size_t i = 0; i < columns.count; i++) {
        put(row, shown_data(arena, columns.items[i]), as_text(arena, values[i]));
    }
    return row;
}

static void put_samples(Arena *arena, json_t *object, const Comparison *comparison, const char *first,
                        const char *second)
{
    json_t *samples = put_array(object, "samples");
    for (size_t i = 0; i < comparison->samples.count; i++) {
        const SampleRow *sample = &comparison->samples.items[i];
        json_t *entry = append_object(samples);
        put(entry, first, sample_side(arena, comparison->sample_columns, sample->legacy));
        put(entry, second, sample_side(arena, comparison->sample_columns, sample->microbatch));
        put_count(entry, "copies", sample->copies);
    }
}

static void put_sql(Arena *arena, json_t *object, const Comparison *comparison)
{
    json_t *queries = put_array(object, "sql");
    for (size_t i = 0; i < comparison->sql.count; i++) {
        json_t *entry = append_object(queries);
        put(entry, "title", as_text(arena, comparison->sql.items[i].title));
        put(entry, "sql", as_text(arena, comparison->sql.items[i].sql));
    }
}

static void put_comparison(Arena *arena, json_t *object, const Comparison *comparison)
{
    put_totals(object, comparison);
    put(object, "event_time", as_text(arena, comparison->event_time));
    put(object, "key", as_texts(arena, comparison->key));
    json_t *days = put_array(object, "days");
    for (size_t i = 0; i < comparison->days.count; i++) {
        const DayCount *day = &comparison->days.items[i];
        json_t *entry = append_object(days);
        put(entry, "day", as_word(day->day));
        put_count(entry, "legacy", day->legacy);
        put_count(entry, "microbatch", day->microbatch);
        put_count(entry, "only_in_legacy", day->only_in_legacy);
        put_count(entry, "only_in_microbatch", day->only_in_microbatch);
    }
    put(object, "schemas_differ", json_boolean(comparison->schemas_differ));
    json_t *columns = put_array(object, "columns");
    for (size_t i = 0; i < comparison->columns.count; i++) {
        const ColumnReport *column = &comparison->columns.items[i];
        json_t *entry = append_object(columns);
        put(entry, "name", as_text(arena, column->name));
        put(entry, "legacy_type", as_text(arena, column->legacy_type));
        put(entry, "microbatch_type", as_text(arena, column->microbatch_type));
        put_count(entry, "changed_rows", column->changed_rows);
    }
    put_samples(arena, object, comparison, "legacy", "microbatch");
    put_sql(arena, object, comparison);
}

static void put_parent_tables(Arena *arena, json_t *array, const ReplayRecord *replay)
{
    for (size_t i = 0; i < replay->parent_tables.count; i++) {
        const ParentTables *parent = &replay->parent_tables.items[i];
        json_t *entry = append_object(array);
        put(entry, "model", as_text(arena, parent->model));
        put(entry, "legacy", as_text(arena, parent->legacy));
        put(entry, "microbatch", as_text(arena, parent->microbatch));
    }
}

static void put_real_match(Arena *arena, json_t *object, const RealMatch *real)
{
    put(object, "table", as_text(arena, real->table));
    put_count(object, "real_rows", real->real_rows);
    put_count(object, "replayed_rows", real->replayed_rows);
    put_count(object, "matching_rows", real->matching_rows);
    put(object, "left_out", as_texts(arena, real->left_out));
    put(object, "far_apart", json_boolean(real->far_apart));
}

static void put_size(json_t *object, const char *key, int64_t size)
{
    put(object, key, size < 0 ? json_null() : json_integer(size));
}

static void put_price(json_t *object, const Price *price)
{
    put_count(object, "statements", price->statements);
    put_count(object, "schedules", price->schedules);
    put_count(object, "diagnosis_ceiling", price->diagnosis_ceiling);
    put_size(object, "rows_read", price->rows_read);
    put_size(object, "bytes_read", price->bytes_read);
    put(object, "basis", as_word(price->basis));
    put_size(object, "max_statements", price->max_statements ? price->max_statements : -1);
    put_size(object, "max_bytes", price->max_bytes ? price->max_bytes : -1);
}

static void put_run_cost(json_t *object, const RunCost *run)
{
    put_count(object, "batches", run->batches);
    put_count(object, "statements", run->statements);
    put_size(object, "rows_read", run->rows_read);
    put_size(object, "bytes_read", run->bytes_read);
    put_count(object, "rows_written", run->rows_written);
    put(object, "read_is_estimate", json_boolean(run->read_is_estimate));
    put(object, "written_is_estimate", json_boolean(run->written_is_estimate));
}

static void put_cost(Arena *arena, json_t *object, const MigrationCost *cost)
{
    put(object, "run", as_word(instant_iso(arena, cost->run)));
    put(object, "basis", as_word(cost->basis));
    put_run_cost(put_object(object, "legacy"), &cost->legacy);
    put_run_cost(put_object(object, "microbatch"), &cost->microbatch);
    if (cost->first_build.batches) {
        put_run_cost(put_object(object, "first_build"), &cost->first_build);
    }
}

static void put_replay(Arena *arena, json_t *model, const ReplayRecord *replay)
{
    json_t *object = put_object(model, "replay");
    put(object, "legacy", as_text(arena, replay->legacy));
    put(object, "microbatch", as_text(arena, replay->microbatch));
    json_t *runs = put_array(object, "runs");
    for (size_t i = 0; i < replay->runs.count; i++) {
        json_array_append_new(runs, as_word(instant_iso(arena, replay->runs.items[i])));
    }
    put(object, "cutover", as_word(replay->cutover == NO_INSTANT ? NULL : instant_iso(arena, replay->cutover)));
    put_count(object, "batches", replay->batches);
    append_table(arena, put_array(object, "inputs"), &replay->inputs);
    put_count(object, "statements_sent", replay->statements_sent);
    if (replay->price) {
        put_price(put_object(object, "price"), replay->price);
    }
    if (replay->cost) {
        put_cost(arena, put_object(object, "cost"), replay->cost);
    }
    if (replay->statements.count) {
        put(object, "statements", as_texts(arena, replay->statements));
    }
    if (replay->tables.count) {
        put_facts(arena, put_object(model, "tables"), replay->tables);
        put_parent_tables(arena, put_array(object, "parent_tables"), replay);
    }
    if (replay->real) {
        put_real_match(arena, put_object(object, "real_table"), replay->real);
    }
}

static json_t *survived(Survival survival)
{
    if (survival.kind != SURVIVAL_TIMES) {
        return survival.kind == SURVIVAL_UNKNOWN  ? json_null()
               : survival.kind == SURVIVAL_ANSWER ? json_boolean(survival.amount)
                                                  : json_integer(survival.amount);
    }
    json_t *times = json_array();
    for (size_t i = 0; i < survival.times.count; i++) {
        json_array_append_new(times, json_integer(survival.times.items[i]));
    }
    return times;
}

static void put_drill(Arena *arena, json_t *object, const DrillRecord *drill)
{
    put(object, "name", as_word(drill->name));
    put(object, "unit", as_word(drill->unit));
    put(object, "legacy", survived(drill->legacy));
    put(object, "microbatch", survived(drill->microbatch));
    put(object, "legacy_at_least", json_boolean(drill->legacy.kind == SURVIVAL_AT_LEAST));
    put(object, "microbatch_at_least", json_boolean(drill->microbatch.kind == SURVIVAL_AT_LEAST));
    put_if_any(arena, object, "not_drilled", drill->not_drilled);
    put_if_any(arena, object, "left_out", drill->left_out);
    put_if_any(arena, object, "failure", drill->failure);
    put_if_any(arena, object, "advice", drill->advice);
    json_t *evidence = put_object(object, "evidence");
    put_facts(arena, evidence, drill->facts);
    append_table(arena, put_array(evidence, "plays"), &drill->plays);
}

static void put_audit(Arena *arena, json_t *object, const AuditRecord *audit)
{
    put(object, "audit_verdict", as_word(verdict_name(audit->verdict)));
    put_facts(arena, put_object(object, "proposal"), audit->proposal);
    put(object, "guessed", as_texts(arena, audit->guessed));
    put_facts(arena, put_object(object, "measured"), audit->measured);
    json_t *ways = put_array(object, "first_runs");
    for (size_t i = 0; i < audit->first_runs.count; i++) {
        const FirstRun *way = &audit->first_runs.items[i];
        json_t *entry = append_object(ways);
        put(entry, "key", as_word(way->key));
        put(entry, "title", as_text(arena, way->title));
        put(entry, "text", as_text(arena, way->text));
        put(entry, "batches", way->batches < 0 ? json_null() : json_integer(way->batches));
        put(entry, "commands", as_texts(arena, way->commands));
    }
}

static void put_volume(Arena *arena, json_t *object, const VolumeRecord *volume)
{
    put(object, "period", as_word(volume->period));
    put(object, "measure", as_text(arena, volume->measure));
    json_t *days = put_array(object, "days");
    for (size_t i = 0; i < volume->periods.count; i++) {
        const VolumePeriod *period = &volume->periods.items[i];
        json_t *entry = append_object(days);
        put(entry, "day", as_word(period->day));
        put(entry, "period_start", as_word(instant_iso(arena, period->period_start)));
        if (volume->grouped) {
            put(entry, "group", as_text(arena, period->group));
        }
        put(entry, "rows", as_number(period->rows));
        put(entry, "expected", as_number(period->expected));
        put(entry, "low", as_number(period->low));
        put(entry, "high", as_number(period->high));
        put(entry, "anomaly", json_boolean(period->anomaly));
    }
}

static void put_differences(json_t *object, RowTally tally)
{
    put_count(object, "missing", tally.missing);
    put_count(object, "extra", tally.extra);
    put_count(object, "changed", tally.changed);
}

static void put_verified(Arena *arena, json_t *object, const VerifyRecord *verified)
{
    const Comparison *details = &verified->details;
    Window window = verified->window;
    put(object, "table", as_text(arena, verified->table));
    put(object, "event_time", as_text(arena, verified->event_time));
    put(object, "from", as_word(window.start > INT64_MIN ? instant_iso(arena, window.start) : NULL));
    put(object, "until", as_word(window.end < INT64_MAX ? instant_iso(arena, window.end) : NULL));
    put(object, "key", as_texts(arena, details->key));
    json_t *rows = put_object(object, "rows");
    put_count(rows, "table", verified->total.rows);
    put_count(rows, "expected", verified->total.expected);
    put_differences(object, verified->total);
    put_count(object, "pending_rows", verified->pending_rows);
    json_t *days = put_array(object, "days");
    for (size_t i = 0; i < verified->days.count; i++) {
        const VerifiedDay *day = &verified->days.items[i];
        json_t *entry = append_object(days);
        put(entry, "day", as_word(day->day));
        put_count(entry, "rows", day->tally.rows);
        put_count(entry, "expected", day->tally.expected);
        put_differences(entry, day->tally);
        put(entry, "pending", json_boolean(day->pending));
        put(entry, "causes", as_texts(arena, day->causes));
    }
    put_samples(arena, object, details, "table", "rebuild");
    put_sql(arena, object, details);
}

static void put_repair(Arena *arena, json_t *root, const RepairPlan *plan)
{
    json_t *steps = put_array(root, "repair");
    for (size_t i = 0; i < plan->steps.count; i++) {
        const RepairStep *step = &plan->steps.items[i];
        json_t *entry = append_object(steps);
        put(entry, "command", as_text(arena, step->command));
        put(entry, "why", as_text(arena, step->why));
        put(entry, "models", as_texts(arena, step->models));
        put_count(entry, "batches", step->batches);
    }
    json_t *left = put_array(root, "not_repaired");
    for (size_t i = 0; i < plan->left.count; i++) {
        json_t *entry = append_object(left);
        put(entry, "model", as_text(arena, plan->left.items[i].model));
        put(entry, "why", as_text(arena, plan->left.items[i].why));
    }
}

static void put_model(Arena *arena, json_t *object, const ModelReport *model, Severity fail_on)
{
    put(object, "name", as_text(arena, model->name));
    put_if_any(arena, object, "file", model->file);
    put(object, "verdict", as_word(verdict_name(model->verdict)));
    put(object, "status", as_word(status_name(model_report_status(model, fail_on))));
    if (model->unchanged) {
        put(object, "unchanged", json_true());
    }
    put_if_any(arena, object, "error", model->error);
    put_if_any(arena, object, "hint", model->hint);
    json_t *scope = put_array(object, "scope");
    for (size_t i = 0; i < model->scope.count; i++) {
        json_t *entry = append_object(scope);
        put(entry, "kind", as_word(model->scope.items[i].kind));
        put(entry, "text", as_text(arena, model->scope.items[i].text));
        if (model->scope.items[i].next_step) {
            put(entry, "prevents_pass", json_true());
        }
    }
    put(object, "notes", as_texts(arena, model->notes));
    json_t *findings = put_array(object, "findings");
    for (size_t i = 0; i < model->findings.count; i++) {
        put_finding(arena, append_object(findings), model, &model->findings.items[i]);
    }
    json_t *drills = model->drills.count ? put_array(object, "drills") : NULL;
    for (size_t i = 0; i < model->drills.count; i++) {
        put_drill(arena, append_object(drills), &model->drills.items[i]);
    }
    if (model->comparison) {
        put_comparison(arena, object, model->comparison);
    }
    if (model->replay) {
        put_replay(arena, object, model->replay);
    }
    if (model->audit) {
        put_audit(arena, object, model->audit);
    }
    if (model->volume) {
        put_volume(arena, object, model->volume);
    }
    if (model->verified) {
        put_verified(arena, object, model->verified);
    }
    if (model->migration) {
        put_move(arena, object, model);
    }
}

static int add_to_text(const char *bytes, size_t length, void *text)
{
    text_add_bytes(text, bytes, length);
    return 0;
}

const char *report_json(Arena *arena, const Report *report)
{
    json_t *root = json_object();
    put_count(root, "schema_version", REPORT_SCHEMA_VERSION);
    put(root, "version", as_word(BATCHPROOF_VERSION));
    put(root, "command", as_word(report->command));
    put(root, "status", as_word(status_name(report_status(report))));
    put(root, "started", as_word(instant_iso(arena, report->started)));
    put(root, "warehouse", as_word(report->warehouse));
    put(root, "database", as_text(arena, report->database));
    put(root, "fail_on", as_word(severity_name(report->fail_on)));
    put_if_any(arena, root, "error", report->error);
    put_if_any(arena, root, "hint", report->hint);
    put(root, "notes", as_texts(arena, report->notes));
    json_t *models = put_array(root, "models");
    for (size_t i = 0; i < report->models.count; i++) {
        Arena scratch = {0};
        json_t *model = append_object(models);
        put_model(&scratch, model, &report->models.items[i], report->fail_on);
        if (report->plan) {
            put_effort(&scratch, model, &report->models.items[i]);
        }
        arena_release(&scratch);
    }
    if (report->repair) {
        put_repair(arena, root, report->repair);
    }
    if (report->migration) {
        put_migration(arena, root, report->migration);
    }
    if (report->plan) {
        put_plan(arena, put_object(root, "summary"), report);
    }
    Text out = {.arena = arena};
    if (json_dump_callback(root, add_to_text, &out, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) != 0) {
        abort(); /* only exhausted memory can fail it */
    }
    json_decref(root);
    text_add(&out, "\n");
    return text_string(&out);
}
