/* Writes what a replay ran and found into a model's report. */
#ifndef CHECKS_REPLAY_RECORD_H
#define CHECKS_REPLAY_RECORD_H

#include "checks/replay/trial.h"

/* `early` may be NULL; what fails in it becomes warnings. With --keep, the trial's tables are kept. */
MUST_CHECK bool record_trial(Replay *replay, const Trial *trial, const Trial *early, ModelReport *model, Error *err);
/* Fails where a version did, and says how to do without a parent that failed. *broken: only the new one did. */
MUST_CHECK bool round_has_built(const Round *round, const TestedModel *tested, bool *broken, Error *err);
/* For a model that cannot be played. `broken`: that is a fault of the new side alone. */
void record_problem(Arena *arena, const Error *problem, bool broken, ModelReport *model);
/* The part of that which says what was played. */
void record_round(Replay *replay, const Round *round, const TestedModel *tested, ModelReport *model);

#endif
