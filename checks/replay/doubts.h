/* Everything that a replay of one model had to assume, or could not do as dbt does. verdict/doubts.h applies them. */
#ifndef CHECKS_REPLAY_DOUBTS_H
#define CHECKS_REPLAY_DOUBTS_H

#include "checks/replay/trial.h"
#include "checks/replay/untimed.h"

/* Adds them to the scope of the check's report, with the findings that go with some. `stand_ins` are for the
 * inputs that have no load time. */
MUST_CHECK bool doubts_collect(Replay *replay, const Trial *trial, const ModelCheck *check, StandIns stand_ins,
                               Error *err);

typedef enum {
    DOUBT_OF_TIMING,     /* when rows arrived */
    DOUBT_OF_CHANGE,     /* a part of the change was not played */
    DOUBT_OF_COMPARISON, /* there was nothing to compare */
} DoubtConcern;

DoubtConcern doubt_concern(const ScopeEntry *doubt);
/* The error for a change that a replay writes alike on both sides. `change` is a phrase of changes_to_writing. */
Finding doubt_unreplayed_change(Arena *arena, const char *change, const char *file);
/* Adds that error for each parent that cannot be played, and that has changed or hands on a change which no other
 * report covers. Without it an unchanged model would only warn. */
void doubt_unplayed_parents(const Replay *replay, const TestedModel *tested, ModelReport *report);

#endif
