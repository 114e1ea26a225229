/* Where a driving input has no load time, history shows no late row, and the `late` drill stands in for it. */
#ifndef CHECKS_REPLAY_UNTIMED_H
#define CHECKS_REPLAY_UNTIMED_H

#include "checks/replay/drilling.h"

typedef struct {
    const Vertex *input; /* of the rewrite */
    Drilled drilled;
    const char *flaw;  /* why the drill settles nothing, so that the doubt stays; or NULL */
    const char *scope; /* otherwise, what it showed */
    Finding warning;   /* of the drill's caution; or empty */
} StandIn;
typedef LIST(StandIn) StandIns;

bool untimed_has_inputs(const TestedModel *tested);
/* For drilling_play. `stand_ins` is an array of StandIns, one for each drillee. */
void untimed_drill(Drilling *drilling, void *stand_ins);
/* For an input of either version; NULL where there is none. */
const StandIn *stand_in_for(StandIns stand_ins, const Vertex *input);
/* Adds the drill, and the `lookback` error where the rewrite survives less. */
void untimed_record(Arena *arena, const TestedModel *tested, StandIns stand_ins, ModelReport *model);

#endif
