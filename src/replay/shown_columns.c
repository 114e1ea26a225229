#include "replay/shown_columns.h"

#include "adapters/hash.h"
#include "adapters/hidden_columns.h"

static bool is_ordinary_in_an_input(const Vertex *reader, const char *name)
{
    for (size_t i = 0; i < reader->reads.count; i++) {
        if (columns_find(source_ordinary_columns(&reader->reads.items[i].vertex->source), name)) {
            return true;
        }
    }
    return false;
}

bool shown_columns_wanted(Sql sql, Db *db, const Vertex *reader, const Source *source, HiddenNames named, Strings *out,
                          Error *err)
{
    *out = (Strings){0};
    for (size_t i = 0; source->stored && i < named.count; i++) {
        HiddenName hidden = named.items[i];
        bool exists = false;
        if (columns_find(source_ordinary_columns(source), hidden.name) ||
            (hidden.may_be_another && is_ordinary_in_an_input(reader, hidden.name))) {
            continue;
        }
        if (!db_can_name(db, source->stored, hidden.name, &exists, err)) {
            return false;
        }
        if (exists) {
            LIST_PUSH(sql.arena, out, hidden.name);
        }
    }
    return true;
}

bool shown_columns_add(Sql sql, Source *source, Strings wanted)
{
    Strings before = source->revealed;
    source->columns = columns_copy(sql.arena, source->columns);
    source->revealed = (Strings){0};
    for (size_t i = 0; i < before.count; i++) {
        LIST_PUSH(sql.arena, &source->revealed, before.items[i]);
    }
    for (size_t i = 0; i < wanted.count; i++) {
        if (!strings_contain(before, wanted.items[i])) {
            LIST_PUSH(sql.arena, &source->revealed, wanted.items[i]);
            LIST_PUSH(sql.arena, &source->columns, (Column){wanted.items[i], "", KIND_OTHER});
        }
    }
    if (source->revealed.count > before.count) {
        source->table = sql_showing(sql, source->stored, source->revealed, NULL);
    }
    return source->revealed.count > before.count;
}

void shown_columns_keep(Sql sql, const Source *source, Strings wanted, Replacement *replacement)
{
    Columns ordinary = source_ordinary_columns(source);
    for (size_t i = 0; i < ordinary.count; i++) {
        LIST_PUSH(sql.arena, &replacement->columns, sql_name(sql, ordinary.items[i].name));
    }
    for (size_t i = 0; i < wanted.count; i++) {
        LIST_PUSH(sql.arena, &replacement->shown, sql_name(sql, wanted.items[i]));
    }
    if (wanted.count < source->revealed.count) {
        replacement->sql =
            arena_printf(sql.arena, "(select %s%s%s from %s as bp_revealed)", sql_column_list(sql, ordinary),
                         wanted.count ? ", " : "", strings_join(sql.arena, replacement->shown, ", "), replacement->sql);
    }
}

const char *shown_columns_read_as_null(Db *db, HiddenNames named, Columns columns)
{
    for (size_t i = 0; db_dialect(db)->lenient_columns && columns.count && i < named.count; i++) {
        const char *name = named.items[i].name;
        bool taken = false;
        Error unanswered;
        if (!named.items[i].may_be_another && !columns_find(columns, name) &&
            (!db_can_name(db, "(select 1 as a)", name, &taken, &unanswered) || taken)) {
            return name;
        }
    }
    return NULL;
}

bool shown_columns_refuse_copy(const Vertex *vertex, const char *name, Error *err)
{
    error_set(err, ERROR_INPUT, "a copy of %s has to be read here, which lacks its hidden column %s", vertex->label,
              name);
    return error_hint(err, "Keep that value in an ordinary column, and let the model read that one.");
}

bool shown_columns_hint_filtered(const char *name, Error *err)
{
    err->hint[0] = '\0'; /* the engine's would be the nearest name */
    return error_hint(
        err,
        "In a batch, dbt reads an input with an event_time as (select * from ... where ...), and * leaves "
        "%s out. Give that column an alias in a view, or read the input with .render() and filter it by "
        "model.batch.",
        name);
}

bool shown_columns_explain(Sql sql, const char *rendered, const char *filtered_schema, Error *err)
{
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, rendered);
    HiddenUses uses = hidden_uses(sql.arena, &sql.dialect->lexicon, tokens);
    Strings blamed =
        hidden_names_in(sql.arena, &sql.dialect->lexicon, text_replace(sql.arena, err->message, "\"", " "));
    const char *unfiltered = NULL;
    for (size_t i = 0; i < uses.count; i++) {
        for (size_t k = 0; k < uses.items[i].names.count; k++) {
            const char *name = uses.items[i].names.items[k].name;
            if (strings_contain(blamed, name) && token_is(tokens.items[uses.items[i].at], filtered_schema)) {
                return !shown_columns_hint_filtered(name, err);
            }
            unfiltered = strings_contain(blamed, name) ? name : unfiltered;
        }
    }
    return unfiltered &&
           !error_hint(err,
                       "%s is a hidden column that only some tables have. If a table that the replay "
                       "builds should have it, build both versions with dbt and use `batchproof compare`.",
                       unfiltered);
}
