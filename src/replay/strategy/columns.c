/* What dbt does where the query's columns are not the table's. */
#include "dbt/batch.h"
#include "replay/strategy/writer.h"

#include <stdlib.h>
#include <string.h>

/* The table's columns to be. */
typedef struct {
    Strings shape;  /* select items over bp_old and bp_new, which give each its name and type */
    Columns kept;   /* those whose values carry over */
    Strings values; /* and those values */
    bool changed;
} Layout;

static bool mode_is(const ModelConfig *config, const char *mode)
{
    return text_equal(config->on_schema_change, mode);
}

bool columns_are_ignored(const ModelConfig *config)
{
    return !mode_is(config, "fail") && !mode_is(config, "append_new_columns") && !mode_is(config, "sync_all_columns");
}

static const Column *namesake(const Writer *writer, Columns columns, const Column *column)
{
    bool case_counts = writer->sql.dialect->column_case_counts;
    const Column *found = columns_find(columns, column->name);
    return found && (!case_counts || text_equal(found->name, column->name)) ? found : NULL;
}

/* Those of `columns` that `others` has too, or those that it lacks. */
static Columns choose(const Writer *writer, Columns columns, Columns others, bool shared)
{
    Columns chosen = {0};
    for (size_t i = 0; i < columns.count; i++) {
        if ((namesake(writer, others, &columns.items[i]) != NULL) == shared) {
            LIST_PUSH(writer->arena, &chosen, columns.items[i]);
        }
    }
    return chosen;
}

static const char *listed(const Writer *writer, Columns columns)
{
    return strings_join(writer->arena, columns_names(writer->arena, columns), ", ");
}

static int64_t string_size(const Writer *writer, const Column *column)
{
    const char *length = strchr(column->type, '(');
    if (length) {
        return strtoll(length + 1, NULL, 10);
    }
    int64_t unsized = writer->table->warehouse->widened_text_size;
    return unsized ? unsized : INT32_MAX;
}

static bool is_wider(const Writer *writer, const Column *column, const Column *other)
{
    return column->kind == KIND_TEXT && other->kind == KIND_TEXT &&
           string_size(writer, column) > string_size(writer, other);
}

/* Under a contract, dbt leaves the table's strings as they are. */
static bool gets_widened(const Writer *writer, const Column *stored, const Column *staged)
{
    return !writer_has_contract(writer) && is_wider(writer, staged, stored);
}

/* Strings that differ in length are no change: dbt widens the table's, and a shorter one fits. */
static bool is_retyped(const Writer *writer, const Column *stored, const Column *staged)
{
    return stored->kind != KIND_UNTYPED && !text_equal(stored->type, staged->type) &&
           !is_wider(writer, stored, staged) && !gets_widened(writer, stored, staged);
}

static bool refuse_change(const Writer *writer, Error *err)
{
    Columns stored = writer->table->columns;
    Columns added = choose(writer, writer->incoming, stored, false);
    Strings changes = {0};
    for (size_t i = 0; i < added.count; i++) {
        strings_addf(writer->arena, &changes, "%s is new", added.items[i].name);
    }
    for (size_t i = 0; i < stored.count; i++) {
        const Column *old = &stored.items[i];
        const Column *staged = namesake(writer, writer->incoming, old);
        if (!staged) {
            strings_addf(writer->arena, &changes, "%s is gone", old->name);
        } else if (is_retyped(writer, old, staged)) {
            strings_addf(writer->arena, &changes, "%s was %s and is %s", old->name, old->type, staged->type);
        }
    }
    if (!changes.count) {
        return true;
    }
    error_set(err, ERROR_SQL, "on_schema_change is 'fail', and the query's columns are not the table's: %s",
              strings_join(writer->arena, changes, "; "));
    return error_hint(err, "Select the same columns, set on_schema_change to 'sync_all_columns', or plan a full "
                           "refresh. " FULL_REFRESH_CAUTION);
}

static void lay_out_stored(const Writer *writer, const Column *stored, Layout *layout)
{
    bool syncs = mode_is(writer->config, "sync_all_columns");
    const Column *staged = namesake(writer, writer->incoming, stored);
    if (!staged && syncs && !writer->table->warehouse->needs_every_column) {
        layout->changed = true;
        return;
    }
    const char *name = sql_name(writer->sql, stored->name);
    const char *value = name;
    bool widens = staged && gets_widened(writer, stored, staged);
    bool retypes = staged && syncs && is_retyped(writer, stored, staged);
    int64_t unsized = writer->table->warehouse->widened_text_size;
    if (widens && string_size(writer, staged) == unsized) {
        strings_addf(writer->arena, &layout->shape, "cast(null as varchar(%lld)) as %s", (long long)unsized, name);
    } else {
        strings_addf(writer->arena, &layout->shape, "%s.%s", widens || retypes ? "bp_new" : "bp_old", name);
    }
    if (retypes && writer->table->warehouse->casts_retyped_columns) {
        value = arena_printf(writer->arena, "cast(%s as %s)", name, staged->type);
    }
    layout->changed |= widens || retypes;
    LIST_PUSH(writer->arena, &layout->kept, *stored);
    LIST_PUSH(writer->arena, &layout->values, value);
}

static bool evolves(const Writer *writer)
{
    const char *key = writer->table->warehouse->merge.adds_columns;
    return key && writer->strategy->method == METHOD_MERGE && model_setting_is_true(writer->config, key);
}

static Layout lay_out(const Writer *writer)
{
    Layout layout = {0};
    for (size_t i = 0; i < writer->table->columns.count; i++) {
        lay_out_stored(writer, &writer->table->columns.items[i], &layout);
    }
    Columns added = choose(writer, writer->incoming, writer->table->columns, false);
    if (added.count && (!columns_are_ignored(writer->config) || evolves(writer))) {
        LIST_PUSH(writer->arena, &layout.shape, writer_names(writer, "bp_new", added));
        layout.changed = true;
    }
    return layout;
}

static bool columns_refresh(const Writer *writer, Error *err)
{
    Columns columns;
    if (!writer_columns(writer, writer->target, &columns, err)) {
        return false;
    }
    table_set_columns(writer->table, columns);
    return true;
}

/* Engines differ in what ALTER TABLE can do, and a change is rare, so the table is made again. */
static bool reshape(Writer *writer, const Layout *layout, Error *err)
{
    ModelTable *table = writer->table;
    Arena *arena = writer->arena;
    const char *copy = NULL;
    if (!writer_temporary(writer, "reshaped", arena_printf(arena, "select * from %s", writer->target), &copy, err)) {
        return false;
    }
    const char *empty = arena_printf(arena, "select %s from %s as bp_old cross join %s as bp_new where 1 = 0",
                                     strings_join(arena, layout->shape, ", "), copy, writer->source);
    ModelConfig unconstrained = *writer->config; /* dbt adds a column without its constraints */
    unconstrained.contract = NULL;
    if (!scratch_drop(table->scratch, table->db, &table->relation, err) ||
        !table_create(table, &unconstrained, empty, err) || !columns_refresh(writer, err)) {
        err->position = 0;
        return false;
    }
    /* Where no column is left, the rows still are. */
    bool any = layout->kept.count > 0;
    const char *names =
        any ? writer_names(writer, NULL, layout->kept) : sql_name(writer->sql, writer->incoming.items[0].name);
    return writer_execute(writer, err, "insert into %s (%s) select %s from %s", writer->target, names,
                          any ? strings_join(arena, layout->values, ", ") : "null", copy) ||
           error_hint(err, "on_schema_change could not convert a column to its new type: plan a full "
                           "refresh. " FULL_REFRESH_CAUTION);
}

static bool choose_written(Writer *writer, Error *err)
{
    Columns stored = writer->table->columns;
    writer->written = choose(writer, writer->incoming, stored, true);
    Columns gone = choose(writer, stored, writer->incoming, false);
    if (gone.count && writer->table->warehouse->needs_every_column) {
        error_set(err, ERROR_SQL, "the table has columns that the query no longer selects: %s", listed(writer, gone));
        return error_hint(err,
                          "On %s dbt fails here too, whatever on_schema_change says. Select them as NULL, or plan "
                          "a full refresh. " FULL_REFRESH_CAUTION,
                          writer->table->warehouse->title);
    }
    if (!columns_are_ignored(writer->config) || evolves(writer)) {
        return true;
    }
    Columns added = choose(writer, writer->incoming, stored, false);
    if (gone.count && writer->strategy->columns == WRITES_TABLE_COLUMNS) {
        error_set(err, ERROR_SQL, "the table has columns that the query no longer selects: %s", listed(writer, gone));
    } else if (added.count && writer->strategy->columns == WRITES_QUERY_COLUMNS) {
        error_set(err, ERROR_SQL, "the query selects columns that the table lacks: %s", listed(writer, added));
    } else {
        return true;
    }
    return error_hint(err, "dbt fails here too. Select the same columns, set on_schema_change to 'sync_all_columns', "
                           "or plan a full refresh. " FULL_REFRESH_CAUTION);
}

void table_set_columns(ModelTable *table, Columns columns)
{
    if (columns_equal(table->columns, columns)) {
        return;
    }
    if (table->columns.count) {
        described_forget(scratch_described(table->scratch));
    }
    table->columns = columns_copy(table->arena, columns);
}

bool columns_suit(Writer *writer, Error *err)
{
    return (!mode_is(writer->config, "fail") || refuse_change(writer, err)) && choose_written(writer, err);
}

bool columns_reconcile(Writer *writer, Error *err)
{
    if (mode_is(writer->config, "fail") && !refuse_change(writer, err)) {
        return false;
    }
    Layout layout = lay_out(writer);
    return (!layout.changed || reshape(writer, &layout, err)) && choose_written(writer, err);
}
