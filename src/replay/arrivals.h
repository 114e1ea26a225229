/* When the rows of the models under test arrived, as their inputs' load times tell. */
#ifndef REPLAY_ARRIVALS_H
#define REPLAY_ARRIVALS_H

#include "replay/replay.h"

/* The rows that one input got in an hour or a day. */
typedef struct {
    Window times; /* from just after the first to just after the last */
    int64_t rows;
} Load;
typedef LIST(Load) Loads;

typedef struct {
    LIST(const Vertex *) inputs; /* the driving ones, or for want of those the joined ones */
    const Vertex *joined;        /* one with a load time; or NULL */
    int64_t unit;                /* HOUR or DAY */
    Loads loads;
    Instants newest; /* just after the last load of each input that has had several */
    Window span;     /* of all, up to now; it ends at NO_INSTANT where there is none */
    bool some_early; /* a row came in the first 24th of a unit */
} Arrivals;

/* What came, or was removed, between two runs. */
typedef struct {
    int64_t units; /* the latest row missed the run this many units after the one in its own */
    Instant time;  /* just after the last of them */
} LateLoad;
typedef LIST(LateLoad) LateLoads;

typedef struct {
    LateLoads loads;          /* the latest first */
    Instant slowest;          /* just after the load that came longest after its event; or NO_INSTANT */
    const Vertex *unmeasured; /* an input whose rows arrive over time, and have no event time to be late by; or NULL */
} Delays;

/* `select COLUMNS from (each row's epochs: bp_loaded of `time`, and bp_event) REST` */
typedef struct {
    const char *columns;
    TimeColumn time;
    const char *extras;    /* further values of each row, with their names; or NULL */
    const char *condition; /* on the input's own columns; or NULL */
    const char *rest;
} InputQuery;

/* Of the input as it is now. */
MUST_CHECK bool arrivals_ask(Replay *replay, const Vertex *input, const InputQuery *query, Rows *out, Error *err);
MUST_CHECK bool arrivals_measure(Replay *replay, int64_t unit, Arrivals *out, Error *err);
/* It counts the rows that happened from `oldest` on and came in `loads`, for runs at the same place
 * in each unit as `run`. */
MUST_CHECK bool arrivals_lateness(Replay *replay, const Arrivals *arrivals, Instant oldest, Window loads, Instant run,
                                  Delays *out, Error *err);
/* Whether such an input of the version got a row after the start of `times` and by their end. */
MUST_CHECK bool arrivals_any(Replay *replay, const Version *version, Window times, bool *out, Error *err);

#endif
