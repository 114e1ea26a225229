/* What a model's hooks mean for reading its table: their settings apply, and their writes are only understood. */
#include "replay/hooks.h"
#include "checks/verify/subject.h"
#include "sql/redirect.h"

/* delete from TABLE [[as] ALIAS] where CONDITION */
static bool read_purge(Sql sql, const Statement *statement, const char *own_alias, Purge *out)
{
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement->text);
    Relation table;
    size_t at = relation_read(sql.arena, tokens, 2, &table);
    at += token_is(token_at(tokens, at), "as");
    Token alias = token_at(tokens, at);
    bool has_alias = !token_is(alias, "where");
    at += has_alias;
    if (!token_is(token_at(tokens, 0), "delete") || !token_is(token_at(tokens, 1), "from") ||
        !token_is(token_at(tokens, at), "where") || at + 1 >= tokens.count) {
        return false;
    }
    *out = (Purge){has_alias ? arena_strndup(sql.arena, alias.start, alias.length) : own_alias,
                   tokens.items[at + 1].start};
    return true;
}

/* dbt runs the pre-hooks of a microbatch model before one of its batches only, so theirs are not followed. */
static bool note_change(Subject *subject, Moment *moment, bool before, const Statement *statement, Error *err)
{
    Sql sql = subject->production->sql;
    const char *alias = sql_relation(sql, &(Relation){.identifier = subject->vertex->named.identifier});
    Purge purge;
    if ((before && subject->config.microbatch) || !read_purge(sql, statement, alias, &purge)) {
        subject->hook_clears |= before;
        subject->unknown_hook =
            before ? subject->unknown_hook : sql_one_line(sql.arena, &sql.dialect->lexicon, statement->text);
        return true;
    }
    bool ok = moment_prepare(moment, purge.condition, &purge.condition, err);
    Purges *purges = before ? &subject->clears : &subject->purges;
    LIST_PUSH(sql.arena, purges, purge);
    return ok;
}

static bool apply_hook(Subject *subject, Moment *moment, HookPlace place, const char *jinja, Error *err)
{
    const char *script = NULL;
    Rows ignored;
    bool before = place <= HOOKS_BEFORE_MODEL;
    moment->now = before ? subject->next_run : subject->production->request->now;
    if (!moment_fragment(moment, jinja, &script, err)) {
        return false;
    }
    Statements changes = hooks_changing_table(subject->production->sql, subject->vertex, script);
    for (size_t i = 0; i < changes.count; i++) {
        if (!note_change(subject, moment, before, &changes.items[i], err)) {
            return false;
        }
    }
    return !before || hooks_run_script(moment, moment->arena, script, &ignored, err);
}

/* A header that the template sets, and not its config, shows only when the model is rendered. */
static bool apply_header(const Subject *subject, Moment *moment, Error *err)
{
    ReadRequest request = read_request(subject->vertex->home->reader, subject->vertex->node);
    Reading *reading = NULL;
    Rows ignored;
    Error unreadable;
    const char *header = reading_outline(moment->arena, &request, true, &reading, &unreadable)
                             ? reading->rendered.sql_header
                             : subject->config.sql_header;
    return !header || hooks_run_script(moment, moment->arena, header, &ignored, err) ||
           error_wrap(err, "in its sql_header");
}

static bool apply_hooks(Subject *subject, Moment *moment, Error *err)
{
    subject->clears.count = subject->purges.count = 0;
    moment->in_hook = true;
    for (HookPlace place = HOOKS_BEFORE_BEGIN; place <= HOOKS_AFTER_COMMIT; place++) {
        Strings hooks = hooks_at(moment->arena, &subject->config, place);
        for (size_t i = 0; i < hooks.count; i++) {
            if (!apply_hook(subject, moment, place, hooks.items[i], err)) {
                return error_wrap(err, "in its %s", place <= HOOKS_BEFORE_MODEL ? "pre-hook" : "post-hook");
            }
        }
    }
    return apply_header(subject, moment, err);
}

bool subject_read(Subject *subject, bool surveys, bool (*body)(void *context, Db *second, Error *err), void *context,
                  Error *err)
{
    Moment moment = production_moment(subject->production, subject->vertex, &REAL_PARENTS);
    Window batch = {period_shift(subject->period, moment.now, 0), period_shift(subject->period, moment.now, 1)};
    moment.batch = subject->config.microbatch ? &batch : NULL;
    SteadyRead read = {.body = body, .context = context};
    LIST_PUSH(moment.arena, &read.tables, subject->table);
    for (size_t i = 0; i < subject->vertex->reads.count; i++) {
        const char *table = subject->vertex->reads.items[i].vertex->source.table;
        if (table) {
            LIST_PUSH(moment.arena, &read.tables, table);
        }
    }
    session_begin_step(moment.session);
    bool ok = apply_hooks(subject, &moment, err);
    read.wants_second = surveys && session_is_fresh(moment.session);
    ok = ok && db_read_steadily(moment.session->db, &read, err);
    Error later;
    return session_end_step(moment.session, ok ? err : &later) && ok;
}

const char *rows_purged(Arena *arena, const char *from, Purges purges)
{
    for (size_t i = 0; i < purges.count; i++) {
        from = arena_printf(arena, "(select * from %s as %s where case when %s\nthen 0 else 1 end = 1)", from,
                            purges.items[i].alias, purges.items[i].condition);
    }
    return from;
}
