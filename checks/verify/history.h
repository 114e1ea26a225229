/* Which differences are history: rows, and totals of rows, that the table has and its parents have lost. */
#ifndef CHECKS_VERIFY_HISTORY_H
#define CHECKS_VERIFY_HISTORY_H

#include "checks/diagnose/lapses/lapse.h"
#include "checks/verify/rebuild.h"

/* How far back the inputs reach. */
typedef struct {
    Instant held_from;     /* those that give it its times all have rows from then on */
    Instant expired_until; /* a loss up to then is one of age, and no deletion */
    Instant joined_from;   /* the same as held_from, with the other inputs that have an event time */
} Horizon;
/* For where that does not matter. */
#define NO_HORIZON ((Horizon){INT64_MIN, INT64_MIN, INT64_MIN})

/* Asks the database only where the lapses may show a loss. */
MUST_CHECK bool history_horizon(const Rebuild *rebuild, Lapses lapses, Horizon *out, Error *err);
/* Completes `is_history` and `expired`. */
void history_mark(const Subject *subject, Horizon horizon, Lapses lapses);

#endif
