/* The run times. Where the user gives them, there is one schedule. Otherwise a pass must hold whenever the job runs and
 * whichever rows came late, so there are several, and a model has to pass each. */
#ifndef REPLAY_SCHEDULE_H
#define REPLAY_SCHEDULE_H

#include "replay/arrivals.h"
#include "replay/cadence.h"
#include "replay/plan.h"

typedef enum {
    SCHEDULE_MAIN,       /* as given, or over the newest rows */
    SCHEDULE_EARLIER,    /* over another stretch that may show what the newest does not */
    SCHEDULE_OTHER_HOUR, /* at the end of each batch, or just before the time of day at which the slowest row came */
    SCHEDULE_EARLY,      /* at the very start of each batch, where a loss is only a warning */
} SchedulePurpose;

typedef struct {
    SchedulePurpose purpose;
    Instants runs;
    int64_t lateness; /* the most by which a row that these runs see arrive is late, in whole periods */
} Schedule;

/* What bounds the choice of runs. */
typedef struct {
    Cadence cadence;
    Window span;   /* in which runs may lie */
    Instant begin; /* the earliest of the new side; NO_INSTANT where it has none */
    int64_t reach; /* how far back its shortest lookback goes */
} Calendar;

typedef struct {
    LIST(Schedule) each; /* the main one first */
    Period period;       /* between runs, where nothing else says */
    bool chosen;         /* from the rows' arrivals, and not by --at, --from or --to; the rest holds only then */
    bool any_hour;       /* nothing says at what time of day the job runs */
    bool some_early;     /* a run at the very start of a period would see fewer rows */
    const Vertex
        *unmeasured;  /* an input whose late rows cannot be found, and that had loads before the runs; or NULL */
    int64_t unplayed; /* periods in which rows came beyond the lookback, and that no schedule covers */
    Calendar calendar;
    Loads loads; /* of the driving inputs, where they were measured */
} Schedules;

/* For the models under test that have no problem, of which there is at least one. */
MUST_CHECK bool schedules_choose(Replay *replay, Schedules *out, Error *err);
/* The same runs, each `phase` into its period. The first stays as well, so that the first build sees the same rows. */
Instants schedule_at_phase(Arena *arena, Instants runs, Period period, int64_t phase);
/* Chosen runs may start before any row passes a model's conditions, and max() of an empty table stays NULL for ever. No
 * real table began so. From now on, plans put off the first build of the old-style models at and above this one until
 * it has rows. The runs stay, since other models need them. Returns false where that changes nothing. */
bool schedule_wait_for_rows(Replay *replay, const TestedModel *tested);
/* The plan that plays these runs as the project is written, but for --history. */
MUST_CHECK bool schedule_plan(Replay *replay, Instants runs, Plan *out, Error *err);

#endif
