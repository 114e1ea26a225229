/* Where drills are played: the runs that they share, and each plan that has been played so far. The first failure is
 * remembered, and every call after it does nothing, so a drill reads as its reasoning and its caller checks once. */
#ifndef CHECKS_DRILLS_FIELD_H
#define CHECKS_DRILLS_FIELD_H

#include "replay/play.h"
#include "replay/schedule.h"

typedef struct {
    Playback *playback;
    bool lasting; /* later drills may need it */
} Staged;

typedef struct {
    Arena *arena;
    Sql sql;
    Replay *replay;
    const Schedules *schedules;
    Instants runs;
    size_t busy_run;  /* the first around which rows arrive */
    Plan calm;        /* all of the runs, with no trouble */
    bool keeps;       /* --keep */
    int64_t thinning; /* or 0 */
    const Playback *origin;
    const Playback *borrowed; /* or NULL */
    LIST(Staged) staged;
    bool failed;
    Error err;
} Field;

/* With runs of its own, enough to cover `duration` unless the user gave them. */
void field_open(Field *field, Replay *replay, const Schedules *schedules, int64_t duration);
/* With the runs of a replay, and its tables where they serve, which stay the caller's. A `thinning` above 1 keeps only
 * one driving row in so many, and rules out the drills that trouble rows. */
void field_open_after(Field *field, Replay *replay, const Schedules *schedules, const Playback *played,
                      int64_t thinning);
/* Drops what the last drill built for itself alone. */
void field_sweep(Field *field);
/* Drops all that it has built. What a failure leaves goes with the scratch space. */
void field_close(Field *field);

/* Notes the outcome of a call that was given &field->err, and returns it. */
bool field_check(Field *field, bool ok);
/* Whether its plans are only listed, for their price. */
bool field_is_dry(const Field *field);
Rows field_query(Field *field, const char *query);

/* Builds the goals and all that they read. The journal tells which of them failed. NULL after a failure. */
Playback *field_play_all(Field *field, Plan plan, Goals goals, bool lasting);
/* The same for one model, unless an earlier play of the plan has built it. */
const Playback *field_play(Field *field, Plan plan, const Vertex *model, bool lasting);

/* A condition that holds for about one of the input's rows in `count`, and for the same ones at each run. */
const char *field_one_row_in(const Field *field, const Vertex *input, int64_t count);

/* A date with no load time is taken to arrive at midnight, which would spare its rows a pause or a failed run. From now
 * on such rows arrive as their day ends. */
void field_end_days(Field *field);

Plan field_calm(const Field *field, Instants runs);
/* The same with runs before them, so that they cover `duration` where the rows do. */
Plan field_calm_begun_earlier(Field *field, Instants runs, int64_t duration);
/* The first of the runs, at least to the second at or after `time`. Near times share a length, and so a calm play. */
Instants runs_through(Instants runs, Instant time);
/* The first at or after `time`; or NO_INSTANT. */
Instant runs_from_on(Instants runs, Instant time);
/* Where nothing says when the job runs, the runs moved to the end of their day or hour; else as they are. */
Instants field_latest_runs(const Field *field);

#endif
