/* Several findings of one model may each propose a lookback, and the reader can set only one. */
#ifndef VERDICT_ADVICE_H
#define VERDICT_ADVICE_H

#include "verdict/record.h"

/* Makes each fix with a rival lookback say which to take: the largest that is proven, else the largest. Call it once,
 * when the model has all its findings. */
void advice_settle_lookback(Arena *arena, ModelReport *model);

#endif
