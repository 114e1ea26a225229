/* Methods that delete some of the table's rows and then insert the query's. Predicates are joined as dbt joins them:
 * mostly without parentheses, so that an OR in one escapes here as it does there. */
#include "replay/strategy/writer.h"

#include <string.h>

static const char *all_of(const Writer *writer, Strings conditions)
{
    return strings_join(writer->arena, conditions, " and ");
}

static const char *then_predicates(const Writer *writer, const char *condition)
{
    return writer->predicates.count
               ? arena_printf(writer->arena, "%s and %s", condition, all_of(writer, writer->predicates))
               : condition;
}

static const char *after_predicates(const Writer *writer, const char *condition)
{
    return writer->predicates.count
               ? arena_printf(writer->arena, "%s and %s", all_of(writer, writer->predicates), condition)
               : condition;
}

bool write_append(Writer *writer, Error *err)
{
    return writer_stage_once(writer, false, err) && writer_insert(writer, NULL, err);
}

/* ---- By key ---- */

static bool delete_keys_in(const Writer *writer, Error *err)
{
    const char *key = strings_join(writer->arena, writer->config->unique_key, ", ");
    const char *has_key = arena_printf(writer->arena, "(%s) in (select distinct %s from %s as " SOURCE_ALIAS ")", key,
                                       key, writer->source);
    return writer_delete(writer, writer->strategy->alias, then_predicates(writer, has_key), err);
}

/* In a join, a predicate that escapes deletes nothing where no rows are staged. */
static bool delete_keys_joined(const Writer *writer, Error *err)
{
    const char *alias = writer->strategy->join_alias;
    Strings key = writer->config->unique_key;
    Strings equal = {0};
    for (size_t i = 0; i < key.count; i++) {
        strings_addf(writer->arena, &equal, "bp_new.%s = %s.%s", key.items[i], alias, key.items[i]);
    }
    const char *joins = arena_printf(writer->arena, "exists (select 1 from %s as bp_new where %s)", writer->source,
                                     then_predicates(writer, all_of(writer, equal)));
    return writer_delete(writer, alias, joins, err);
}

bool write_delete_keys(Writer *writer, Error *err)
{
    if (!writer->config->unique_key.count) {
        return write_append(writer, err);
    }
    bool joins = writer->strategy->join_alias && writer->config->key_is_list;
    return writer_stage(writer, err) && (joins ? delete_keys_joined : delete_keys_in)(writer, err) &&
           writer_insert(writer, NULL, err);
}

/* INSERT ... REPLACE ON, of the staged rows that meet `filter`, which may be NULL. `same` compares bp_new with bp_old.
 */
static bool replace_on(Writer *writer, Strings same, const char *filter, Error *err)
{
    const char *rows =
        filter ? arena_printf(writer->arena, "(select * from %s where %s)", writer->source, filter) : writer->source;
    if (writer->sql.dialect->write.deletes_by_merge) {
        return writer_execute(writer, err, "merge into %s as bp_old using %s as bp_new on %s when matched then delete",
                              writer->target, rows, all_of(writer, same)) &&
               writer_insert(writer, filter, err);
    }
    const char *joins =
        arena_printf(writer->arena, "exists (select 1 from %s as bp_new where %s)", rows, all_of(writer, same));
    return writer_delete(writer, "bp_old", joins, err) && writer_insert(writer, filter, err);
}

bool write_replace_on_keys(Writer *writer, Error *err)
{
    const char *filter = writer->predicates.count ? all_of(writer, writer->predicates) : NULL;
    if (!writer_stage(writer, err)) {
        return false;
    }
    Strings same = {0};
    for (size_t i = 0; i < writer->config->unique_key.count; i++) {
        LIST_PUSH(writer->arena, &same, writer_same(writer, "bp_new", "bp_old", writer->config->unique_key.items[i]));
    }
    return replace_on(writer, same, filter, err);
}

/* ---- By the batch's window ---- */

static bool in_batch(const Writer *writer, const char **out, Error *err)
{
    const char *column = writer->config->event_time;
    if (!writer->write->batch || !column) {
        return error_set(err, ERROR_INPUT, "a microbatch model is written one batch at a time");
    }
    *out = warehouse_deletion(writer->sql, writer->table->warehouse, column, *writer->write->batch);
    return true;
}

static bool delete_batch(const Writer *writer, const char *condition, Error *err)
{
    if (writer_period_is_empty(writer) || writer_delete(writer, writer->strategy->alias, condition, err)) {
        return true;
    }
    if (err->kind == ERROR_SQL && !columns_find(writer->table->columns, writer->config->event_time)) {
        error_hint(err, "The model's event_time, %s, must be one of the columns that it selects.",
                   writer->config->event_time);
    }
    return false;
}

bool write_delete_window(Writer *writer, Error *err)
{
    const char *window = NULL;
    if (!in_batch(writer, &window, err)) {
        return false;
    }
    /* Where dbt stages a view, a query that reads the table finds the batch deleted already. */
    bool is_view = strategy_deletes_first(writer->table->warehouse, writer->config);
    bool deletes_first = is_view && strstr(writer->write->query, writer->table->relation.identifier.text);
    return (deletes_first || writer_stage_once(writer, true, err)) &&
           delete_batch(writer, after_predicates(writer, window), err) &&
           (!deletes_first || writer_stage(writer, err)) && writer_insert(writer, NULL, err);
}

bool write_trim_to_window(Writer *writer, Error *err)
{
    const char *window = NULL;
    if (!in_batch(writer, &window, err) || !writer_stage_once(writer, true, err)) {
        return false;
    }
    const char *condition = window;
    for (size_t i = 0; i < writer->predicates.count; i++) {
        condition = arena_printf(writer->arena, "%s and (%s)", condition, writer->predicates.items[i]);
    }
    return delete_batch(writer, condition, err) && writer_insert(writer, window, err);
}

static bool refuse_strays(const Writer *writer, const char *condition, Error *err)
{
    const char *query = arena_printf(writer->arena, "select count(*) from %s where case when %s then 0 else 1 end = 1",
                                     writer->source, condition);
    int64_t strays = 0;
    if (!writer_count(writer, query, &strays, err)) {
        return false;
    }
    if (!strays) {
        return true;
    }
    bool batched = writer->config->microbatch;
    error_set(err, ERROR_SQL,
              "the query selects %s outside %s, so %s fails the write with DELTA_REPLACE_WHERE_MISMATCH",
              text_count(writer->arena, strays, "row"), batched ? "the batch" : "incremental_predicates",
              writer->table->warehouse->title);
    return error_hint(
        err, "%s",
        batched
            ? "Give the model's main input an event_time, and select that column unchanged as the model's event_time."
            : "Filter the query by the same predicates.");
}

bool write_replace_where(Writer *writer, Error *err)
{
    const char *condition = all_of(writer, writer->predicates);
    if (writer->config->microbatch) {
        if (!in_batch(writer, &condition, err)) {
            return false;
        }
        condition = after_predicates(writer, condition);
    }
    if (!*condition) {
        return write_append(writer, err);
    }
    bool fits = writer->stays && !writer->predicates.count;
    return (fits ? writer_stage_once(writer, true, err)
                 : writer_stage(writer, err) && refuse_strays(writer, condition, err)) &&
           (writer_period_is_empty(writer) || writer_delete(writer, NULL, condition, err)) &&
           writer_insert(writer, NULL, err);
}

/* ---- The whole table, or its partitions ---- */

bool write_overwrite_table(Writer *writer, Error *err)
{
    if (!writer_stage(writer, err) || !writer_delete(writer, NULL, "1 = 1", err)) {
        return false;
    }
    Strings chosen = setting_list(writer->arena, model_setting(writer->config, "overwrite_columns"));
    if (!chosen.count) { /* by position, whatever the names */
        return writer_execute(writer, err, "insert into %s (%s) select * from %s", writer->target,
                              writer_names(writer, NULL, writer->table->columns), writer->source);
    }
    const char *names = strings_join(writer->arena, chosen, ", ");
    return writer_execute(writer, err, "insert into %s (%s) select %s from %s", writer->target, names, names,
                          writer->source);
}

Strings writer_overwritten_by(const Writer *writer)
{
    const Project *project = writer->write->project;
    return writer->strategy->overwritten_by(writer->arena, writer->config, project ? project->flags : NULL,
                                            project ? project->target.fields : NULL);
}

static Strings same_partition(const Writer *writer, Strings items)
{
    Strings staged = partition_values(writer, items, "bp_new");
    Strings stored = partition_values(writer, items, "bp_old");
    Strings same = {0};
    for (size_t i = 0; i < items.count; i++) {
        PartitionTerm term = partition_term(writer->arena, items.items[i]);
        LIST_PUSH(writer->arena, &same,
                  writer->table->warehouse->partitions.misses_null
                      ? arena_printf(writer->arena, "%s = %s", staged.items[i], stored.items[i])
                  : term.form == TERM_PERIOD ? sql_same(writer->sql, staged.items[i], stored.items[i])
                                             : writer_same(writer, "bp_new", "bp_old", term.column));
    }
    return same;
}

static bool refuse_null_strings(const Writer *writer, Strings items, Error *err)
{
    for (size_t i = 0; writer->table->warehouse->partitions.misses_null && i < items.count; i++) {
        const Column *column = columns_find(writer->incoming, items.items[i]);
        if (!column || column->kind != KIND_TEXT) {
            continue;
        }
        int64_t nulls = 0;
        const char *query = arena_printf(writer->arena, "select count(*) from %s where %s is null", writer->source,
                                         sql_name(writer->sql, column->name));
        if (!writer_count(writer, query, &nulls, err)) {
            return false;
        }
        if (nulls) {
            error_set(err, ERROR_SQL, "the partition column %s is NULL in %s, and on %s dbt cannot name that partition",
                      column->name, text_count(writer->arena, nulls, "row"), writer->table->warehouse->title);
            return error_hint(err, "dbt fails here too. Give those rows a value, as with coalesce().");
        }
    }
    return true;
}

bool write_overwrite_values(Writer *writer, Error *err)
{
    Strings items = writer_overwritten_by(writer);
    if (!writer_stage(writer, err)) {
        return false;
    }
    if (items.count) {
        return refuse_null_strings(writer, items, err) && replace_on(writer, same_partition(writer, items), NULL, err);
    }
    return writer_delete(writer, NULL, "1 = 1", err) && writer_insert(writer, NULL, err);
}
