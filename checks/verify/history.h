/* Which differences are history: rows, and totals of rows, that the table has and its parents have lost. */
#ifndef CHECKS_VERIFY_HISTORY_H
#define CHECKS_VERIFY_HISTORY_H

#include "checks/diagnose/lapses/lapse.h"
#include "checks/verify/rebuild.h"

/* How far back the inputs reach. The times are INT64_MIN where that does not matter. */
typedef struct {
    Instant held_from;     /* all of them have rows from then on */
    Instant expired_until; /* a loss up to then is one of age, and no deletion */
    bool holds_all_values; /* it is known otherwise that no changed row is history */
} Horizon;

/* Asks the database only where the lapses show a loss. */
MUST_CHECK bool history_horizon(const Rebuild *rebuild, Lapses lapses, Horizon *out, Error *err);
/* Completes `is_history` and `expired`. */
void history_mark(const Subject *subject, Horizon horizon, Lapses lapses);

#endif
