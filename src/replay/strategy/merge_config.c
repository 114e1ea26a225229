/* The MERGE that a model's config asks for. */
#include "replay/strategy/merge.h"

#include <string.h>

/* *out is NULL where the config has no such condition. A list of them is joined by AND. */
static bool read_condition(const Writer *writer, const json_t *value, const char **out, Error *err)
{
    Strings conditions = setting_list(writer->arena, value);
    *out = NULL;
    return !conditions.count ||
           writer_prepare(writer,
                          arena_printf(writer->arena, "(%s\n)", strings_join(writer->arena, conditions, "\n) and (")),
                          out, err);
}

bool merge_matches_null_keys(const Writer *writer)
{
    NullKeys null_keys = writer->table->warehouse->merge.null_keys;
    bool flagged =
        !writer->config->key_is_list && json_is_true(writer_flag(writer, "enable_truthy_nulls_equals_macro"));
    return null_keys == NULL_KEYS_MATCH || (null_keys == NULL_KEYS_MATCH_BY_FLAG && flagged);
}

static const char *key_match(const Writer *writer, const Merge *merge, const char *key)
{
    if (merge_matches_null_keys(writer)) {
        return writer_same(writer, merge->source_alias, merge->target_alias, key);
    }
    return arena_printf(writer->arena, "%s.%s = %s.%s", merge->source_alias, key, merge->target_alias, key);
}

static const char *join_condition(const Writer *writer, const Merge *merge, Strings key)
{
    Strings conditions = {0};
    for (size_t i = 0; i < writer->predicates.count; i++) {
        strings_addf(writer->arena, &conditions, writer->table->warehouse->merge.bare_predicates ? "%s" : "(%s)",
                     writer->predicates.items[i]);
    }
    for (size_t i = 0; i < key.count; i++) {
        strings_addf(writer->arena, &conditions, "(%s)", key_match(writer, merge, key.items[i]));
    }
    if (!key.count) {
        LIST_PUSH(writer->arena, &conditions, "1 = 0");
    }
    return strings_join(writer->arena, conditions, " and ");
}

static bool add_expressions(const Writer *writer, const json_t *expressions, Strings *assignments, Error *err)
{
    const char *column = NULL;
    const json_t *value = NULL;
    json_object_foreach ((json_t *)expressions, column, value) {
        const char *text = json_is_string(value) ? json_string_value(value) : NULL;
        char *dumped = text ? NULL : json_dumps(value, JSON_ENCODE_ANY);
        text = arena_strdup(writer->arena, text ? text : dumped);
        free(dumped);
        if (!writer_prepare(writer, text, &text, err)) {
            return false;
        }
        strings_addf(writer->arena, assignments, "%s = %s", column, text);
    }
    return true;
}

/* Sets the columns of `include`, or else all but those of `exclude`, from the staged row or from `expressions`. */
static bool read_assignments(const Writer *writer, const Merge *merge, Strings include, Strings exclude,
                             const json_t *expressions, const char **out, Error *err)
{
    Strings assignments = {0};
    if (!add_expressions(writer, expressions, &assignments, err)) {
        return false;
    }
    Strings names = include.count ? include : columns_names(writer->arena, writer->written);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!strings_contain_folded(exclude, name) && !json_object_get(expressions, name)) {
            name = include.count ? name : sql_name(writer->sql, name);
            strings_addf(writer->arena, &assignments, "%s = %s.%s", name, merge->source_alias, name);
        }
    }
    *out = strings_join(writer->arena, assignments, ", ");
    if (!assignments.count) {
        error_set(err, ERROR_INPUT, "merge_exclude_columns leaves the merge no column to update, so dbt's SQL fails");
        return error_hint(err, "Leave at least one column out of merge_exclude_columns.");
    }
    return true;
}

static bool add_update(const Writer *writer, Merge *merge, const char *condition_key, const json_t *expressions,
                       Error *err)
{
    const ModelConfig *config = writer->config;
    MergeClause clause = {.when = WHEN_MATCHED, .action = ACTION_UPDATE};
    bool ok =
        read_condition(writer, condition_key ? model_setting(config, condition_key) : NULL, &clause.condition, err) &&
        read_assignments(writer, merge, config->merge_update_columns, config->merge_exclude_columns, expressions,
                         &clause.assignments, err);
    LIST_PUSH(writer->arena, &merge->clauses, clause);
    return ok;
}

static MergeClause insert_all(const Writer *writer, const Merge *merge)
{
    return (MergeClause){.when = WHEN_ONLY_STAGED,
                         .action = ACTION_INSERT,
                         .columns = writer_names(writer, NULL, writer->written),
                         .values = writer_names(writer, merge->source_alias, writer->written)};
}

static bool add_insert(const Writer *writer, Merge *merge, const char *condition_key, Error *err)
{
    MergeClause clause = insert_all(writer, merge);
    bool ok = read_condition(writer, condition_key ? model_setting(writer->config, condition_key) : NULL,
                             &clause.condition, err);
    LIST_PUSH(writer->arena, &merge->clauses, clause);
    return ok;
}

/* ---- MERGE_BY_CONDITIONS ---- */

/* The assignments of "update set t.a = 1, t.b = 2", without the alias that other engines refuse before a column. */
static const char *bare_assignments(const Writer *writer, const char *action)
{
    Tokens tokens = sql_code_tokens(writer->arena, &writer->sql.dialect->lexicon, action);
    Text text = {.arena = writer->arena};
    const char *copied = tokens.count > 2 ? tokens.items[2].start : "";
    for (size_t i = 2; i < tokens.count; i++) {
        if (token_is(tokens.items[i], "(")) {
            i = token_closing(tokens, i);
        } else if ((i == 2 || token_is(tokens.items[i - 1], ",")) && token_is(token_at(tokens, i + 1), ".")) {
            text_add_bytes(&text, copied, (size_t)(tokens.items[i].start - copied));
            copied = tokens.items[i + 1].start + 1;
        }
    }
    text_add(&text, copied);
    return text_string(&text);
}

static bool add_unmatched_by_source(const Writer *writer, Merge *merge, Error *err)
{
    const char *action = model_setting_text(writer->config, "not_matched_by_source_action");
    const char *word = text_lower(writer->arena, text_trim(writer->arena, action ? action : ""));
    MergeClause clause = {.when = WHEN_ONLY_STORED, .action = ACTION_DELETE};
    if (text_starts_with(word, "update")) {
        if (!writer_prepare(writer, action, &action, err)) {
            return false;
        }
        clause.action = ACTION_UPDATE;
        clause.assignments = bare_assignments(writer, action);
    } else if (!text_equal(word, "delete")) {
        return true; /* dbt passes over any other action */
    }
    bool ok = read_condition(writer, model_setting(writer->config, "not_matched_by_source_condition"),
                             &clause.condition, err);
    LIST_PUSH(writer->arena, &merge->clauses, clause);
    return ok;
}

static bool read_conditions(const Writer *writer, Merge *merge, Error *err)
{
    const ModelConfig *config = writer->config;
    const char *target_alias = model_setting_text(config, "target_alias");
    const char *source_alias = model_setting_text(config, "source_alias");
    merge->target_alias = target_alias ? target_alias : DEST_ALIAS;
    merge->source_alias = source_alias ? source_alias : SOURCE_ALIAS;
    merge->on = join_condition(writer, merge, config->unique_key);
    return (model_setting_is_true(config, "skip_matched_step") ||
            add_update(writer, merge, "matched_condition", NULL, err)) &&
           (model_setting_is_true(config, "skip_not_matched_step") ||
            add_insert(writer, merge, "not_matched_condition", err)) &&
           add_unmatched_by_source(writer, merge, err);
}

/* ---- MERGE_BY_CLAUSES ---- */

static const char *field(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static Strings nested_list(const Writer *writer, const json_t *clause, const char *group, const char *key)
{
    return setting_list(writer->arena, json_object_get(json_object_get(clause, group), key));
}

/* The staged columns in the places of the table's, for the modes `star` and `by_position`. */
static const char *assign_by_position(const Writer *writer, const Merge *merge)
{
    Strings assignments = {0};
    for (size_t i = 0; i < writer->incoming.count && i < writer->table->columns.count; i++) {
        strings_addf(writer->arena, &assignments, "%s = %s.%s",
                     sql_name(writer->sql, writer->table->columns.items[i].name), merge->source_alias,
                     sql_name(writer->sql, writer->incoming.items[i].name));
    }
    return strings_join(writer->arena, assignments, ", ");
}

static bool read_update(const Writer *writer, const Merge *merge, const json_t *written, MergeClause *clause,
                        Error *err)
{
    const char *mode = field(written, "mode");
    clause->action = ACTION_UPDATE;
    if (clause->when != WHEN_MATCHED) {
        Strings assignments = {0};
        bool ok = add_expressions(writer, json_object_get(written, "set_expressions"), &assignments, err);
        clause->assignments = strings_join(writer->arena, assignments, ", ");
        return ok;
    }
    if (text_equal(mode, "by_position") || text_equal(mode, "star")) {
        clause->assignments = assign_by_position(writer, merge);
        return true;
    }
    const json_t *chosen = text_equal(mode, "explicit") ? written : NULL;
    return read_assignments(writer, merge, nested_list(writer, chosen, "update", "include"),
                            nested_list(writer, chosen, "update", "exclude"),
                            json_object_get(json_object_get(chosen, "update"), "set_expressions"), &clause->assignments,
                            err);
}

static bool read_insert(const Writer *writer, const Merge *merge, const json_t *written, MergeClause *clause,
                        Error *err)
{
    const char *mode = field(written, "mode");
    *clause = insert_all(writer, merge);
    if (text_equal(mode, "by_position") || text_equal(mode, "star")) {
        clause->columns = writer_names(writer, NULL, writer->table->columns);
    } else if (text_equal(mode, "explicit")) {
        clause->columns = strings_join(writer->arena, nested_list(writer, written, "insert", "columns"), ", ");
        const char *values = strings_join(writer->arena, nested_list(writer, written, "insert", "values"), ", ");
        return writer_prepare(writer, values, &clause->values, err);
    }
    return true;
}

static bool add_written_clause(const Writer *writer, Merge *merge, MergeCase when, const json_t *written, Error *err)
{
    const char *action = field(written, "action");
    bool by_source = when != WHEN_MATCHED && text_equal_folded(field(written, "by"), "source");
    MergeClause clause = {.when = by_source ? WHEN_ONLY_STORED : when, .message = field(written, "error_message")};
    bool has_stored_row = clause.when != WHEN_ONLY_STAGED;
    bool ok = true;
    if (text_equal(action, "update") && has_stored_row) {
        ok = read_update(writer, merge, written, &clause, err);
    } else if (text_equal(action, "insert") && !has_stored_row) {
        ok = read_insert(writer, merge, written, &clause, err);
    } else if (text_equal(action, "delete") && has_stored_row) {
        clause.action = ACTION_DELETE;
    } else if (text_equal(action, "do_nothing") || text_equal(action, "error")) {
        clause.action = text_equal(action, "error") ? ACTION_FAIL : ACTION_NOTHING;
    } else {
        error_set(err, ERROR_INPUT, "merge_clauses has the action '%s' where it is not allowed", action ? action : "");
        return error_hint(
            err, "A row of the table takes update or delete, a new row insert, and either do_nothing or error.");
    }
    ok = ok && read_condition(writer, json_object_get(written, "condition"), &clause.condition, err);
    LIST_PUSH(writer->arena, &merge->clauses, clause);
    return ok;
}

static bool add_written_clauses(const Writer *writer, Merge *merge, MergeCase when, const json_t *list, Error *err)
{
    if (!json_array_size(list)) {
        error_set(err, ERROR_INPUT, "dbt refuses merge_clauses whose when_matched or when_not_matched lists no clause");
        return error_hint(err, "Write each as a list of dictionaries, or leave it out.");
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!add_written_clause(writer, merge, when, json_array_get(list, i), err)) {
            return false;
        }
    }
    return true;
}

static bool read_clauses(const Writer *writer, Merge *merge, Error *err)
{
    const ModelConfig *config = writer->config;
    Strings using = setting_list(writer->arena, model_setting(config, "merge_on_using_columns"));
    merge->on = join_condition(writer, merge, using.count ? using : config->unique_key);
    const json_t *matched = json_object_get(model_setting(config, "merge_clauses"), "when_matched");
    const json_t *unmatched = json_object_get(model_setting(config, "merge_clauses"), "when_not_matched");
    return (matched ? add_written_clauses(writer, merge, WHEN_MATCHED, matched, err)
                    : add_update(writer, merge, "merge_update_condition",
                                 model_setting(config, "merge_update_set_expressions"), err)) &&
           (unmatched ? add_written_clauses(writer, merge, WHEN_ONLY_STAGED, unmatched, err)
                      : add_insert(writer, merge, "merge_insert_condition", err));
}

/* ---- MERGE_BY_RULES ---- */

/* `rule` is the name of one, or SQL over _new_ and _old_. */
static const char *value_by_rule(const Writer *writer, const Merge *merge, const char *rule, const char *name)
{
    static const Synonym RULES[] = {{"replace", "_new_"},
                                    {"coalesce", "coalesce(_new_, _old_)"},
                                    {"sum", "_new_ + _old_"},
                                    {"append", "_new_ || _old_"},
                                    {"append_distinct", "array_distinct(_new_ || _old_)"},
                                    {0}};
    const char *named = synonym_of(RULES, rule);
    const char *value = named ? named : rule;
    Text text = {.arena = writer->arena};
    while (*value) {
        bool is_new = text_starts_with(value, "_new_");
        if (is_new || text_starts_with(value, "_old_")) {
            text_addf(&text, "%s.%s", is_new ? merge->source_alias : merge->target_alias, name);
            value += strlen("_new_");
        } else {
            text_add_char(&text, *value++);
        }
    }
    return text_string(&text);
}

/* The key is never updated, and with no other column the clause is left out. */
static bool add_update_by_rules(const Writer *writer, Merge *merge, Error *err)
{
    const ModelConfig *config = writer->config;
    const char *usual = model_setting_text(config, "merge_update_columns_default_rule");
    Strings assignments = {0};
    for (size_t i = 0; i < writer->written.count; i++) {
        const char *column = writer->written.items[i].name;
        if (strings_contain(config->unique_key, column) ||
            strings_contain_folded(config->merge_exclude_columns, column) ||
            (config->merge_update_columns.count && !strings_contain_folded(config->merge_update_columns, column))) {
            continue;
        }
        const char *rule = field(model_setting(config, "merge_update_columns_rules"), column);
        const char *name = sql_name(writer->sql, column);
        const char *value = value_by_rule(writer, merge, rule ? rule : usual ? usual : "replace", name);
        if (!writer_prepare(writer, value, &value, err)) {
            return false;
        }
        strings_addf(writer->arena, &assignments, "%s = %s", name, value);
    }
    MergeClause clause = {
        .when = WHEN_MATCHED, .action = ACTION_UPDATE, .assignments = strings_join(writer->arena, assignments, ", ")};
    if (!read_condition(writer, model_setting(config, "update_condition"), &clause.condition, err)) {
        return false;
    }
    if (assignments.count) {
        LIST_PUSH(writer->arena, &merge->clauses, clause);
    }
    return true;
}

static bool read_rules(const Writer *writer, Merge *merge, Error *err)
{
    const ModelConfig *config = writer->config;
    merge->target_alias = "target";
    merge->source_alias = "src";
    /* The predicates share one pair of parentheses, and have no second name. */
    Writer grouped = *writer;
    grouped.predicates = (Strings){0};
    if (writer->predicates.count && model_setting(config, "incremental_predicates")) {
        LIST_PUSH(writer->arena, &grouped.predicates, strings_join(writer->arena, writer->predicates, " and "));
    }
    merge->on = join_condition(&grouped, merge, config->unique_key);
    MergeClause removal = {.when = WHEN_MATCHED, .action = ACTION_DELETE};
    if (!read_condition(writer, model_setting(config, "delete_condition"), &removal.condition, err)) {
        return false;
    }
    if (removal.condition) {
        LIST_PUSH(writer->arena, &merge->clauses, removal);
    }
    return add_update_by_rules(writer, merge, err) && add_insert(writer, merge, "insert_condition", err);
}

/* ---- Any of them ---- */

bool merge_is_customised(const ModelConfig *config)
{
    static const char *const SETTINGS[] = {"matched_condition",
                                           "not_matched_condition",
                                           "skip_matched_step",
                                           "skip_not_matched_step",
                                           "not_matched_by_source_action",
                                           "target_alias",
                                           "source_alias",
                                           "merge_clauses",
                                           "merge_update_condition",
                                           "merge_insert_condition",
                                           "merge_update_set_expressions",
                                           "merge_on_using_columns",
                                           "delete_condition",
                                           "update_condition",
                                           "insert_condition",
                                           "merge_update_columns_rules",
                                           "merge_update_columns_default_rule"};
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        if (model_setting(config, SETTINGS[i])) {
            return true;
        }
    }
    return false;
}

static bool read_plain(const Writer *writer, Merge *merge, Error *err)
{
    merge->on = join_condition(writer, merge, writer->config->unique_key);
    return add_update(writer, merge, NULL, NULL, err) && add_insert(writer, merge, NULL, err);
}

bool write_merge(Writer *writer, Error *err)
{
    static bool (*const READERS[])(const Writer *writer, Merge *merge,
                                   Error *err) = {[MERGE_PLAIN] = read_plain,
                                                  [MERGE_BY_CONDITIONS] = read_conditions,
                                                  [MERGE_BY_CLAUSES] = read_clauses,
                                                  [MERGE_BY_RULES] = read_rules};
    MergeSettings settings = writer->table->warehouse->merge.settings;
    if (settings == MERGE_PLAIN && !writer->config->unique_key.count) {
        return write_append(writer, err);
    }
    Merge merge = {.target_alias = DEST_ALIAS, .source_alias = SOURCE_ALIAS};
    bool as_one = warehouse_is_native(writer->table->warehouse, writer->sql.dialect);
    return (as_one && !writer->sql.dialect->write.stages_merges ? writer_stage_once(writer, false, err)
                                                                : writer_stage(writer, err)) &&
           READERS[settings](writer, &merge, err) && merge_run(writer, &merge, err);
}
