/* What one warehouse's adapter demands or refuses. */
#include "checks/audit/rules.h"

#include "base/json.h"

#include <string.h>

void rule_key_required(Check *check)
{
    const Study *study = check->study;
    const Warehouse *warehouse = study->request->warehouse;
    Strings old = study->config.unique_key;
    Strings key = check->assessment->proposal.key;
    const char *old_text = strings_join(check->arena, old, ", ");
    const char *text = strings_join(check->arena, key, ", ");
    if (!warehouse->batch_needs_key || (old.count && text_equal_folded(old_text, text))) {
        return;
    }
    const char *fix = key.count
                          ? arena_printf(check->arena, "Use %s: %s.", text, check->assessment->proposal.key_reason)
                          : "Add a unique test on the columns that tell rows apart, or audit with --db to find them.";
    check_flag(check, study_place_of(study, "unique_key"), NULL, fix,
               "Microbatch on %s is a merge, and needs a unique_key that is unique. %s", warehouse->title,
               old.count ? arena_printf(check->arena, "%s only says which rows to delete.", old_text)
                         : "The model has none.");
}

/* A column of the key that more rows of the input can change, or NULL. */
static const char *find_shifting_column(const Study *study, Strings key)
{
    const Reading *full = study->full;
    for (size_t i = 0; i < key.count; i++) {
        Spans formulas = lineage_formulas(&full->lineage, full->outline->root, key.items[i]);
        for (size_t k = 0; k < formulas.count; k++) {
            Span formula = formulas.items[k];
            if (span_aggregates(full->outline, formula) ||
                outline_split(study->arena, full->outline, formula, "over").count > 1) {
                return key.items[i];
            }
        }
    }
    return NULL;
}

/* HAVING, QUALIFY or a rank can let a row through at one run and not at the next. */
static bool chooses_among_rows(const Study *study)
{
    for (size_t i = 0; i < study->full->selects.count; i++) {
        const Select *select = study->full->selects.items[i];
        bool ranks = select->distinct_on.count > 0;
        for (size_t k = 0; k < select->windows.count; k++) {
            const WindowCall *window = &select->windows.items[k];
            ranks |=
                token_in(token_at(study->full->outline->tokens, window->call.start), "row_number rank dense_rank") &&
                !window_drops_copies(study, window);
        }
        if (study->reads_batch[select->index] && (ranks || !span_is_empty(select->having))) {
            return true;
        }
    }
    return false;
}

void rule_stale_rows(Check *check)
{
    const Study *study = check->study;
    Strings old = study->config.unique_key;
    Strings key = check->assessment->proposal.key;
    const char *old_text = strings_join(check->arena, old, ", ");
    if (study->request->warehouse->batch_write != BATCH_MERGES || !old.count || !key.count ||
        text_equal(study->config.strategy, "merge") || text_equal(study->config.strategy, "append") ||
        text_equal_folded(old_text, strings_join(check->arena, key, ", "))) {
        return;
    }
    const char *shifting = find_shifting_column(study, key);
    const char *cause =
        shifting ? arena_printf(check->arena, "%s changes as rows arrive, and the row with its old value", shifting)
        : chooses_among_rows(study) ? "a row that later rows push out of the result"
                                    : NULL;
    check_flag(
        check, study_place_of(study, "unique_key"), NULL,
        cause ? "Keep delete+insert for this model, or compute that in a model downstream."
              : "If rows of the input change or go, check the table with `batchproof verify`.",
        "The old model replaces all rows of each %s. Microbatch on %s merges on %s and deletes nothing, so %s stays.",
        old_text, study->request->warehouse->title, strings_join(check->arena, key, ", "),
        cause ? cause : "a row that the input no longer gives")
        ->severity = cause ? SEVERITY_WARNING : SEVERITY_INFO;
}

/* Whether the SELECT has `events.id` for an input that it names without an alias. */
static bool is_named_as_qualifier(const Study *study, const ModelInput *input)
{
    Tokens tokens = study->full->outline->tokens;
    for (size_t at = input->select->span.start; at < input->select->span.end; at++) {
        if (token_is(token_at(tokens, at + 1), ".") && !token_is(token_at(tokens, at + 3), ".") &&
            !token_is(token_at(tokens, at - 1), ".") && !token_in(token_at(tokens, at - 1), "from join") &&
            text_equal_folded(token_text(study->arena, tokens.items[at]), input->item->relation.identifier.text)) {
            return true;
        }
    }
    return false;
}

bool input_needs_wrapping(const Study *study, const ModelInput *input)
{
    return input->item->alias ? study->request->warehouse->aliases_filter : is_named_as_qualifier(study, input);
}

void rule_filter_alias(Check *check)
{
    const Study *study = check->study;
    for (size_t i = 0; i < study->inputs.count; i++) {
        const ModelInput *input = &study->inputs.items[i];
        bool cut = study->config.microbatch ? input->event_time != NULL : input->cut;
        if (!cut || input->opted_out || !input_needs_wrapping(study, input)) {
            continue;
        }
        const char *alias = input->item->alias ? input->item->alias : input->item->relation.identifier.text;
        const char *fix = arena_printf(check->arena, "Write it as (select * from {{ ... }}) as %s.", alias);
        if (input->item->alias) {
            check_flag(check, input->place, input->label, fix,
                       "On %s dbt ends its filter around %s with an alias of its own, so the alias %s after it is a "
                       "syntax error.",
                       study->request->warehouse->title, input->label, alias);
        } else {
            check_flag(check, input->place, input->label, fix,
                       "dbt's filter turns %s into a subquery, so columns can no longer be named as %s.column.",
                       input->label, alias);
        }
    }
}

void rule_key_refused(Check *check)
{
    const Study *study = check->study;
    if (study->request->warehouse->batch_refuses_key && study->config.unique_key.count) {
        check_flag(check, study_place_of(study, "unique_key"), NULL, "Remove unique_key.",
                   "Microbatch on %s refuses a unique_key, from the second batch on.",
                   study->request->warehouse->title);
    }
}

void rule_one_writer(Check *check)
{
    const json_t *concurrent = json_object_get(check->study->model->config, "concurrent_batches");
    const Warehouse *warehouse = check->study->request->warehouse;
    if (warehouse->has_one_writer && !json_is_false(concurrent)) {
        check_flag(check, study_place_of(check->study, "concurrent_batches"), NULL,
                   "Set concurrent_batches to false, and run backfills one after another.",
                   "A %s file has one writer: a second dbt process cannot backfill beside the first, and batches "
                   "that run at once share one process's cores and memory.",
                   warehouse->title)
            ->severity = json_is_true(concurrent) ? SEVERITY_WARNING : SEVERITY_INFO;
    }
}

/* dbt parses anew for --full-refresh, and a config() can read that flag. */
static void flag_partition_of_full_refresh(Check *check)
{
    const Study *study = check->study;
    const Node *refreshed = study_config_of_full_refresh(study);
    const char *granularity = json_text(json_object_get(refreshed->config, "partition_by"), "granularity");
    const char *size = config_text(refreshed, "batch_size");
    if (study->config.microbatch && study->request->warehouse->batch_needs_partition &&
        !text_equal(granularity, size)) {
        check_flag(check, study_place_of(study, "batch_size"), NULL, "Use one batch_size for every run.",
                   "Under --full-refresh batch_size is '%s' and the granularity of partition_by is '%s'. Microbatch on "
                   "%s does not compile where they differ.",
                   size ? size : "", granularity ? granularity : "", study->request->warehouse->title);
    }
}

void rule_partition(Check *check)
{
    const Study *study = check->study;
    const char *field = study_partition(study, "field");
    const char *granularity = study_partition(study, "granularity");
    const char *size = period_name(study->batch_size);
    if (!check->assessment->proposal.partition_by) {
        flag_partition_of_full_refresh(check);
        return;
    }
    Place place = study_place_of(study, "partition_by");
    const char *fix = arena_printf(check->arena, "Set partition_by=%s.", check->assessment->proposal.partition_by);
    if (!field || !text_equal(granularity, size)) {
        Finding *finding =
            check_flag(check, place, NULL, fix,
                       "Microbatch on %s does not compile without a partition_by whose granularity is written as "
                       "'%s', like batch_size.",
                       study->request->warehouse->title, size);
        /* Spelling out the default changes nothing in the table. */
        bool only_unwritten = field && !granularity && study->batch_size == PERIOD_DAY && !study->config.microbatch;
        finding->severity = only_unwritten ? SEVERITY_INFO : finding->severity;
    } else {
        check_flag(check, place, NULL, fix,
                   "Each batch replaces whole partitions of %s, but selects by %s. Where the two differ, it deletes "
                   "another batch's rows.",
                   field, study->event_time)
            ->severity = SEVERITY_WARNING;
    }
}

void rule_session_zone(Check *check)
{
    const Study *study = check->study;
    const Db *db = check->assessment->request->db;
    const Warehouse *warehouse = study->request->warehouse;
    const char *zone = db && warehouse_is_native(warehouse, db_dialect(db)) ? db_time_zone(db) : NULL;
    const char *settings = arena_printf(check->arena, "%s %s", strings_join(check->arena, study->config.pre_hooks, " "),
                                        study->config.sql_header ? study->config.sql_header : "");
    if (!warehouse->session_zone || (zone && strcasestr(zone, "utc")) ||
        (strcasestr(settings, "timezone") && strcasestr(settings, "utc"))) {
        return;
    }
    if (strcasestr(settings, "timezone")) {
        check_flag(check, study_place_of(study, "event_time"), NULL,
                   "Set it to UTC there, after checking what in the model depends on it.",
                   "Batches are UTC, but a DATE or TIMESTAMP_NTZ is compared with them in the session's zone, which "
                   "its sql_header or a pre_hook sets to another.")
            ->severity = SEVERITY_WARNING;
        return;
    }
    check_flag(check, study_place_of(study, "event_time"), NULL,
               "Run ALTER USER ... SET TIMEZONE = 'UTC' for dbt's user, after checking what else depends on it.",
               "Batches are UTC, but a DATE or TIMESTAMP_NTZ is compared with them in the session's zone, which %s.",
               zone ? arena_printf(check->arena, "is %s", zone)
                    : arena_printf(check->arena, "on %s is %s unless set", warehouse->title, warehouse->session_zone))
        ->severity = zone ? SEVERITY_WARNING : SEVERITY_INFO;
}

void rule_target_lag(Check *check)
{
    if (!config_text(check->study->model, "target_lag")) {
        check_flag(check, study_place_of(check->study, "dynamic_table"), NULL,
                   "Set target_lag to a duration such as '1 hour', or to 'downstream'.",
                   "The dynamic table has no target_lag, so nothing says how fresh Snowflake must keep it.");
    }
}

void rule_refresh_mode(Check *check)
{
    const char *mode = config_text(check->study->model, "refresh_mode");
    if (!mode || text_equal_folded(mode, "auto")) {
        check_flag(check, study_place_of(check->study, "dynamic_table"), NULL,
                   "Set refresh_mode to 'INCREMENTAL', which fails where that is not possible, or to 'FULL'.",
                   "refresh_mode is left to AUTO. Snowflake chooses once, when the table is created, and may choose "
                   "to recompute all of it at every refresh.");
    }
}
