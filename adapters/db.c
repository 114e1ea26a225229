/* Runs statements: one at a time, tagged, watched, and inside the transactions that callers ask for. */
#include "adapters/link.h"
#include "adapters/message.h"
#include "adapters/partition_filters.h"
#include "adapters/prelude.h"
#include "base/cancel.h"
#include "sql/statement.h"

#include <stdio.h>
#include <string.h>

#define BLOCK "batchproof_block"
#define CLEANUP_TIMEOUT (30 * SECOND)
/* For all the pauses before the repeats of one statement. */
#define PATIENCE (31 * SECOND)
#define CLEANUP_PATIENCE (3 * SECOND)

static bool cut_to_one(const Db *db, Arena *arena, const char **statement, Error *err)
{
    if (!strchr(*statement, ';') || sql_single(arena, &db->dialect->lexicon, *statement, statement)) {
        return true;
    }
    return error_set(err, ERROR_SQL, "expected one SQL statement, but a semicolon starts another");
}

/* What no signal can stop has a limit of its own. */
static int64_t timeout_of(const Db *db)
{
    return db->ignores_signals ? CLEANUP_TIMEOUT : db->options.timeout;
}

static bool may_go_on(const Db *db, Error *err)
{
    return db->ignores_signals ||
           (cancel_check(err) && (!db->host->gives_way || error_set(err, ERROR_CONNECTION, "gave way to a writer")));
}

static bool explain_interruption(const Db *db, Arena *arena, Error *err)
{
    if (!may_go_on(db, err)) {
        return false;
    }
    error_set(err, ERROR_CONNECTION, "a statement was cancelled after running for %s",
              duration_text(arena, timeout_of(db)));
    return error_hint(err, "Allow more with --timeout, or check fewer rows.");
}

static bool run_watched(Db *db, Arena *arena, const char *statement, bool several, Result *result, Error *err)
{
    Db *host = db->host;
    const SessionSpelling *session = &db->dialect->spelling->session;
    if (!host->handle || host->lost) {
        return error_set(err, ERROR_CONNECTION, "lost the connection to %s", db->label);
    }
    const char *tag = session->embedded ? "" : arena_printf(arena, "/* %s */ ", db_tag());
    const char *text = arena_printf(arena, "%s%s", tag, statement);
    db_count_statement(db);
    watch_begin(host->watch, timeout_of(db), !db->ignores_signals);
    bool ok = several && db->driver->run_all             ? db->driver->run_all(host, text, err)
              : host->has_no_session && host->changed_by ? prelude_run(host, text, result, err)
                                                         : db->driver->run(host, text, result, err);
    bool interrupted = watch_end(host->watch);
    host->last_used = instant_now();
    if (!ok) {
        err->position = err->position > strlen(tag) ? err->position - strlen(tag) : 0;
        host->lost = failure_classify(session->failures, err) || host->lost;
        message_scrub(err);
        if (db->options.withholds_values && !(result && result->describes)) { /* which reads no rows */
            message_withhold_values(err);
        }
    }
    /* Some drivers end an interrupted result early and call that success. */
    return interrupted ? explain_interruption(db, arena, err) : ok;
}

static bool run_despite_signals(Db *db, const char *statement, bool several, Error *err)
{
    Arena arena = {0};
    bool ignored_signals = db->ignores_signals;
    db->ignores_signals = true;
    bool ok = run_watched(db, &arena, statement, several, NULL, err);
    db->ignores_signals = ignored_signals;
    arena_release(&arena);
    return ok;
}

/* For a statement that puts the session back in order, also after a signal. If it fails, so will the next. */
static void db_restore(Db *db, const char *statement)
{
    Error ignored;
    run_despite_signals(db, statement, false, &ignored);
}

void db_restore_all(Db *db, const char *statements)
{
    Error ignored;
    run_despite_signals(db, statements, true, &ignored);
}

/* No cancellation may come between the two, or the pooler would take the session back. Where they fail it may have. */
static bool pass_to_next(Db *db, const char *end, const char *begin, Error *err)
{
    char both[128];
    snprintf(both, sizeof(both), "%s; %s", end, begin);
    bool ok = run_despite_signals(db, both, true, err);
    db->host->lost = db->host->lost || !ok;
    return ok;
}

static bool begin_transaction(Db *db, void *begin, Error *err)
{
    if (!db->host->pinned) {
        return db_send(db, begin, NULL, err);
    }
    return text_equal(begin, "begin") || pass_to_next(db, "rollback", begin, err);
}

bool db_open_transaction(Db *db, const char *begin, Error *err)
{
    bool ok = db_repeating(db, begin_transaction, (void *)begin, "select", err);
    db->host->has_transaction = ok;
    if (!ok && db->host->handle && !db->host->pinned && !error_is_refusal(err)) {
        db_restore(db, "rollback"); /* it may have begun just as it was cancelled */
    }
    return ok;
}

static bool end_transaction(Db *db, const char *end, Error *err)
{
    Db *host = db->host;
    host->has_transaction = false;
    bool ok = host->pinned ? pass_to_next(db, end, "begin", err) : run_despite_signals(db, end, false, err);
    host->stale = host->stale || !ok;
    return ok;
}

void db_abandon_transaction(Db *db, const char *end)
{
    Error ignored;
    end_transaction(db, end, &ignored);
}

bool db_open_block(Db *db, Error *err)
{
    db->in_block =
        db->in_transaction ? db_send(db, "savepoint " BLOCK, NULL, err) : db_open_transaction(db, "begin", err);
    return db->in_block;
}

bool db_keep_block(Db *db, Error *err)
{
    if (db->in_transaction && !db_send(db, "release savepoint " BLOCK, NULL, err)) {
        db_undo_block(db);
        return false;
    }
    db->in_block = false;
    return db->in_transaction || end_transaction(db, "commit", err);
}

void db_undo_block(Db *db)
{
    if (db->in_transaction) {
        db_restore(db, "rollback to savepoint " BLOCK);
        db_restore(db, "release savepoint " BLOCK);
    } else {
        db_abandon_transaction(db, "rollback");
    }
    db->in_block = false;
}

/* The end of a block also ends a read-only state that the statement has set. */
static bool run_in_block(Db *db, bool read_only, const char *statement, Result *result, Error *err)
{
    if (!db_open_block(db, err)) {
        return false;
    }
    if ((read_only && !db_run(db, "set transaction read only", NULL, err)) || !db_run(db, statement, result, err)) {
        db_undo_block(db);
        return false;
    }
    return db_keep_block(db, err);
}

bool db_send(Db *db, const char *statement, Result *result, Error *err)
{
    Arena arena = {0};
    Db *host = db->host;
    bool sent = may_go_on(db, err) && cut_to_one(db, &arena, &statement, err);
    bool ok = sent && run_watched(db, &arena, statement, false, result, err);
    arena_release(&arena);
    if (!ok && db->in_snapshot && db->dialect->spelling->session.has_savepoints) {
        db_restore(db, "rollback to savepoint " SNAPSHOT_SAVEPOINT);
    }
    if (!sent || !host->pinned || host->has_transaction) {
        return ok;
    }
    if (!ok) {
        db_abandon_transaction(db, "rollback");
    }
    return ok && end_transaction(db, "commit", err);
}

static bool is_harmless_twice(const Db *db, const char *statement)
{
    Arena arena = {0};
    Statements parts = sql_statements(&arena, &db->dialect->lexicon, statement);
    bool harmless = parts.count == 1 &&
                    (parts.items[0].kind == STATEMENT_READ || text_starts_with(statement, "drop table if exists "));
    arena_release(&arena);
    return harmless;
}

Backoff db_backoff(const Db *db)
{
    int64_t patience = db->ignores_signals ? CLEANUP_PATIENCE : PATIENCE;
    int64_t timeout = timeout_of(db);
    return (Backoff){.pause = db->driver->first_pause ? db->driver->first_pause : SECOND,
                     .left = timeout && timeout < patience ? timeout : patience,
                     .ignores_signals = db->ignores_signals};
}

static bool may_repeat(const Db *db, const char *statement, const Error *err)
{
    if (db->host->has_transaction || (db->relies_on_session && db->host->lost)) {
        return false;
    }
    return err->remedy == REMEDY_REPEAT ||
           (err->remedy == REMEDY_REPEAT_READ && statement && is_harmless_twice(db, statement));
}

bool db_repeating(Db *db, DbUnit *unit, void *context, const char *statement, Error *err)
{
    if (db->in_unit) {
        return !unit || unit(db, context, err);
    }
    Backoff backoff = db_backoff(db);
    bool ok = false;
    db->in_unit = true;
    do {
        ok = may_go_on(db, err) && link_make_ready(db, err) && (!unit || unit(db, context, err));
    } while (!ok && may_repeat(db, statement, err) && backoff_wait(&backoff, err));
    db->in_unit = false;
    return ok;
}

typedef struct {
    const char *statement;
    Result *result; /* or NULL */
} Request;

static bool send_request(Db *db, void *context, Error *err)
{
    const Request *request = context;
    if (request->result) {
        *request->result = (Result){.arena = request->result->arena, .describes = request->result->describes};
    }
    return db_send(db, request->statement, request->result, err);
}

bool db_run_as_written(Db *db, const char *statement, Result *result, Error *err)
{
    if (db->in_transaction && !db->in_block) {
        return run_in_block(db, false, statement, result, err);
    }
    return db_repeating(db, send_request, &(Request){statement, result}, statement, err);
}

bool db_run(Db *db, const char *statement, Result *result, Error *err)
{
    return (db_may_demand_filters(db) ? db_run_filtered : db_run_as_written)(db, statement, result, err);
}

bool db_begin(Db *db, Error *err)
{
    if (!db->dialect->spelling->session.has_savepoints) {
        return true;
    }
    db->in_transaction = db_open_transaction(db, "begin", err);
    return db->in_transaction;
}

bool db_commit(Db *db, Error *err)
{
    if (!db->in_transaction) {
        return true;
    }
    db->in_transaction = false;
    return end_transaction(db, "commit", err);
}

bool db_execute(Db *db, const char *statement, Error *err)
{
    return db_admit(db, statement, true, err) &&
           (db->gauge ? db_run_gauged(db, statement, err) : db_run(db, statement, NULL, err));
}

static bool query(Db *db, Arena *arena, const char *statement, Rows *out, Error *err)
{
    Result result = {.arena = arena};
    if (!db_run(db, statement, &result, err)) {
        return false;
    }
    *out = result_rows(result);
    return true;
}

bool db_query(Db *db, Arena *arena, const char *statement, Rows *out, Error *err)
{
    return db_admit(db, statement, true, err) && query(db, arena, statement, out, err);
}

bool db_integer(Db *db, const char *statement, int64_t *out, Error *err)
{
    Arena arena = {0};
    Rows rows;
    bool ok = db_query(db, &arena, statement, &rows, err);
    *out = ok ? rows_integer(&rows, 0, 0) : 0;
    arena_release(&arena);
    return ok;
}

static bool send_read_only(Db *db, void *request, Error *err)
{
    const SessionSpelling *session = &db->dialect->spelling->session;
    if (!db_open_transaction(db, session->begin_read_only, err)) {
        return false;
    }
    bool ok = send_request(db, request, err);
    db_abandon_transaction(db, session->end_read_only);
    return ok;
}

bool db_query_read_only(Db *db, Arena *arena, const char *statement, Rows *out, Error *err)
{
    const SessionSpelling *session = &db->dialect->spelling->session;
    if (!session->begin_read_only || db->in_snapshot || (db->options.read_only && session->embedded)) {
        return db_query(db, arena, statement, out, err);
    }
    if (!db_admit(db, statement, true, err)) {
        return false;
    }
    Result result = {.arena = arena};
    bool ok = db->in_transaction ? run_in_block(db, true, statement, &result, err)
                                 : db_repeating(db, send_read_only, &(Request){statement, &result}, statement, err);
    *out = result_rows(result);
    return ok;
}
