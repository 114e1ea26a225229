#include "adapters/partition_filters.h"

#include "adapters/driver.h"
#include "adapters/hidden_columns.h"
#include "sql/redirect.h"

#include <string.h>

struct Demand {
    const char *table; /* as SQL */
    const char *column;
    struct Demand *next;
};

/* A walk over the tables that a statement reads. */
typedef struct {
    Db *db;
    bool passed_target;
    Relations tables;
} Reads;

bool db_may_demand_filters(const Db *db)
{
    return db->dialect->spelling->time.filter_demand != NULL;
}

bool db_demanded_column(Db *db, Arena *arena, const Relation *table, const char **out, Error *err)
{
    Sql sql = db_sql(db, arena);
    Result result = {.arena = arena};
    const char *query = spell(arena, db->dialect->spelling->catalog.demanded_column,
                              sql_relation(sql, &(Relation){.database = table->database, .schema = table->schema}),
                              sql_string(sql, table->identifier.text));
    bool ok = db_run_as_written(db, query, &result, err);
    Rows rows = result_rows(result);
    *out = ok ? rows_text(&rows, 0, 0) : NULL;
    return ok || err->kind == ERROR_SQL;
}

bool partition_filter_is_demanded(const Db *db, const Error *err)
{
    const char *phrase = db->dialect->spelling->time.filter_demand;
    return phrase && err->kind == ERROR_SQL && strstr(err->message, phrase);
}

static const char *conditions_on(const Db *db, Sql sql, const char *table, const char *only_column)
{
    Columns columns = {0};
    for (const struct Demand *demand = db->demands; demand; demand = demand->next) {
        if (text_equal(demand->table, table) && (!only_column || text_equal(demand->column, only_column))) {
            LIST_PUSH(sql.arena, &columns, (Column){demand->column, "", KIND_OTHER});
        }
    }
    return sql_any_value_of(sql, columns);
}

static bool filter_table(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err)
{
    Reads *reads = context;
    Sql sql = db_sql(reads->db, arena);
    if (use->is_table && !reads->passed_target) {
        reads->passed_target = true;
        return true;
    }
    if (use->is_table) {
        LIST_PUSH(arena, &reads->tables, use->relation);
    }
    const char *table = sql_relation(sql, &use->relation);
    const char *condition = conditions_on(reads->db, sql, table, NULL);
    Strings hidden = {0};
    for (size_t i = 0; condition && i < use->hidden.count; i++) {
        bool exists = false;
        if (!db_can_name(reads->db, table, use->hidden.items[i].name, &exists, err)) {
            return false;
        }
        if (exists) {
            LIST_PUSH(arena, &hidden, use->hidden.items[i].name);
            LIST_PUSH(arena, &out->shown, sql_name(sql, use->hidden.items[i].name));
        }
    }
    out->sql = condition ? sql_showing(sql, table, hidden, condition) : NULL;
    out->alias = sql_relation(sql, &(Relation){.identifier = use->relation.identifier});
    return true;
}

static bool add_filters(Db *db, Arena *arena, const char *statement, const char **out, Relations *tables, Error *err)
{
    Tokens tokens = sql_code_tokens(arena, &db->dialect->lexicon, statement);
    Reads reads = {.db = db, .passed_target = token_in(token_at(tokens, 0), "select with (")};
    bool ok = sql_redirect(arena, &db->dialect->lexicon, statement, filter_table, &reads, out, err);
    *tables = reads.tables;
    return ok;
}

/* The refusal has the table in quotes, and then the columns of which any one will do. Google's reference shows it
 * without them. *column is NULL where none is known. */
static bool read_refusal(Db *db, Arena *arena, const Error *refusal, Relation *table, const char **column, Error *err)
{
    const TimeSpelling *time = &db->dialect->spelling->time;
    const char *start = strstr(refusal->message, time->filter_demand);
    const char *end = strstr(start, time->filter_demand_end);
    Strings parts = strings_split(arena, end ? arena_strndup(arena, start, (size_t)(end - start)) : start, '\'');
    bool has_table = parts.count > 1 &&
                     relation_parse(arena, &db->dialect->lexicon, sql_name(db_sql(db, arena), parts.items[1]), table);
    *column = parts.count > 3 ? parts.items[parts.count - 1] : NULL;
    return *column || !has_table || db_demanded_column(db, arena, table, column, err);
}

/* Where the statement does not name the table, it reads it through a view or a wildcard, which may have the column. */
static bool learn(Db *db, Arena *arena, const Error *refusal, Relations tables, bool *learned, Error *err)
{
    Sql sql = db_sql(db, arena);
    Relation refusing = {0};
    const char *column = NULL;
    *learned = false;
    if (!read_refusal(db, arena, refusal, &refusing, &column, err)) {
        return false;
    }
    for (int by_name = 1; column && by_name >= 0 && !*learned; by_name--) {
        for (size_t i = 0; i < tables.count; i++) {
            const char *table = sql_relation(sql, &tables.items[i]);
            bool fits = by_name && relation_matches(&tables.items[i], &refusing);
            if (!by_name && !db_can_name(db, table, column, &fits, err)) {
                return false;
            }
            if (fits && !conditions_on(db, sql, table, column)) {
                struct Demand *demand = ARENA_NEW(&db->memory, struct Demand);
                *demand =
                    (struct Demand){arena_strdup(&db->memory, table), arena_strdup(&db->memory, column), db->demands};
                db->demands = demand;
                *learned = true;
            }
        }
    }
    return true;
}

static bool run_until_met(Db *db, Arena *arena, const char *statement, Result *result, Error *err)
{
    for (;;) {
        const char *filtered = statement;
        Relations tables = {0};
        bool learned = false;
        if (db->demands && !add_filters(db, arena, statement, &filtered, &tables, err)) {
            return false;
        }
        if (db_run_as_written(db, filtered, result, err)) {
            return true;
        }
        err->position = text_equal(filtered, statement) ? err->position : 0;
        Error refusal = *err;
        if (!partition_filter_is_demanded(db, &refusal) ||
            !add_filters(db, arena, statement, &filtered, &tables, err) ||
            !learn(db, arena, &refusal, tables, &learned, err)) {
            return false;
        }
        if (!learned) {
            *err = refusal;
            return error_hint(err, "batchproof cannot add that filter, as where a view hides the column. Let the view "
                                   "select the column, or filter on it there.");
        }
        *err = (Error){0};
    }
}

bool db_run_filtered(Db *db, const char *statement, Result *result, Error *err)
{
    Arena arena = {0};
    bool ok = run_until_met(db, &arena, statement, result, err);
    arena_release(&arena);
    return ok;
}
