/* What mends a rewrite that survives less: a longer lookback, or a backfill, for each microbatch model on its way. */
#ifndef CHECKS_DRILLS_REMEDY_H
#define CHECKS_DRILLS_REMEDY_H

#include "checks/drills/drill.h"

typedef struct {
    LIST(Edit) edits;     /* empty where no lookback is too short */
    const char *settings; /* "lookback=4", or "lookback=4 on stg_events and on fct_events" */
} Lookbacks;

/* Those with which a run at `run` reads the rows of `time` again. */
Lookbacks lookbacks_reaching(const Drillee *drillee, Instant time, Instant run);
/* Each that is as short as the shortest, one batch of the model under test longer. */
Lookbacks lookbacks_one_more(const Drillee *drillee);
Plan lookbacks_apply(const Drillee *drillee, Lookbacks lookbacks, Plan plan);
/* Makes them the advice and the fix, which has the model's own in its config. */
void lookbacks_propose(const Drillee *drillee, Lookbacks lookbacks, bool verified, Drilled *drilled);
/* Whether with them the trouble does no harm, and they do none themselves. False without a play under --no-diagnose. */
bool lookbacks_mend(Drillee *drillee, Lookbacks lookbacks, Plan calm, Plan troubled, const char *trouble);

/* `plan`, and then a backfill of the batches that hold `times`. Unchanged where the version has no batches. */
Plan remedy_backfill(const Drillee *drillee, const Contender *contender, Plan plan, Window times);

#endif
