/* What dbt does for an enforced contract: it holds the query's columns against the declared ones at each run, and
 * creates the table with the declared types and constraints. */
#include "dbt/contract.h"
#include "adapters/tables.h"
#include "replay/strategy/writer.h"

#include <string.h>

bool contract_is_tried(const Warehouse *warehouse, const Dialect *engine, const ModelConfig *config)
{
    return config->contract && warehouse->contract.is_tried && warehouse_is_native(warehouse, engine);
}

bool writer_has_contract(const Writer *writer)
{
    return contract_is_tried(writer->table->warehouse, writer->sql.dialect, writer->config);
}

static bool check_declared(Arena *arena, const Warehouse *warehouse, const ModelConfig *config, Error *err)
{
    const Contract *contract = config->contract;
    if (!contract->columns.count) {
        error_set(err, ERROR_INPUT, "its contract is enforced and has no columns, which dbt refuses");
        return error_hint(err, "List each column with its data_type in the model's YAML.");
    }
    for (size_t i = 0; i < contract->columns.count; i++) {
        const ContractColumn *column = &contract->columns.items[i];
        if (!column->type && !warehouse->column.has_fields) {
            error_set(err, ERROR_INPUT, "its contract gives %s no data_type, which dbt refuses", column->name);
            return error_hint(err, "Add the data_type in the model's YAML.");
        }
        if ((config->microbatch || !contract->alias_types) &&
            contract_type_fails_in_batch(arena, warehouse, column->type)) {
            error_set(err, ERROR_INPUT,
                      "its contract gives %s the type %s, which %s lacks and dbt does not translate %s", column->name,
                      column->type, warehouse->title,
                      contract->alias_types ? "inside a batch" : "with alias_types false");
            return error_hint(err, "Write data_type: %s.", contract_translate(arena, warehouse, column->type));
        }
    }
    return true;
}

bool contract_check(const Warehouse *warehouse, const ModelConfig *config, Error *err)
{
    if (!config->contract) {
        return true;
    }
    if (text_equal(config->materialized, "incremental") && !text_equal(config->on_schema_change, "fail") &&
        !text_equal(config->on_schema_change, "append_new_columns")) {
        error_set(err, ERROR_INPUT, "dbt refuses on_schema_change='%s' in an incremental model with a contract",
                  config->on_schema_change);
        return error_hint(err, "Set it to 'append_new_columns' or 'fail'.");
    }
    Arena arena = {0};
    bool ok = check_declared(&arena, warehouse, config, err);
    arena_release(&arena);
    return ok;
}

/* As dbt writes it: bare, unless the column asks for quotes. */
static const char *written_name(Sql sql, const Contract *contract, const char *name)
{
    for (size_t i = 0; i < contract->columns.count; i++) {
        if (contract->columns.items[i].quote && text_equal(contract->columns.items[i].name, name)) {
            return sql_name(sql, name);
        }
    }
    return name;
}

/* The declared columns, cast from `rows`; with NULL for that, they have no rows. */
static const char *declared_query(Sql sql, const Warehouse *warehouse, const Contract *contract, const char *rows)
{
    Strings items = {0};
    for (size_t i = 0; i < contract->columns.count; i++) {
        const ContractColumn *column = &contract->columns.items[i];
        const char *name = written_name(sql, contract, column->name);
        strings_addf(sql.arena, &items, "cast(%s as %s) as %s", rows ? name : "null",
                     contract_translate(sql.arena, warehouse, column->type), name);
    }
    const char *list = strings_join(sql.arena, items, ", ");
    return rows ? arena_printf(sql.arena, "select %s from (%s\n) as bp_declared", list, rows)
                : arena_printf(sql.arena, "select %s where 1 = 0", list);
}

const char *contract_cast(Sql sql, const Warehouse *warehouse, const ModelConfig *config, const char *query)
{
    return contract_is_tried(warehouse, sql.dialect, config) ? declared_query(sql, warehouse, config->contract, query)
                                                             : query;
}

/* The part of a type that dbt sees through the adapter's driver. */
static const char *seen_type(const Writer *writer, const char *type)
{
    const Synonym *families = writer->table->warehouse->contract.type_families;
    const char *size = families ? strchr(type, '(') : NULL;
    if (size && strchr(size, ')')) {
        type = arena_printf(writer->arena, "%.*s%s", (int)(size - type), type, strchr(size, ')') + 1);
    }
    size_t length = strcspn(type, "[");
    const char *family = synonym_of(families, arena_strndup(writer->arena, type, length));
    return family ? arena_printf(writer->arena, "%s%s", family, type + length) : type;
}

/* Elsewhere only the names can be held against the query. A field of a struct stands for its column. */
static Columns declared_names(const Writer *writer)
{
    const Contract *contract = writer->config->contract;
    Columns columns = {0};
    for (size_t i = 0; i < contract->columns.count; i++) {
        const ContractColumn *column = &contract->columns.items[i];
        const char *name = arena_strndup(writer->arena, column->name, strcspn(column->name, column->quote ? "" : "."));
        name = text_replace(writer->arena, text_replace(writer->arena, name, "\"", ""), "`", "");
        if (!columns_find(columns, name)) {
            LIST_PUSH(writer->arena, &columns, (Column){.name = name});
        }
    }
    return columns;
}

static const Column *find_declared(Columns columns, const Column *wanted, bool exactly)
{
    const Column *found = columns_find(columns, wanted->name);
    return found && (!exactly || text_equal(found->name, wanted->name)) ? found : NULL;
}

static Strings list_breaches(const Writer *writer, Columns declared, Columns selected, bool exactly)
{
    Strings breaches = {0};
    for (size_t i = 0; i < declared.count; i++) {
        const Column *wanted = &declared.items[i];
        const Column *given = find_declared(selected, wanted, exactly);
        if (!given) {
            strings_addf(writer->arena, &breaches, "%s is not selected", wanted->name);
        } else if (exactly && !text_equal(seen_type(writer, wanted->type), seen_type(writer, given->type))) {
            strings_addf(writer->arena, &breaches, "%s is %s and should be %s", wanted->name, given->type,
                         wanted->type);
        }
    }
    for (size_t i = 0; i < selected.count; i++) {
        if (!find_declared(declared, &selected.items[i], exactly)) {
            strings_addf(writer->arena, &breaches, "%s is not declared", selected.items[i].name);
        }
    }
    return breaches;
}

bool contract_check_columns(const Writer *writer, Columns selected, Error *err)
{
    if (!writer->config->contract || scratch_is_listing(writer->table->scratch)) {
        return true;
    }
    bool exactly = writer_has_contract(writer);
    Columns declared = declared_names(writer);
    const char *query =
        exactly ? declared_query(writer->sql, writer->table->warehouse, writer->config->contract, NULL) : NULL;
    if (query && !writer_describe(writer, query, arena_printf(writer->arena, "(%s)", query), &declared, err)) {
        err->position = 0;
        return error_wrap(err, "in its contract");
    }
    Strings breaches = list_breaches(writer, declared, selected, exactly);
    if (!breaches.count) {
        return true;
    }
    error_set(err, ERROR_SQL, "the query does not keep its contract: %s", strings_join(writer->arena, breaches, "; "));
    return error_hint(err, "dbt fails here too. Make the columns in the model's YAML and in its SQL agree.");
}

bool contract_create(Writer *writer, const char *query, Error *err)
{
    ModelTable *table = writer->table;
    Columns columns;
    const char *rows = NULL;
    if (!writer_describe(writer, query, arena_printf(writer->arena, "(%s\n)", query), &writer->written, err)) {
        err->position -= err->position > 0;
        return false;
    }
    const char *empty = declared_query(writer->sql, table->warehouse, writer->config->contract, NULL);
    if (!contract_check_columns(writer, writer->written, err) || !table_create(table, writer->config, empty, err) ||
        !writer_describe(writer, empty, writer->target, &columns, err)) {
        return false;
    }
    table_set_columns(table, columns);
    const char *names = writer_names(writer, NULL, writer->written);
    return writer_check_conversions(writer, err) && db_only_reading(table->db, writer->arena, query, &rows, err) &&
           writer_execute(writer, err, "insert into %s (%s) select %s from %s as bp_rows", writer->target, names, names,
                          rows);
}

Strings contract_constraints(Sql sql, const Contract *contract, const char *table)
{
    Strings statements = {0};
    Strings indexes = {0}; /* last, since DuckDB alters no table that has one */
    for (size_t i = 0; i < contract->constraints.count; i++) {
        const Constraint *constraint = &contract->constraints.items[i];
        bool is_key = text_equal(constraint->type, "primary_key");
        Strings names = {0};
        for (size_t k = 0; k < constraint->columns.count; k++) {
            LIST_PUSH(sql.arena, &names, written_name(sql, contract, constraint->columns.items[k]));
            if (is_key || text_equal(constraint->type, "not_null")) {
                strings_addf(sql.arena, &statements, "alter table %s alter column %s set not null", table,
                             names.items[k]);
            }
        }
        if (names.count && (is_key || text_equal(constraint->type, "unique"))) {
            strings_addf(sql.arena, &indexes, "create unique index contract_key_%s on %s (%s)",
                         text_random(sql.arena, 12), table, strings_join(sql.arena, names, ", "));
        }
    }
    for (size_t i = 0; i < indexes.count; i++) {
        LIST_PUSH(sql.arena, &statements, indexes.items[i]);
    }
    return statements;
}

/* A check is the user's SQL, which may call anything, so it runs in a query that cannot write. */
bool contract_check_rows(const Writer *writer, Error *err)
{
    const ModelTable *table = writer->table;
    if (!writer_has_contract(writer) || table->is_reference || scratch_is_listing(table->scratch)) {
        return true;
    }
    const Contract *contract = writer->config->contract;
    for (size_t i = 0; i < contract->constraints.count; i++) {
        const Constraint *constraint = &contract->constraints.items[i];
        if (!text_equal(constraint->type, "check") || !constraint->expression) {
            continue;
        }
        Rows rows;
        const char *query =
            arena_printf(writer->arena, "select count(*) from %s as %s where not (%s\n)", writer->target,
                         writer->write->this_alias ? writer->write->this_alias : "bp_rows", constraint->expression);
        if (!db_query_read_only(table->db, writer->arena, query, &rows, err)) {
            err->position = 0;
            return error_wrap(err, "in its contract");
        }
        if (rows_integer(&rows, 0, 0)) {
            error_set(err, ERROR_SQL, "the contract's check `%s` fails for %s", constraint->expression,
                      text_count(writer->arena, rows_integer(&rows, 0, 0), "row"));
            return error_hint(err, "dbt fails here too. Fix the rows, or the constraint.");
        }
    }
    return true;
}

const char *contract_gap(Arena *arena, const Warehouse *warehouse, const Dialect *engine, const ModelConfig *config)
{
    if (!config->contract) {
        return json_is_true(json_object_get(model_setting(config, "contract"), "enforced"))
                   ? "the contract was not tested: columns have the query's types, and no constraints"
                   : NULL;
    }
    if (!contract_is_tried(warehouse, engine, config)) {
        return "only the contract's column names were tested: columns have the query's types, and no constraints";
    }
    Strings kinds = {0};
    for (size_t i = 0; i < config->contract->constraints.count; i++) {
        const char *type = config->contract->constraints.items[i].type;
        if ((text_equal(type, "foreign_key") || text_equal(type, "custom")) && !strings_contain(kinds, type)) {
            LIST_PUSH(arena, &kinds, type);
        }
    }
    return kinds.count ? arena_printf(arena, "the contract's %s constraints were not tested",
                                      strings_join(arena, kinds, " and "))
                       : NULL;
}
