#include "replay/hooks.h"

#include "base/json.h"
#include "sql/redirect.h"
#include "sql/statement.h"

#include <string.h>

/* Its opening words: enough to know it by, and without the literals that change from run to run. */
static const char *summary(Sql sql, const char *statement)
{
    enum {
        MOST_TOKENS = 14
    };
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement);
    size_t count = 1;
    while (count < tokens.count && count < MOST_TOKENS && tokens.items[count].kind != TOKEN_STRING &&
           tokens.items[count].kind != TOKEN_NUMBER) {
        count++;
    }
    Token last = tokens.items[count - 1];
    const char *opening = arena_strndup(sql.arena, statement, (size_t)(last.start - statement) + last.length);
    return arena_printf(sql.arena, "%s%s", sql_one_line(sql.arena, &sql.dialect->lexicon, opening),
                        count < tokens.count ? " ..." : "");
}

static bool defines_routine(Tokens tokens)
{
    size_t at = token_is(token_at(tokens, 1), "or") ? 3 : 1;
    return token_in(token_at(tokens, 0), "create alter") && token_in(token_at(tokens, at), "function macro");
}

/* Whether a statement that is not run may be meant to change the model's own rows, as in a DO block, or what
 * a query gives. */
static bool may_change_this(Sql sql, const Statement *statement, const char *folded_text, const char *folded_name)
{
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement->text);
    const Relation *target = &statement->target;
    if (defines_routine(tokens)) {
        return true;
    }
    if (target->identifier.text) {
        return statement->kind == STATEMENT_CHANGE && text_equal_folded(target->identifier.text, folded_name);
    }
    return !token_in(token_at(tokens, 0), "grant revoke comment create alter drop") && strstr(folded_text, folded_name);
}

static bool skip(Moment *moment, const Statement *statement)
{
    Sql sql = db_sql(moment->session->db, moment->arena);
    const char *name = text_lower(sql.arena, moment->model->named.identifier.text);
    const char *shown = moment_as_shown(moment, statement->text);
    const char *text = text_lower(sql.arena, sql_one_line(sql.arena, &sql.dialect->lexicon, shown));
    session_note(moment->session, &moment->log->skipped_writes, summary(sql, shown));
    if (may_change_this(sql, statement, text, name)) {
        session_note(moment->session, &moment->log->skipped_on_this, text_replace(sql.arena, text, name, "this"));
    }
    return true;
}

/* Judged on the SQL that would run, so that a name which the redirect missed is never written to. */
static bool writes_scratch_copy(const Moment *moment, Sql sql, const char *prepared)
{
    Statements statements = sql_statements(sql.arena, &sql.dialect->lexicon, prepared);
    return statements.count == 1 && statements.items[0].target.identifier.text &&
           text_equal(sql_relation(sql, &statements.items[0].target), moment->this_sql);
}

static bool opens_with(Sql sql, const Statement *statement, const char *words)
{
    return token_in(token_at(sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement->text), 0), words);
}

/* A write to the scratch can still reach further through a function, and is then undone. */
static bool run_write(Moment *moment, const Statement *statement, const char *prepared, bool *skipped, Error *err)
{
    *skipped = false;
    moment->log->has_written = true;
    return scratch_execute(moment->replay->scratch, moment->session->db, prepared, skipped, err) &&
           (!*skipped || skip(moment, statement));
}

static bool create_temporary(Moment *moment, const Statement *statement, const char *prepared, bool known, Error *err)
{
    bool skipped = false;
    if (!run_write(moment, statement, prepared, &skipped, err)) {
        return false;
    }
    bool is_relation = text_equal(statement->object, "table") || text_equal(statement->object, "view");
    if (!skipped && !is_relation) {
        session_add_routine(moment->session, statement->object, statement->target.identifier);
    } else if (!skipped && !known) {
        session_add_temporary(moment->session, statement->object, statement->target.identifier);
    }
    return true;
}

static bool asks_catalog(Sql sql, const Statement *statement)
{
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement->text);
    bool asks = token_in(token_at(tokens, 0), "describe desc show");
    for (size_t i = 0; !asks && i < tokens.count; i++) {
        asks = token_in(tokens.items[i], "information_schema pg_catalog pg_attribute");
    }
    return asks;
}

static bool run_read(Moment *moment, Arena *arena, const Statement *statement, Rows *out, Error *err)
{
    Moment empty = moment_without_rows(moment);
    const char *prepared = NULL;
    if (!moment_prepare(scratch_is_listing(moment->replay->scratch) ? &empty : moment, statement->text, &prepared,
                        err)) {
        return false;
    }
    session_watch(moment->session, prepared, moment->in_hook);
    moment->log->asked_catalog |= asks_catalog(db_sql(moment->session->db, moment->arena), statement);
    return db_query_read_only(moment->session->db, arena, prepared, out, err) ||
           (text_equal(err->sqlstate, SQLSTATE_READ_ONLY) && skip(moment, statement));
}

static bool run_statement(Moment *moment, Arena *arena, const Statement *statement, Rows *out, Error *err)
{
    Session *session = moment->session;
    Sql sql = db_sql(session->db, moment->arena);
    const char *prepared = NULL;
    bool only_reads = scratch_only_reads(moment->replay->scratch);
    if (statement->kind == STATEMENT_TRANSACTION) {
        return only_reads || !opens_with(sql, statement, "commit end") || db_commit(session->db, err);
    }
    if (statement->kind == STATEMENT_OTHER ||
        (only_reads && statement->kind != STATEMENT_READ && statement->kind != STATEMENT_SETTING)) {
        return skip(moment, statement);
    }
    if (statement->kind == STATEMENT_READ) {
        return run_read(moment, arena, statement, out, err);
    }
    if (!moment_prepare(moment, statement->text, &prepared, err)) {
        return false;
    }
    Temporary *temporary = session_find_temporary(session, &statement->target);
    bool skipped = false;
    switch (statement->kind) {
    case STATEMENT_SETTING:
        /* After `use`, a temporary object stays in the old schema, and its bare name may find a user's table. */
        return session->temporaries.count && opens_with(sql, statement, "use") ? skip(moment, statement)
                                                                               : session_set(session, prepared, err);
    case STATEMENT_TEMPORARY:
        return create_temporary(moment, statement, prepared, temporary != NULL, err);
    case STATEMENT_DROP:
        return temporary ? session_drop_temporary(session, temporary, err) : skip(moment, statement);
    case STATEMENT_UPKEEP: /* changes no row, and an index's name would clash between the scratch copies */
        return temporary || writes_scratch_copy(moment, sql, prepared) || skip(moment, statement);
    default:
        return temporary || writes_scratch_copy(moment, sql, prepared)
                   ? run_write(moment, statement, prepared, &skipped, err)
                   : skip(moment, statement);
    }
}

bool hooks_run_script(Moment *moment, Arena *arena, const char *script, Rows *out, Error *err)
{
    Statements statements = sql_statements(moment->arena, &db_dialect(moment->session->db)->lexicon, script);
    *out = (Rows){0};
    for (size_t i = 0; i < statements.count; i++) {
        *out = (Rows){0};
        if (!db_rely_on_session(moment->session->db, err) ||
            !run_statement(moment, arena, &statements.items[i], out, err)) {
            err->position = 0;
            return false;
        }
    }
    return true;
}

Statements hooks_changing_table(Sql sql, const Vertex *model, const char *script)
{
    const char *name = text_lower(sql.arena, model->named.identifier.text);
    Statements all = sql_statements(sql.arena, &sql.dialect->lexicon, script);
    Statements changing = {0};
    for (size_t i = 0; i < all.count; i++) {
        const Statement *statement = &all.items[i];
        bool writes = statement->kind == STATEMENT_OTHER || statement->kind == STATEMENT_CHANGE;
        if (writes && !opens_with(sql, statement, "create alter") &&
            may_change_this(sql, statement, text_lower(sql.arena, statement->text), name)) {
            LIST_PUSH(sql.arena, &changing, *statement);
        }
    }
    return changing;
}

static void survey_hook(Moment *moment, const char *jinja)
{
    const Vertex *view = moment->model;
    RenderRequest request = {.project = view->home->project,
                             .node = view->node,
                             .warehouse = moment->replay->request->warehouse,
                             .now = moment->now};
    Rendered rendered;
    Error unrenderable;
    const char *script = render_hook(moment->arena, &request, jinja, &rendered, &unrenderable) ? rendered.sql : jinja;
    Statements statements = sql_statements(moment->arena, &db_dialect(moment->session->db)->lexicon, script);
    for (size_t i = 0; i < statements.count; i++) {
        StatementKind kind = statements.items[i].kind;
        if (kind == STATEMENT_OTHER || kind == STATEMENT_CHANGE || kind == STATEMENT_DROP) {
            skip(moment, &statements.items[i]);
        }
    }
}

ModelLog hooks_survey(Replay *replay, const Vertex *view, Instant now)
{
    ModelLog log = {0};
    Moment moment = moment_of_present(replay, view, &log);
    moment.now = now;
    for (HookPlace place = HOOKS_BEFORE_BEGIN; place <= HOOKS_AFTER_COMMIT; place++) {
        Strings hooks = hooks_at(replay->arena, &view->config, place);
        for (size_t i = 0; i < hooks.count; i++) {
            survey_hook(&moment, hooks.items[i]);
        }
    }
    return log;
}

Strings hooks_at(Arena *arena, const ModelConfig *config, HookPlace place)
{
    const json_t *all = json_object_get(config->all, place <= HOOKS_BEFORE_MODEL ? "pre-hook" : "post-hook");
    bool inside = place == HOOKS_BEFORE_MODEL || place == HOOKS_AFTER_MODEL;
    Strings hooks = {0};
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *hook = json_array_get(all, i);
        if (json_text(hook, "sql") && inside != json_is_false(json_object_get(hook, "transaction"))) {
            LIST_PUSH(arena, &hooks, json_text(hook, "sql"));
        }
    }
    return hooks;
}
