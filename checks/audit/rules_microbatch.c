/* Mistakes in models that have moved already. */
#include "checks/audit/rules.h"

#include "dbt/context/parse.h"

#include <string.h>

void rule_missing_config(Check *check)
{
    const Study *study = check->study;
    for (size_t i = 0; i < study->missing_config.count; i++) {
        const char *key = study->missing_config.items[i];
        check_flag(check, study_place_of(study, "microbatch"), key, arena_printf(check->arena, "Set %s.", key),
                   "The microbatch model has no %s, and dbt refuses to parse the project.", key);
    }
}

/* A limit on how much history to keep, a pair of cut-off dates, or the logic of a joined input. */
static bool may_be_meant(const Study *study, const Filter *filter)
{
    const Filter *end = filter_passed_end(study->incremental, filter);
    int64_t width =
        filter->bound.kind == BOUND_PASSED && end ? end->bound.literal - filter->bound.literal : filter_window(filter);
    bool is_wide =
        width >= HISTORY_LIMIT_DAYS * DAY && width > (study->config.lookback + 1) * period_unit(study->batch_size);
    return !filter->guarded && (filter->bound.kind == BOUND_CLOCK || filter->bound.kind == BOUND_PASSED) &&
           (is_wide || !filter_bounds_rows(study, filter));
}

void rule_leftover_filter(Check *check)
{
    const Study *study = check->study;
    const Filter *filter = study->filter;
    if (!filter || filter->bound.kind == BOUND_NONE || reading_names_batch(filter->text) ||
        (filter->bound.kind == BOUND_ANTI_JOIN && study->incremental->knows_batch)) {
        return;
    }
    if (may_be_meant(study, filter)) {
        check_flag(check, check_filter_place(check), NULL,
                   "Remove it if it is the old incremental filter. If you need it, do not backfill outside its range.",
                   "`%s` applies to every batch, so a batch outside that range finds no rows.",
                   check_filter_quote(check))
            ->severity = SEVERITY_WARNING;
        return;
    }
    BatchWrite write = study_batch_write(study);
    const char *effect = write == BATCH_UNKNOWN ? "bring no rows"
                         : write == BATCH_MERGES || write == BATCH_REPLACES_PARTITIONS
                             ? "do nothing"
                             : "delete rows and put none back";
    check_flag(check, check_filter_place(check), NULL, "Remove it: dbt filters each input that has an event_time.",
               "The old incremental filter is still there: `%s`. A batch that it excludes selects nothing, so lookback "
               "and backfills %s.",
               check_filter_quote(check), effect);
}

/* The lookback that the filter before the change calls for, or the one still in the model; else -1. */
static int64_t former_lookback(const Assessment *assessment, const char **filter)
{
    const Study *study = &assessment->study;
    const AuditRequest *request = assessment->request;
    AuditRequest before = {.project = request->previous_project,
                           .model = request->previous,
                           .warehouse = request->warehouse,
                           .now = request->now};
    Study old = *study;
    Error ignored;
    if (before.model && before.model->code && !node_is_microbatch(before.model) &&
        !study_model(study->arena, audit_read_request(study->arena, &before), &old, &ignored)) {
        return -1;
    }
    bool is_window = old.filter && !(old.config.microbatch && may_be_meant(&old, old.filter));
    int64_t lookback =
        is_window && old.filter_role == ROLE_EVENT_TIME ? study_legacy_lookback(&old, study->batch_size) : -1;
    *filter = lookback < 0 ? NULL : filter_describe(&old, old.filter);
    return lookback;
}

void rule_short_lookback(Check *check)
{
    const Study *study = check->study;
    const char *filter = NULL;
    int64_t needed = former_lookback(check->assessment, &filter);
    Place place = study_place_of(study, strstr(study->model->code, "lookback") ? "lookback" : "microbatch");
    if (needed > study->config.lookback) {
        Finding *finding = check_flag(
            check, place, NULL,
            arena_printf(check->arena, "Set lookback=%lld to reach as far back as the old filter.", (long long)needed),
            "lookback is %lld, but the old filter (%s) can reach back %s.", (long long)study->config.lookback, filter,
            text_count(check->arena, needed, period_name(study->batch_size)));
        facts_add(check->arena, &finding->fix.config, "lookback", datum_integer(needed));
    } else if (needed < 0 && study->config.lookback == 1 && !strstr(study->model->code, "lookback") &&
               !check->assessment->measured.lateness.load_column) {
        check_flag(
            check, place, NULL,
            "Audit with --state to compare it with the old filter, or with --db to measure how late rows arrive.",
            "lookback is left at its default of 1, so a row more than one %s late is never read.",
            period_name(study->batch_size))
            ->severity = SEVERITY_INFO;
    }
}

/* The line, from 0, of a test whether model.batch is defined that is not followed by one of its value; or -1. */
static int find_defined_test(Arena *arena, const char *code)
{
    for (const char *at = strstr(code, "model.batch"); at; at = strstr(at + 1, "model.batch")) {
        Tokens tokens = sql_code_tokens(arena, &(Lexicon){0}, arena_strndup(arena, at, strcspn(at, "%}")));
        size_t test = 4 + token_is(token_at(tokens, 4), "not");
        if (token_is(token_at(tokens, 3), "is") && token_in(token_at(tokens, test), "defined undefined") &&
            !token_is(token_at(tokens, test + 2), "model")) {
            return text_line_at(code, (size_t)(at - code)) - 1;
        }
    }
    return -1;
}

static void check_defined_test(Check *check, const char *code, const char *path, int first_line)
{
    int line = find_defined_test(check->arena, code);
    if (line >= 0) {
        Place place = {project_path(check->arena, check->study->request->project, path), first_line + line};
        check_flag(
            check, place, path, "Write {% if model.batch %}.",
            "`model.batch is defined` is also true outside a batch, as in dbt compile, where its value is none.");
    }
}

void rule_batch_is_defined(Check *check)
{
    const Study *study = check->study;
    check_defined_test(check, study->model->code, study->model->path, 1);
    MacroSources macros = macros_used_by(check->arena, study->request->project->macros, study->model);
    for (size_t i = 0; i < macros.count; i++) {
        check_defined_test(check, macros.items[i]->source, macros.items[i]->path, macros.items[i]->line);
    }
}

void rule_concurrent_batches(Check *check)
{
    const Study *study = check->study;
    const Reading *reading = study->incremental;
    Span all = {0, reading->outline->tokens.count};
    if (json_is_true(json_object_get(study->model->config, "concurrent_batches")) &&
        (scope_find_own(&reading->scope, all) < all.end || reading_own_query(reading))) {
        check_flag(check, study_place_of(study, "concurrent_batches"), NULL, "Set concurrent_batches to false.",
                   "Batches run at once, but each reads the model's own table, so the result depends on their order.");
    }
}
