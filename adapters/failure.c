#include "adapters/failure.h"

#include "base/cancel.h"
#include "base/text.h"

#include <string.h>

/* The SQLSTATEs of PostgreSQL and of ODBC. The first row that fits counts. */
static const Failure BY_STATE[] = {
    /* Ended for being idle, so before the statement came. */
    {"57P05 25P03", NULL, REMEDY_REPEAT, .ends_session = true},
    {"08 57P01 57P02 25P04 HYT01", NULL, REMEDY_REPEAT_READ, .ends_session = true},
    /* Rolled back for a conflict, a deadlock or a lock; or not let in yet. */
    {"40001 40P01 55P03 53300 57P03", NULL, REMEDY_REPEAT, false},
    {"40003", NULL, REMEDY_REPEAT_READ, false},
    {"53200", NULL, REMEDY_ASK_LESS, false},
    /* Login, resources, cancellation, disk, corruption, and the driver's own memory and timeouts. */
    {"28 40 53 57 58 72000 XX001 XX002 HYT HY001 HY008 HY013", NULL, REMEDY_NONE, false},
    {0},
};

/* For HY000, by which a driver says nothing. None of these shows that the statement had no effect: the request
 * that failed may have been one for its progress. */
static const Failure BY_WORDS[] = {
    {NULL,
     "connection reset|connection refused|connection was closed|connection lost|lost connection|communication link|"
     "broken pipe|server closed the connection|couldn't connect|could not connect|couldn't resolve host|"
     "no connection to the server|dial tcp|unexpected EOF|TLS handshake|i/o timeout",
     REMEDY_REPEAT_READ, .ends_session = true},
    {NULL,
     "rate limit|too many requests|service unavailable|temporarily unavailable|bad gateway|gateway timeout|"
     "internal server error|timeout was reached|deadlock detected",
     REMEDY_REPEAT_READ, false},
    {NULL, "out of memory", REMEDY_ASK_LESS, false},
    {NULL, "quota exceeded|no space left|timed out", REMEDY_NONE, false},
    {0},
};

static bool fits(Arena *arena, const Failure *failure, const Error *err)
{
    Strings states = failure->states ? strings_split(arena, failure->states, ' ') : (Strings){0};
    Strings phrases = failure->phrases ? strings_split(arena, failure->phrases, '|') : (Strings){0};
    bool found = false;
    for (size_t i = 0; i < states.count; i++) {
        found = found || text_starts_with(err->sqlstate, states.items[i]);
    }
    for (size_t i = 0; i < phrases.count; i++) {
        found = found || strcasestr(err->message, phrases.items[i]);
    }
    return found;
}

static const Failure *find(const Failure *table, const Error *err)
{
    Arena arena = {0};
    while (table && (table->states || table->phrases) && !fits(&arena, table, err)) {
        table++;
    }
    arena_release(&arena);
    return table && (table->states || table->phrases) ? table : NULL;
}

bool failure_classify(const Failure *own, Error *err)
{
    /* The message of a bad value or a broken constraint quotes the user's rows, which may hold any phrase. */
    bool quotes_rows = text_starts_with(err->sqlstate, "22") || text_starts_with(err->sqlstate, "23");
    if (quotes_rows || (err->kind != ERROR_SQL && err->kind != ERROR_CONNECTION)) {
        return false;
    }
    const Failure *failure = find(own, err);
    failure = failure ? failure : find(BY_STATE, err);
    failure = failure || !text_equal(err->sqlstate, "HY000") ? failure : find(BY_WORDS, err);
    if (failure) {
        err->kind = ERROR_CONNECTION;
        err->remedy = failure->remedy;
        err->position = 0;
    }
    return failure && failure->ends_session;
}

bool backoff_wait(Backoff *backoff, Error *err)
{
    static const int64_t SLICE = SECOND / 50;
    if (backoff->pause > backoff->left) {
        err->remedy = REMEDY_NONE;
        return backoff->repeats > 0 && error_wrap(err, "gave up after %d tries", backoff->repeats + 1);
    }
    /* Up to a quarter more, so that those who failed together do not come back together. */
    int64_t pause = backoff->pause + instant_now() % (backoff->pause / 4 + 1);
    for (; pause > 0; pause -= SLICE) {
        if (!backoff->ignores_signals && !cancel_check(err)) {
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = (pause < SLICE ? pause : SLICE) * 1000}, NULL);
    }
    backoff->left -= backoff->pause;
    backoff->pause *= 2;
    backoff->repeats++;
    return true;
}
