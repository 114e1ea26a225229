#include "checks/arguments.h"

bool argument_column(Arena *arena, Columns columns, const char *flag, const char *name, const char *table, Column *out,
                     Error *err)
{
    const Column *found = columns_find(columns, name);
    if (found) {
        *out = *found;
        return true;
    }
    Strings names = columns_names(arena, columns);
    const char *nearest = strings_nearest(names, name);
    error_set(err, ERROR_INPUT, "%s %s: %s has no such column", flag, name, table);
    if (nearest) {
        return error_hint(err, "Did you mean %s?", nearest);
    }
    return error_hint(err, "Its columns are %s.", strings_join(arena, names, ", "));
}

bool argument_time_column(Arena *arena, Columns columns, const char *flag, const char *name, const char *table,
                          Column *out, Error *err)
{
    if (!argument_column(arena, columns, flag, name, table, out, err)) {
        return false;
    }
    if (out->kind == KIND_BOOLEAN || out->kind == KIND_BINARY || out->kind == KIND_JSON || out->kind == KIND_OTHER) {
        error_set(err, ERROR_INPUT, "%s %s: in %s it is of type %s, which is not a date or a timestamp", flag, name,
                  table, out->type);
        return error_hint(err, "Name another column, or cast this one in the model or in a view.");
    }
    return true;
}

bool argument_condition(Sql sql, const char *condition, Error *err)
{
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, arena_printf(sql.arena, "(%s\n)", condition));
    bool whole = tokens.count > 2 && token_closing(tokens, 0) == tokens.count - 1;
    for (size_t i = 0; i < tokens.count; i++) {
        whole = whole && !token_is(tokens.items[i], ";");
    }
    if (!whole) {
        error_set(err, ERROR_INPUT, "--where is not a single, complete condition: %s", condition);
        return error_hint(err, "Check its parentheses and quotes, and leave out any semicolon.");
    }
    return true;
}

bool argument_unreadable_times(Arena *arena, int64_t count, const char *column, const char *table, Error *err)
{
    error_set(err, ERROR_INPUT, "%s has %s whose %s cannot be read as a time", table, text_count(arena, count, "row"),
              column);
    return error_hint(err, "Times must start with the year, as in 2025-03-01 06:00:00, or be epoch seconds: 03/01/2025 "
                           "could be January or March. Convert them, or leave them out with --where.");
}
