#include "adapters/link.h"

#include "adapters/message.h"
#include "adapters/meter.h"
#include "base/secret.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* How long an extra connection waits for a pooler to lend it a session. */
static const int64_t POOL_PATIENCE = 2 * SECOND;
/* Where the driver cannot tell whether a connection lives, one that has been idle for this long is asked. */
static const int64_t LONG_IDLE = 5 * MINUTE;

/* Under a connection limit, the place that one connection gives up for its successor must not go to an extra one. So
 * any number of either kind are opened at once, but never both kinds. */
typedef enum {
    OPENING_SUCCESSOR,
    OPENING_EXTRA,
} Opening;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    int inside[2];
    atomic_bool crowded; /* the server has refused one for its limit */
} door = {.lock = PTHREAD_MUTEX_INITIALIZER, .emptied = PTHREAD_COND_INITIALIZER};

static void enter(Opening kind)
{
    pthread_mutex_lock(&door.lock);
    while (door.inside[!kind]) {
        pthread_cond_wait(&door.emptied, &door.lock);
    }
    door.inside[kind]++;
    pthread_mutex_unlock(&door.lock);
}

static void leave(Opening kind)
{
    pthread_mutex_lock(&door.lock);
    door.inside[kind]--;
    pthread_cond_broadcast(&door.emptied);
    pthread_mutex_unlock(&door.lock);
}

static bool refuse_dialect(Db *db, Error *err)
{
    error_set(err, ERROR_INPUT, "cannot tell which SQL %s speaks", db->label);
    return error_hint(err, "Give --dialect one of %s.", strings_join(db->arena, dialect_names(db->arena), ", "));
}

/* A later connection keeps the first one's label and dialect. */
static bool open_driver(Db *db, Error *err)
{
    const char *label = db->label;
    const Dialect *dialect = db->dialect;
    bool ok = credential_fill(db->arena, &db->options.credential, db->options.url, &db->url, err) &&
              db->driver->open(db, err);
    db->label = label || !db->label ? label : secret_scrub(&db->memory, arena_strdup(&db->memory, db->label));
    db->dialect = dialect ? dialect : db->dialect;
    if (!ok) {
        failure_classify(db->dialect ? db->dialect->spelling->session.failures : NULL, err);
        message_scrub(err);
        return false;
    }
    return db->dialect || refuse_dialect(db, err);
}

/* A pooler names a process of its own making to its client, since it has to pass a cancellation on. */
static bool look_for_pooler(Db *db, Error *err)
{
    const char *query = db->dialect->spelling->session.process;
    int64_t process = 0;
    if (query && db->driver->process && !db_integer(db, query, &process, err)) {
        return false;
    }
    db->pooled = query && (!db->driver->process || db->driver->process(db->handle) != process);
    return true;
}

static bool pin(Db *db, bool extra, Error *err)
{
    int64_t timeout = db->options.timeout;
    db->options.timeout = extra ? POOL_PATIENCE : timeout;
    db->pinned = db_run(db, "begin", NULL, err);
    db->options.timeout = timeout;
    if (!db->pinned && strstr(err->message, "statement pooling")) {
        error_hint(err, "Connect directly, or through a pool in transaction or session mode.");
    }
    return db->pinned;
}

/* A pooler may be set to drop the options of a connection without a word. */
static bool apply_startup_options(Db *db, Error *err)
{
    Sql sql = db_sql(db, db->arena);
    Strings settings =
        db->driver->startup_settings ? db->driver->startup_settings(db->arena, db->handle) : (Strings){0};
    for (size_t i = 0; i + 1 < settings.count; i += 2) {
        const char *statement = spell(sql.arena, "select set_config($1, $2, false)", sql_string(sql, settings.items[i]),
                                      sql_string(sql, settings.items[i + 1]));
        if (!db_run(db, statement, NULL, err)) {
            return error_wrap(err, "applying the connection's options");
        }
    }
    return true;
}

/* An engine that refuses a setting, as an older version may, works without it. */
static bool apply_settings(Db *db, Error *err)
{
    const SessionSpelling *session = &db->dialect->spelling->session;
    for (const char *const *setting = session->settings; setting && *setting; setting++) {
        if (!db_run(db, spell(db->arena, *setting, db_tag()), NULL, err) && err->kind != ERROR_SQL) {
            return false;
        }
    }
    for (size_t i = 0; i < db->options.setup.count; i++) {
        if (!db_run(db, db->options.setup.items[i], NULL, err)) {
            return error_wrap(err, "applying the dbt profile");
        }
    }
    return !db->options.read_only || !session->read_only || db_run(db, session->read_only, NULL, err);
}

static bool learn_facts(Db *db, Error *err)
{
    const SessionSpelling *session = &db->dialect->spelling->session;
    Rows facts = {0};
    Rows zone;
    bool ok = db_query(db, &db->memory, session->facts, &facts, err);
    if (session->plain_facts && (ok ? !facts.count : err->kind == ERROR_SQL)) {
        ok = db_query(db, &db->memory, session->plain_facts, &facts, err) || (ok && err->kind == ERROR_SQL);
    }
    if (!ok || (session->zone && !db_query(db, &db->memory, session->zone, &zone, err))) {
        return error_wrap(err, "asking %s about its session, in the %s dialect", db->label, db->dialect->name);
    }
    db->database = db->options.database ? db->options.database : rows_text(&facts, 0, 0);
    db->schema = rows_text(&facts, 0, 1);
    db->time_zone = session->zone ? rows_text(&zone, 0, 1) : rows_text(&facts, 0, 2);
    db->time_zone = db->time_zone ? db->time_zone : "UTC";
    return true;
}

static bool check_entry(Db *db, Error *err)
{
    Rows rows = {0};
    if (db->entry.query && db->options.meter) {
        db->options.meter->entries++;
    }
    if (!db->entry.query || (db_query(db, db->arena, db->entry.query, &rows, err) && rows.count)) {
        return true;
    }
    return (err->kind == ERROR_NONE || err->kind == ERROR_SQL) &&
           error_set(err, ERROR_CONNECTION, "%s", db->entry.complaint);
}

/* What the first connection has learned holds for those after it. */
static bool prepare_session(Db *db, bool extra, Error *err)
{
    bool first = !db->time_zone;
    db->awaits_pooler = first ? db->dialect->spelling->session.process != NULL : db->pooled;
    bool ok = (!first || look_for_pooler(db, err)) && (!db->pooled || pin(db, extra, err));
    db->awaits_pooler = false;
    if (!ok || (db->pooled && !apply_startup_options(db, err)) || !apply_settings(db, err) ||
        (first && !learn_facts(db, err))) {
        return false;
    }
    *err = (Error){0};
    return check_entry(db, err);
}

static bool open_link(Db *db, bool extra, Error *err)
{
    bool in_unit = db->in_unit;
    db->in_unit = true;
    bool ok = open_driver(db, err) && prepare_session(db, extra, err);
    db->in_unit = in_unit;
    if (!ok) {
        door.crowded = door.crowded || text_equal(err->sqlstate, SQLSTATE_TOO_MANY_CONNECTIONS);
        link_close(db);
    }
    return ok;
}

bool link_open(Db *db, Error *err)
{
    return open_link(db, false, err);
}

bool link_open_extra(Db *db, Error *err)
{
    enter(OPENING_EXTRA);
    bool ok = door.crowded ? error_set(err, ERROR_CONNECTION, "%s takes no more connections", db->label)
                           : open_link(db, true, err);
    leave(OPENING_EXTRA);
    return ok;
}

void link_close(Db *db)
{
    if (db->pinned && (!db->lost || db->stale)) { /* as after a commit that failed */
        db->lost = false;
        db_restore_all(db, db->dialect->spelling->session.scrub);
    }
    arena_release(db->arena);
    db->handle = NULL;
    db->changed_by = NULL;
    db->write_guard = NULL;
    db->prelude = NULL;
    db->pinned = db->lost = db->stale = false;
}

static bool is_alive(Db *host)
{
    if (!host->handle || host->lost) {
        return false;
    }
    if (host->driver->is_alive) {
        return host->driver->is_alive(host->handle);
    }
    Error failure;
    return instant_now() - host->last_used < LONG_IDLE || db_send(host, "select 1", NULL, &failure) || !host->lost;
}

/* No statement of `db` has run on it yet, so whatever may be repeated at all may be repeated after a failure. */
static bool replace(Db *db, Error *err)
{
    Db *host = db->host;
    bool ignored_signals = host->ignores_signals;
    host->ignores_signals = db->ignores_signals;
    enter(OPENING_SUCCESSOR);
    link_close(host);
    bool ok = open_link(host, false, err);
    leave(OPENING_SUCCESSOR);
    host->ignores_signals = ignored_signals;
    if (!ok) {
        err->kind = err->kind == ERROR_CANCELLED ? ERROR_CANCELLED : ERROR_CONNECTION;
        err->remedy = err->remedy == REMEDY_REPEAT_READ ? REMEDY_REPEAT : err->remedy;
    }
    return ok;
}

static bool restore_settings(Db *db, Error *err)
{
    if (!db->settings.count || db->host->changed_by == db) {
        return true;
    }
    db->host->changed_by = db;
    for (size_t i = 0; i < db->settings.count; i++) {
        if (!db_send(db, db->settings.items[i], NULL, err)) {
            db->host->stale = true;
            return false;
        }
    }
    return true;
}

bool link_make_ready(Db *db, Error *err)
{
    Db *host = db->host;
    if (db->dialect->spelling->session.embedded) {
        return true;
    }
    host->lost = !is_alive(host);
    bool fit = !host->lost && !host->stale && (!host->changed_by || host->changed_by == db);
    if ((db->relies_on_session && (!fit || host->changed_by != db)) || (!fit && host->has_transaction)) {
        return error_set(err, ERROR_CONNECTION, "lost the connection to %s, and with it what the model's hooks had set",
                         db->label);
    }
    return (fit || replace(db, err)) && restore_settings(db, err);
}

bool db_rely_on_session(Db *db, Error *err)
{
    if (!db->relies_on_session && !db_repeating(db, NULL, NULL, NULL, err)) {
        return false;
    }
    db->relies_on_session = true;
    db->host->changed_by = db;
    return true;
}

bool db_has_session(const Db *db)
{
    return db->host->changed_by == db && !db->host->lost;
}

void db_release_session(Db *db)
{
    db->relies_on_session = false;
}

void db_keep_setting(Db *db, const char *statement)
{
    LIST_PUSH(&db->settings_memory, &db->settings, arena_strdup(&db->settings_memory, statement));
}

void db_renew_session(Db *db)
{
    arena_release(&db->settings_memory);
    db->settings = (Strings){0};
    db->relies_on_session = false;
    db->host->stale = db->host->stale || db->host->changed_by == db;
}
