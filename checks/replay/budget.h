/* What a replay may spend. A plan that is over is refused before it is played; a diagnosis gets what the rest of the
 * plan leaves; and the meter stops whatever the price did not foresee. */
#ifndef CHECKS_REPLAY_BUDGET_H
#define CHECKS_REPLAY_BUDGET_H

#include "adapters/meter.h"
#include "replay/replay.h"

/* Of one schedule, by its list of statements. */
typedef struct {
    int64_t playing;
    int64_t comparing; /* each model */
    int64_t models;
    Size read;
    bool of_drills; /* and of no schedule */
} RoundPrice;

typedef struct {
    Arena *arena;
    Meter meter;
    Ceiling given; /* by the user */
    Limit statements;
    Limit bytes;
    LIST(RoundPrice) rounds; /* empty where the plan was not priced */
    int64_t planning;        /* statements before the first play */
    bool approved;           /* until then, plays are only listed */
} Budget;

/* Meters the connection, and those that are opened from it. The limit on statements holds from budget_approve on. */
void budget_open(Budget *budget, Arena *arena, Db *db, Ceiling given);
bool budget_has_limit(const Budget *budget);
/* The statements so far that a dry run sends too, so that both come to one price. */
int64_t budget_sent(const Budget *budget);
/* What the plans that were only listed have come to so far. */
int64_t budget_listed(const Budget *budget, const Strings *listing, const Quote *quote);

/* `playing` is the statements of the listed plays. */
void budget_add_round(Budget *budget, bool is_main, int64_t playing, int64_t models, Size read);
void budget_add_drills(Budget *budget, int64_t statements, Size read);
Price budget_price(const Budget *budget, const Quote *quote, bool diagnoses);
/* Refuses a price that is over. */
MUST_CHECK bool budget_approve(Budget *budget, const Dialect *dialect, const Quote *quote, Error *err);

/* What is still to be done when a diagnosis starts. */
typedef struct {
    size_t round;
    int64_t models;      /* to compare in that round */
    bool needs_the_rest; /* a verdict may depend on the later rounds */
    int64_t played;      /* the statements that the round's play took */
} Outlook;

void budget_begin_diagnosis(Budget *budget, Outlook outlook);
/* Drills get all that is left, but for what it takes to conclude. They need no approved price, since each that ends
 * is an answer. budget_end_diagnosis ends them too. */
void budget_begin_drills(Budget *budget, int64_t models);
void budget_end_diagnosis(Budget *budget);
/* Gives an ERROR_BUDGET its next step. Returns false. */
bool budget_hint(Error *err);

#endif
