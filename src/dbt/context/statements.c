/* run_query, statement and their stored results. */
#include "dbt/context/result.h"

static Value response_value(Arena *arena, size_t rows)
{
    Value response = value_dict(arena);
    dict_set(arena, response, "_message", value_string(arena_printf(arena, "SELECT %zu", rows)));
    dict_set(arena, response, "code", value_string("SELECT"));
    dict_set(arena, response, "rows_affected", value_int((int64_t)rows));
    return response;
}

bool statement_execute(Jinja *jinja, Value sql, bool fetch, Value *response, Value *table)
{
    Scope *scope = scope_in(jinja);
    Rows rows = {0};
    const char *text = NULL;
    if (!value_text(jinja, sql, &text)) {
        return false;
    }
    bool placeholders = false;
    if (scope->phase == PHASE_RUN) {
        const RenderHost *host = &scope->request->host;
        text = text_trim(scope->arena, text);
        LIST_PUSH(scope->arena, &scope->rendered->queries, text);
        if (host->query && !host->query(host->context, scope->arena, text, &rows, jinja_error(jinja))) {
            return false;
        }
        placeholders = fetch && !host->query;
        scope->rendered->has_placeholders |= placeholders;
    }
    *response = response_value(scope->arena, rows.count);
    *table = placeholders ? result_placeholders(scope, scope->rendered->queries.count - 1)
                          : result_table(scope, fetch ? &rows : &(Rows){0});
    return true;
}

static bool store(Jinja *jinja, Value name, Value response, Value table)
{
    Scope *scope = scope_in(jinja);
    Value result = value_dict(scope->arena);
    dict_set(scope->arena, result, "response", response);
    dict_set(scope->arena, result, "data", result_matrix(scope, table));
    dict_set(scope->arena, result, "table", table);
    return dict_put(jinja, scope->results, name, result);
}

static bool run_query(Jinja *jinja, const Call *call, Value *out)
{
    Value response;
    if (scope_in(jinja)->phase != PHASE_RUN) {
        *out = value_undefined("run_query() has no result while the project is parsed: use it inside {% if execute %}");
        return true;
    }
    return statement_execute(jinja, call->args[0], true, &response, out);
}

static bool run_statement(Jinja *jinja, const Call *call, Value *out)
{
    *out = value_string("");
    if (scope_in(jinja)->phase != PHASE_RUN) {
        return true;
    }
    Value language = call->args[3];
    if (language.kind == VALUE_STRING && !text_equal(language.string, "sql")) {
        return jinja_fail(jinja, "batchproof does not support statements in %s", language.string);
    }
    if (call->args[4].kind == VALUE_ABSENT) {
        return jinja_fail(jinja, "statement() needs its SQL: {%% call statement(...) %%} ... {%% endcall %%}");
    }
    Value sql;
    Value response;
    Value table;
    return value_call(jinja, call->args[4], NULL, &sql) &&
           statement_execute(jinja, sql, value_truth(call->args[1]), &response, &table) &&
           (!value_is_given(call->args[0]) || store(jinja, call->args[0], response, table));
}

static bool run_store_result(Jinja *jinja, const Call *call, Value *out)
{
    *out = value_string("");
    Value table = value_is_given(call->args[2]) ? call->args[2] : result_table(scope_in(jinja), &(Rows){0});
    return store(jinja, call->args[0], call->args[1], table);
}

static bool run_load_result(Jinja *jinja, const Call *call, Value *out)
{
    Value results = scope_in(jinja)->results;
    const char *name = NULL;
    Value found;
    if (!value_text(jinja, call->args[0], &name) || !dict_find(jinja, results, call->args[0], &found)) {
        return false;
    }
    if (found.kind == VALUE_NONE) {
        return jinja_fail(jinja, "the result of statement '%s' was loaded already, and dbt gives it only once", name);
    }
    if (found.kind == VALUE_ABSENT) {
        return true;
    }
    *out = found;
    return text_equal(name, "main") || dict_put(jinja, results, call->args[0], value_none());
}

const Native STATEMENT_FUNCTIONS[] = {
    {"run_query", "sql", run_query, 0},
    {"statement", "name? fetch_result? auto_begin? language? caller?", run_statement, 0},
    {"store_result", "name response agate_table?", run_store_result, 0},
    {"load_result", "name", run_load_result, 0},
    {0},
};
