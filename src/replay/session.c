#include "replay/session.h"

#include "base/cancel.h"

static void release_memory(void *session)
{
    arena_release(&((Session *)session)->memory);
}

bool session_open(Session *session, Arena *arena, Db *first, Scratch *scratch, Error *err)
{
    *session = (Session){.first = first, .scratch = scratch};
    arena_defer(arena, release_memory, session);
    if (scratch_only_reads(scratch)) {
        session->db = first;
        return true;
    }
    Db *own = scratch_is_listing(scratch) ? NULL : db_open_spare(&session->connection, first);
    session->db = own ? own : db_open_guest(&session->connection, first);
    return cancel_check(err);
}

void session_close(Session *session)
{
    arena_release(&session->step);
    arena_release(&session->connection);
    session->db = session->first;
}

static bool restore(Session *session, Strings statements, Error *err)
{
    bool ok = true;
    for (size_t i = statements.count; ok && i-- > 0;) {
        ok = scratch_run(session->scratch, session->db, statements.items[i], err);
    }
    return ok;
}

void session_begin_run(Session *session, Arena *arena)
{
    session->run = arena;
}

bool session_end_run(Session *session, Error *err)
{
    Strings statements = session->run_restores;
    session->run = NULL;
    session->run_restores = (Strings){0};
    return restore(session, statements, err);
}

void session_begin_step(Session *session)
{
    if (session->changed || session->spent) {
        db_renew_session(session->db);
    }
    session->changed = session->spent = false;
}

bool session_end_step(Session *session, Error *err)
{
    bool ok = db_commit(session->db, err);
    /* In another session, the name of a temporary table could find a real one. */
    bool drops = db_has_session(session->db) || scratch_is_listing(session->scratch);
    for (size_t i = session->temporaries.count; ok && drops && i-- > 0;) {
        ok = session_drop_temporary(session, &session->temporaries.items[i], err);
    }
    ok = ok && restore(session, session->restores, err);
    db_release_session(session->db);
    session->spent = session->spent || !ok;
    arena_release(&session->step);
    session->temporaries.items = NULL;
    session->temporaries.count = session->temporaries.capacity = 0;
    session->restores = (Strings){0};
    return ok;
}

bool session_is_fresh(const Session *session)
{
    return !session->changed && !session->temporaries.count;
}

/* An engine in this process has one connection, which holds the scratch, so its setting is put back by name. */
static bool remember_value(Session *session, Sql sql, Tokens tokens, Error *err)
{
    size_t at = 1 + token_in(token_at(tokens, 1), "local session global");
    if (!sql.dialect->restores_settings) {
        return true;
    }
    if (token_is(token_at(tokens, at), "variable")) {
        Token variable = token_at(tokens, at + 1);
        strings_addf(sql.arena, &session->restores, "reset variable %.*s", (int)variable.length, variable.start);
        return true;
    }
    const char *name = token_is(token_at(tokens, 0), "use")     ? "search_path"
                       : token_is(token_at(tokens, at), "time") ? "TimeZone"
                                                                : token_text(sql.arena, token_at(tokens, at));
    Rows value;
    if (!db_query(session->db, sql.arena, arena_printf(sql.arena, "select current_setting(%s)", sql_string(sql, name)),
                  &value, err)) {
        return false;
    }
    const char *old = rows_text(&value, 0, 0);
    bool lasts = session->run && token_is(token_at(tokens, 1), "global");
    Arena *arena = lasts ? session->run : sql.arena;
    Strings *restores = lasts ? &session->run_restores : &session->restores;
    LIST_PUSH(arena, restores,
              old && *old ? arena_printf(arena, "set %s = %s", sql_name(sql, name), sql_string(sql, old))
                          : arena_printf(arena, "reset %s", sql_name(sql, name)));
    return true;
}

bool session_set(Session *session, const char *statement, Error *err)
{
    Sql sql = db_sql(session->db, &session->step);
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement);
    /* Not every engine gets a transaction here, and the session ends when dbt's would. A global value would be hidden
     * by one that was put back for the session. */
    bool is_local = token_is(token_at(tokens, 1), "local");
    bool is_global = sql.dialect->restores_settings && token_is(token_at(tokens, 1), "global");
    if (token_is(token_at(tokens, 0), "set") && (is_local || is_global) && token_is_name(token_at(tokens, 2))) {
        statement = arena_printf(sql.arena, "set %s", tokens.items[2].start);
    }
    session->changed = true;
    if (!remember_value(session, sql, tokens, err) || !scratch_run(session->scratch, session->db, statement, err)) {
        return false;
    }
    if (!scratch_is_listing(session->scratch)) {
        db_keep_setting(session->db, statement);
    }
    return true;
}

void session_watch(Session *session, const char *statement, bool in_hook)
{
    Tokens tokens = sql_code_tokens(&session->step, &db_dialect(session->db)->lexicon, statement);
    bool sets = false;
    for (size_t i = 0; i < tokens.count; i++) {
        sets = sets || token_is(tokens.items[i], "set_config");
    }
    session->changed = session->changed || sets;
    session->spent = session->spent || (in_hook && db_dialect(session->db)->functions_can_set);
}

void session_note(Session *session, Strings *list, const char *text)
{
    if (!strings_contain(*list, text)) {
        LIST_PUSH(&session->memory, list, arena_strdup(&session->memory, text));
    }
}

void session_add_temporary(Session *session, const char *object, NamePart name)
{
    name.text = arena_strdup(&session->step, name.text);
    LIST_PUSH(
        &session->step, &session->temporaries,
        (Temporary){{.identifier = name}, scratch_drop_temporary(db_sql(session->db, &session->step), object, name)});
}

void session_add_routine(Session *session, const char *object, NamePart name)
{
    Sql sql = db_sql(session->db, &session->step);
    session->changed = true;
    if (sql.dialect->restores_settings) {
        LIST_PUSH(sql.arena, &session->restores, scratch_drop_temporary(sql, object, name));
    }
}

Temporary *session_find_temporary(const Session *session, const Relation *target)
{
    for (size_t i = 0; !target->schema.text && i < session->temporaries.count; i++) {
        Temporary *temporary = &session->temporaries.items[i];
        if (relation_matches(target, &temporary->name) &&
            target->identifier.quoted == temporary->name.identifier.quoted) {
            return temporary;
        }
    }
    return NULL;
}

bool session_drop_temporary(Session *session, Temporary *temporary, Error *err)
{
    bool exists = temporary->name.identifier.text != NULL;
    temporary->name = (Relation){0};
    return !exists || scratch_run(session->scratch, session->db, temporary->drop, err);
}
