/* Lets through the findings that an earlier report has too. */
#ifndef VERDICT_BASELINE_H
#define VERDICT_BASELINE_H

#include "verdict/gate.h"

void baseline_apply(Arena *arena, const Gate *gate, ModelReport *model);

#endif
