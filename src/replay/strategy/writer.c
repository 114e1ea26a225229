#include "replay/strategy/writer.h"

#include "adapters/tables.h"
#include "sql/shape.h"

#include <string.h>

const json_t *writer_flag(const Writer *writer, const char *name)
{
    return writer->write->project ? json_object_get(writer->write->project->flags, name) : NULL;
}

bool writer_prepare(const Writer *writer, const char *fragment, const char **out, Error *err)
{
    const ModelWrite *write = writer->write;
    if (write->prepare && !write->prepare(write->context, writer->arena, fragment, &fragment, err)) {
        return false;
    }
    /* The line break ends a comment. */
    *out = arena_printf(writer->arena, "%s\n", sql_stop_clock(writer->sql, fragment, write->now));
    return true;
}

static bool blame_strategy(const Writer *writer, Error *err)
{
    if (err->kind != ERROR_SQL) {
        return false;
    }
    /* Both are about SQL that the user did not write. */
    err->position = 0;
    err->hint[0] = '\0';
    const Warehouse *warehouse = writer->table->warehouse;
    return error_wrap(err, "in dbt's %s for %s", strategy_name(warehouse, writer->config), warehouse->title);
}

bool writer_execute(const Writer *writer, Error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *statement = arena_vprintf(writer->arena, format, arguments);
    va_end(arguments);
    return scratch_run(writer->table->scratch, writer->table->db, statement, err) || blame_strategy(writer, err);
}

bool writer_count(const Writer *writer, const char *query, int64_t *out, Error *err)
{
    *out = 0;
    return scratch_is_listing(writer->table->scratch) || db_integer(writer->table->db, query, out, err) ||
           blame_strategy(writer, err);
}

bool writer_columns(const Writer *writer, const char *table, Columns *out, Error *err)
{
    if (scratch_is_listing(writer->table->scratch)) {
        *out = writer->table->columns;
        return true;
    }
    return db_columns(writer->table->db, writer->arena, table, out, err);
}

static const char *shape_of(const Writer *writer, const char *query)
{
    return writer->write->self_contained ? sql_shape(writer->arena, &writer->sql.dialect->lexicon, query) : NULL;
}

bool writer_describe(const Writer *writer, const char *query, const char *from, Columns *out, Error *err)
{
    Described *described = scratch_described(writer->table->scratch);
    const char *shape = shape_of(writer, query);
    if (described_find(described, shape, out)) {
        return true;
    }
    if (!writer_columns(writer, from, out, err)) {
        return false;
    }
    described_add(described, shape, *out);
    return true;
}

bool writer_temporary(Writer *writer, const char *label, const char *query, const char **out, Error *err)
{
    Relation relation = scratch_name(writer->table->scratch, label);
    if (!scratch_create(writer->table->scratch, writer->table->db, &relation, query, err)) {
        return writer->source ? blame_strategy(writer, err) : false;
    }
    LIST_PUSH(writer->arena, &writer->temporary, relation);
    *out = sql_relation(writer->sql, &relation);
    return true;
}

bool writer_select(Writer *writer, Error *err)
{
    const char *query = NULL;
    if (!partitions_resolve_max(writer, &query, err)) {
        return false;
    }
    if (!writer_temporary(writer, "staged", query, &writer->source, err)) {
        err->position = query == writer->write->query ? err->position : 0;
        return false;
    }
    return writer_describe(writer, query, writer->source, &writer->incoming, err);
}

/* A contract nearly always gives amounts a size, which rounds them alike in any batch. */
static bool is_sized_amount(const Writer *writer, const Column *column)
{
    bool is_amount = writer_has_contract(writer) && kind_is_number(column->kind);
    for (size_t i = 0; is_amount && i < writer->config->unique_key.count; i++) {
        is_amount = !strcasestr(writer->config->unique_key.items[i], column->name);
    }
    return is_amount;
}

/* A value that is converted as it is stored may come to lie in another period, or to equal another key. */
static bool converts_values(const Writer *writer)
{
    for (size_t i = 0; i < writer->written.count; i++) {
        const Column *staged = &writer->written.items[i];
        const Column *stored = columns_find(writer->table->columns, staged->name);
        if (!is_sized_amount(writer, staged) && !text_equal(staged->type, stored->type) &&
            (staged->kind != KIND_TEXT || stored->kind != KIND_TEXT)) {
            return true;
        }
    }
    return false;
}

bool writer_check_conversions(Writer *writer, Error *err)
{
    if (!converts_values(writer)) {
        return true;
    }
    writer->stays = false;
    return !writer->together || error_set(err, ERROR_INPUT, "the batches cannot be written together");
}

bool writer_stage(Writer *writer, Error *err)
{
    return (writer->source || writer_select(writer, err)) && contract_check_columns(writer, writer->incoming, err) &&
           columns_reconcile(writer, err) && writer_check_conversions(writer, err);
}

bool writer_stage_once(Writer *writer, bool deletes, Error *err)
{
    ModelTable *table = writer->table;
    const char *query = NULL;
    if (!partitions_resolve_max(writer, &query, err)) {
        return false;
    }
    writer->inlined = !writer->source && !table->needs_staging && !writer->write->rows_written &&
                      !(deletes && strstr(query, table->relation.identifier.text)) &&
                      described_find(scratch_described(table->scratch), shape_of(writer, query), &writer->incoming);
    return (!writer->inlined || db_only_reading(table->db, writer->arena, query, &writer->source, err)) &&
           writer_stage(writer, err);
}

bool writer_period_is_empty(const Writer *writer)
{
    const Window *batch = writer->write->batch;
    Instant empty_from = writer->table->empty_from;
    bool by_window = writer->strategy->method != METHOD_OVERWRITE_PARTITIONS;
    return writer->config->microbatch && batch && !writer->predicates.count && !writer->write->rows_written &&
           (empty_from == INT64_MIN || (empty_from <= batch->start && (by_window || writer->stays)));
}

const char *writer_names(const Writer *writer, const char *qualifier, Columns columns)
{
    Strings names = {0};
    for (size_t i = 0; i < columns.count; i++) {
        strings_addf(writer->arena, &names, "%s%s%s", qualifier ? qualifier : "", qualifier ? "." : "",
                     sql_name(writer->sql, columns.items[i].name));
    }
    return strings_join(writer->arena, names, ", ");
}

const char *writer_same(const Writer *writer, const char *left, const char *right, const char *column)
{
    const Column *staged = columns_find(writer->incoming, column);
    const Column *stored = columns_find(writer->table->columns, column);
    const char *name = staged ? sql_name(writer->sql, staged->name) : column;
    const char *a = arena_printf(writer->arena, "%s.%s", left, name);
    const char *b = arena_printf(writer->arena, "%s.%s", right, name);
    bool one_plain_type = staged && stored && staged->kind != KIND_OTHER && text_equal(staged->type, stored->type);
    return (one_plain_type ? sql_same_in_join : sql_same)(writer->sql, a, b);
}

const char *writer_requalify(const Writer *writer, const char *sql, const char *alias, const char *replacement)
{
    const Lexicon *lexicon = &writer->sql.dialect->lexicon;
    const char *name = token_text(writer->arena, token_at(sql_code_tokens(writer->arena, lexicon, alias), 0));
    Tokens tokens = sql_code_tokens(writer->arena, lexicon, sql);
    Text text = {.arena = writer->arena};
    for (size_t i = 0; i < tokens.count; i++) {
        Token token = tokens.items[i];
        if (token_is_name(token) && token_is(token_at(tokens, i + 1), ".") && !token_is(token_at(tokens, i - 1), ".") &&
            text_equal_folded(token_text(writer->arena, token), name)) {
            text_add_bytes(&text, sql, (size_t)(token.start - sql));
            text_add(&text, replacement);
            sql = token.start + token.length;
        }
    }
    text_add(&text, sql);
    return text_string(&text);
}

bool writer_delete(const Writer *writer, const char *alias, const char *condition, Error *err)
{
    const char *known_as = alias ? alias : writer->write->this_alias;
    const char *named = "";
    if (known_as && writer->sql.dialect->write.refuses_alias) {
        condition = writer_requalify(writer, condition, known_as, writer->target);
    } else if (known_as) {
        named = arena_printf(writer->arena, " as %s", known_as);
    }
    if (writer_execute(writer, err, "delete from %s%s where %s", writer->target, named, condition)) {
        return true;
    }
    if (err->kind == ERROR_SQL && writer->predicates.count) {
        error_hint(err, "Check unique_key and incremental_predicates. In this statement dbt gives the table %s%s.",
                   alias ? "the alias " : "no alias", alias ? alias : "");
    }
    return false;
}

bool writer_insert(const Writer *writer, const char *condition, Error *err)
{
    const char *names = writer_names(writer, NULL, writer->written);
    return writer_execute(writer, err, "insert into %s (%s) select %s from %s%s%s%s", writer->target, names, names,
                          writer->source, writer->inlined ? " as bp_rows" : "", condition ? " where " : "",
                          condition ? condition : "");
}
