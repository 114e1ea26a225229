/* Looks up tables and their columns. */
#include "adapters/driver.h"
#include "adapters/places.h"
#include "adapters/tables.h"

#include <string.h>

#define SELECT_ALL "select * from "

/* For a question about a query, which reads none of its rows. */
static bool ask(Db *db, Arena *arena, const char *question, Rows *out, Error *err)
{
    Result result = {.arena = arena};
    bool ok = db_run(db, question, &result, err);
    *out = result_rows(result);
    return ok;
}

static bool describe_by_query(Db *db, Arena *arena, const char *query, Columns *out, Error *err)
{
    Rows rows;
    if (!ask(db, arena, query, &rows, err)) {
        return false;
    }
    *out = (Columns){0};
    for (size_t i = 0; i < rows.count; i++) {
        const char *type = rows_text(&rows, i, 1) ? rows_text(&rows, i, 1) : "";
        LIST_PUSH(arena, out, (Column){rows_text(&rows, i, 0), type, dialect_kind(db->dialect, type)});
    }
    return true;
}

/* Asks the engine for the types that the driver has only guessed at. */
static bool sharpen_types(Db *db, Arena *arena, const char *query, Columns columns, Error *err)
{
    const CatalogSpelling *catalog = &db->dialect->spelling->catalog;
    Sql sql = db_sql(db, arena);
    Strings questions = {0};
    for (size_t i = 0; i < columns.count; i++) {
        LIST_PUSH(arena, &questions, spell(arena, catalog->type_of, sql_name(sql, columns.items[i].name)));
    }
    Rows types;
    if (!ask(db, arena, spell(arena, catalog->types, strings_join(arena, questions, ", "), query), &types, err)) {
        return err->kind == ERROR_SQL; /* as where two columns have one name */
    }
    for (size_t i = 0; i < columns.count && rows_text(&types, 0, i); i++) {
        columns.items[i].type = rows_text(&types, 0, i);
        columns.items[i].kind = dialect_kind(db->dialect, columns.items[i].type);
    }
    return true;
}

/* The place of an error within `from`, which `statement` holds after its "select * from ". */
static bool place_error(const char *statement, Error *err)
{
    size_t before = (size_t)(strstr(statement, SELECT_ALL) - statement) + strlen(SELECT_ALL);
    err->position = err->position > before ? err->position - before : 0;
    return false;
}

static bool describe_from(Db *db, Arena *arena, const char *from, Columns *out, Error *err)
{
    const CatalogSpelling *catalog = &db->dialect->spelling->catalog;
    const char *query = arena_printf(arena, SELECT_ALL "%s as described where false limit 0", from);
    if (!db_admit(db, query, false, err)) {
        return false;
    }
    if (catalog->describe) {
        const char *describe = spell(arena, catalog->describe, query);
        return describe_by_query(db, arena, describe, out, err) || place_error(describe, err);
    }
    Result result = {.arena = arena, .describes = true};
    const char *asked =
        db->host->needs_row_for_columns
            ? arena_printf(arena, "select typed.* from (select 1) as one left join (%s) as typed on true", query)
            : query;
    if (!db_run(db, asked, &result, err)) {
        return place_error(asked, err);
    }
    *out = result.columns;
    if (catalog->describe_last) {
        return describe_by_query(db, arena, catalog->describe_last, out, err);
    }
    if (!db->driver->blurs_types || !catalog->type_of) {
        return true;
    }
    Relation table;
    if (catalog->describe_table && relation_parse(arena, &db->dialect->lexicon, from, &table)) {
        const char *name = sql_string(db_sql(db, arena), from);
        return describe_by_query(db, arena, spell(arena, catalog->describe_table, name), out, err);
    }
    return sharpen_types(db, arena, query, *out, err);
}

typedef struct {
    Arena *arena;
    const char *from;
    Columns *out;
} Description;

/* Asking about the last query works only straight after it, in the same session. */
static bool describe_in_one_session(Db *db, void *context, Error *err)
{
    const Description *wanted = context;
    return describe_from(db, wanted->arena, wanted->from, wanted->out, err);
}

bool db_columns(Db *db, Arena *arena, const char *from, Columns *out, Error *err)
{
    return db_repeating(db, describe_in_one_session, &(Description){arena, from, out}, "select", err);
}

static NamePart exact(const char *text)
{
    return (NamePart){.text = text, .quoted = text != NULL};
}

static bool find_by_query(Db *db, Arena *arena, const char *query, Relation *found, Error *err)
{
    Rows rows;
    if (!db_query(db, arena, query, &rows, err)) {
        return false;
    }
    *found = (Relation){.schema = exact(rows_text(&rows, 0, 0)), .identifier = exact(rows_text(&rows, 0, 1))};
    return true;
}

static bool find_in_postgres(Db *db, Arena *arena, const Relation *relation, Relation *found, Error *err)
{
    Sql sql = db_sql(db, arena);
    NamePart database = relation->database;
    if (database.text && !text_equal(database.text, db->database) &&
        !text_equal(dialect_fold(sql, database), db->database)) {
        return true;
    }
    Relation local = {.schema = relation->schema, .identifier = relation->identifier};
    const char *query = spell(arena,
                              "select nspname, relname from pg_class c join pg_namespace n on n.oid = c.relnamespace "
                              "where c.oid = to_regclass($1) and relkind in ('r', 'p', 'v', 'm', 'f')",
                              sql_string(sql, sql_relation(sql, &local)));
    return find_by_query(db, arena, query, found, err);
}

static bool find_in_sqlite(Db *db, Arena *arena, const Relation *relation, Relation *found, Error *err)
{
    Sql sql = db_sql(db, arena);
    const char *search = relation->schema.text
                             ? "and (schema = $2 collate nocase or schema = 'main' and $2 <> 'temp' collate nocase and "
                               "not exists (select 1 from pragma_database_list where name = $2 collate nocase))"
                             : "order by schema <> 'temp', schema <> 'main'";
    const char *query = spell(
        arena,
        arena_printf(arena, "select schema, name from pragma_table_list where name = $1 collate nocase %s", search),
        sql_string(sql, relation->identifier.text),
        relation->schema.text ? sql_string(sql, relation->schema.text) : "");
    return find_by_query(db, arena, query, found, err);
}

static bool says_missing(const Db *db, Arena *arena, const Error *err)
{
    Strings phrases = strings_split(arena, db->dialect->spelling->catalog.missing, '|');
    bool missing = text_equal(err->sqlstate, "42S02");
    for (size_t i = 0; i < phrases.count; i++) {
        missing |= strcasestr(err->message, phrases.items[i]) != NULL;
    }
    return missing && err->kind == ERROR_SQL;
}

/* A warehouse's catalog is split by database or region and slow to read, so its own name lookup is asked. */
static bool find_by_reading(Db *db, Arena *arena, const Relation *relation, Relation *found, Error *err)
{
    Columns columns;
    if (!db_columns(db, arena, sql_relation(db_sql(db, arena), relation), &columns, err)) {
        return says_missing(db, arena, err);
    }
    *found = *relation;
    if (!found->schema.text) {
        found->database = exact(db->schema ? db->database : NULL);
        found->schema = exact(db->schema);
    }
    return true;
}

bool db_find(Db *db, Arena *arena, const Relation *relation, Relation *found, Error *err)
{
    Relation wanted = *relation;
    *found = (Relation){0};
    if (db->dialect == &POSTGRES_DIALECT) {
        return find_in_postgres(db, arena, &wanted, found, err);
    }
    if (db->dialect == &SQLITE_DIALECT) {
        return find_in_sqlite(db, arena, &wanted, found, err);
    }
    return find_by_reading(db, arena, &wanted, found, err);
}

static bool list_names(Db *db, Arena *arena, const char *query, size_t column, Strings *out, Error *err)
{
    Rows rows;
    if (!db_query(db, arena, query, &rows, err)) {
        return false;
    }
    *out = (Strings){0};
    for (size_t i = 0; i < rows.count; i++) {
        /* Databricks lists the session's temporary views too, without a schema before the name. */
        if (rows_text(&rows, i, 0) && *rows_text(&rows, i, 0)) {
            LIST_PUSH(arena, out, rows_text(&rows, i, column));
        }
    }
    strings_sort(*out);
    return true;
}

/* Fills in a pattern of CatalogSpelling that asks about a database or a schema. */
static const char *ask_about(Db *db, Arena *arena, const char *pattern, const Relation *place, const char *location,
                             const char *like)
{
    Sql sql = db_sql(db, arena);
    NamePart database = place->database.text ? place->database : exact(db->database);
    const char *const operands[SPELL_OPERANDS] = {
        db_catalog_prefix(db, arena, database.text || location ? database : exact(""), location),
        sql_string(sql, database.text ? dialect_fold(sql, database) : ""),
        sql_relation(sql, place),
        like ? like : sql_string(sql, place->schema.text ? dialect_fold(sql, place->schema) : ""),
    };
    return spell_with(arena, pattern, operands);
}

bool db_list_schemas(Db *db, Arena *arena, NamePart database, const char *location, const char *table_prefix,
                     Strings *out, Error *err)
{
    const CatalogSpelling *catalog = &db->dialect->spelling->catalog;
    Relation place = {.database = database};
    if (table_prefix && catalog->schemas_holding) {
        const char *like = sql_string(db_sql(db, arena), arena_printf(arena, "%s%%", table_prefix));
        return list_names(db, arena, ask_about(db, arena, catalog->schemas_holding, &place, location, like), 0, out,
                          err);
    }
    Strings all;
    if (!list_names(db, arena, ask_about(db, arena, catalog->schemas, &place, location, NULL), 0, &all, err)) {
        return false;
    }
    *out = (Strings){0};
    for (size_t i = 0; i < all.count; i++) {
        if (!table_prefix || text_starts_with(all.items[i], table_prefix)) {
            LIST_PUSH(arena, out, all.items[i]);
        }
    }
    return true;
}

bool db_has_schema(Db *db, Arena *arena, const Relation *schema, bool *out, Error *err)
{
    const char *probe = db->dialect->spelling->catalog.schema_probe;
    if (probe) {
        Rows rows;
        *out = db_query(db, arena, ask_about(db, arena, probe, schema, NULL, NULL), &rows, err);
        return *out || says_missing(db, arena, err);
    }
    Strings schemas;
    if (!db_list_schemas(db, arena, schema->database, NULL, NULL, &schemas, err)) {
        return false;
    }
    const char *name = dialect_fold(db_sql(db, arena), schema->schema);
    *out = (db->dialect->spelling->ignores_case ? strings_contain_folded : strings_contain)(schemas, name);
    return true;
}

bool db_list_tables(Db *db, Arena *arena, const Relation *schema, Strings *out, Error *err)
{
    const CatalogSpelling *catalog = &db->dialect->spelling->catalog;
    return list_names(db, arena, ask_about(db, arena, catalog->tables, schema, NULL, NULL), catalog->table_name_column,
                      out, err);
}

bool db_schemas_with(Db *db, Arena *arena, const char *table, Strings *out, Error *err)
{
    const char *pattern = db->dialect->spelling->catalog.schemas_with;
    pattern = pattern ? pattern
                      : "select table_schema from information_schema.tables where table_type = 'BASE TABLE' and "
                        "lower(table_name) = lower($4)";
    const char *location = NULL;
    *out = (Strings){0};
    if (!db_default_location(db, arena, &location, err)) {
        return false;
    }
    const char *query = ask_about(db, arena, pattern, &(Relation){0}, location, sql_string(db_sql(db, arena), table));
    return list_names(db, arena, query, 0, out, err) || err->kind == ERROR_SQL;
}
