#include "adapters/hidden_columns.h"

#include "adapters/driver.h"
#include "adapters/partition_filters.h"
#include "sql/hidden.h"

struct KnownColumn {
    const char *probe;
    bool exists;
    struct KnownColumn *next;
};

static bool ask(Db *db, Arena *arena, const char *probe, bool *out, Error *err)
{
    for (const struct KnownColumn *known = db->known_columns; known; known = known->next) {
        if (text_equal(known->probe, probe)) {
            *out = known->exists;
            return true;
        }
    }
    /* A filter is demanded only of a query whose names are right. */
    *out = db_run_as_written(db, probe, &(Result){.arena = arena}, err) || partition_filter_is_demanded(db, err);
    if (!*out && err->kind != ERROR_SQL) {
        return false;
    }
    struct KnownColumn *known = ARENA_NEW(&db->memory, struct KnownColumn);
    *known = (struct KnownColumn){arena_strdup(&db->memory, probe), *out, db->known_columns};
    db->known_columns = known;
    return true;
}

bool db_can_name(Db *db, const char *table, const char *column, bool *out, Error *err)
{
    Arena arena = {0};
    const char *probe = arena_printf(&arena, "select %s as bp_named from %s as described where false limit 0",
                                     sql_name(db_sql(db, &arena), column), table);
    Error failure = {0};
    bool ok = ask(db, &arena, probe, out, &failure);
    if (!ok) {
        *err = failure;
    }
    arena_release(&arena);
    return ok;
}

bool db_add_hidden(Db *db, Arena *arena, const char *table, const char *sql, Columns *columns, Strings *hidden,
                   Error *err)
{
    Strings names = sql && *table != '(' ? hidden_names_in(arena, &db->dialect->lexicon, sql) : (Strings){0};
    for (size_t i = 0; i < names.count; i++) {
        bool exists = false;
        Columns typed = {0};
        /* BigQuery allows no result a column of such a name. */
        const char *query = arena_printf(arena, "(select %s as bp_time from %s as t)",
                                         sql_name(db_sql(db, arena), names.items[i]), table);
        if ((!columns_find(*columns, names.items[i]) && !db_can_name(db, table, names.items[i], &exists, err)) ||
            (exists && !db_columns(db, arena, query, &typed, err))) {
            return false;
        }
        if (typed.count) {
            LIST_PUSH(arena, columns, (Column){names.items[i], typed.items[0].type, typed.items[0].kind});
            LIST_PUSH(arena, hidden, names.items[i]);
        }
    }
    return true;
}

bool db_columns_for(Db *db, Arena *arena, const char **from, const char *sql, Columns *out, Error *err)
{
    Strings hidden = {0};
    if (!db_columns(db, arena, *from, out, err) || !db_add_hidden(db, arena, *from, sql, out, &hidden, err)) {
        return false;
    }
    *from = hidden.count ? sql_showing(db_sql(db, arena), *from, hidden, NULL) : *from;
    return true;
}

const char *sql_showing(Sql sql, const char *table, Strings hidden, const char *condition)
{
    Text text = {.arena = sql.arena};
    text_add(&text, "(select *");
    for (size_t i = 0; i < hidden.count; i++) {
        const char *name = sql_name(sql, hidden.items[i]);
        text_addf(&text, ", %s as %s", name, name);
    }
    text_addf(&text, " from %s as bp_stored%s%s)", table, condition ? " where " : "", condition ? condition : "");
    return text_string(&text);
}
