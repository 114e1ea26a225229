/* Replays both versions of one or more models, compares their tables, names the causes, and gives each a verdict. */
#ifndef CHECKS_REPLAY_REPLAY_H
#define CHECKS_REPLAY_REPLAY_H

#include "checks/compare/compare.h"
#include "replay/replay.h"
#include "verdict/gate.h"

/* How one model is judged. */
typedef struct {
    CompareOptions comparison; /* without an event time or a key, the models' configs give them */
    bool assume_on_time;
    const Gate *gate;
    ModelReport *report; /* has its name, and may have findings already */
} ModelCheck;

typedef struct {
    const ModelCheck *models; /* one for each pair of the request */
    ScratchOptions scratch;   /* with a listing for --dry-run */
    Ceiling ceiling;          /* as the user gave it */
    bool diagnose;
    Strings drills; /* by name, to be played in place of the replay; or empty */
} ReplayCheck;

/* Fills each model's report, with the gate and the doubts applied. A failure becomes the error of the models that it
 * concerns, and what was learned before it stays. Returns what it spent; bytes are counted only under a limit. */
Ceiling replay_check(Replay *replay, const ReplayCheck *check);

#endif
