/* What a trouble did to one version's table. It is held against the same version's table without the trouble, so what
 * that version gets wrong anyway neither counts nor hides anything. Where the two differ, the query on the final
 * sources tells which is nearer the truth, and which columns hold a run's stamp or a load time. */
#ifndef CHECKS_DRILLS_HARM_H
#define CHECKS_DRILLS_HARM_H

#include "checks/drills/drill.h"

#define NO_BATCH INT64_MIN

typedef struct {
    int64_t rows;          /* lost, changed or added */
    LIST(int64_t) batches; /* that hold them, by number, the earliest first */
    const Error *failure;  /* of a run under the trouble; or NULL */
} Harm;

/* Plays both plans, which end at the same time, and adds `trouble` to the drill's list of plays. */
Harm harm_of(Drillee *drillee, const Contender *contender, Plan calm, Plan troubled, const char *trouble);
/* The rows, for a trouble that no run should fail under: one that does ends the drill. */
int64_t harm_rows(Drillee *drillee, const Contender *contender, Plan calm, Plan troubled, const char *trouble);
/* The same, unlisted. */
Harm harm_between(Drillee *drillee, const Contender *contender, Plan calm, Plan troubled);
/* Whether the troubled plan leaves the table the worse. It is not listed, and a dry run takes it to be so. */
bool harm_is_done(Drillee *drillee, const Contender *contender, Plan calm, Plan troubled);
/* Whether the runs of `calm` after the one at `since` bring the version anything; and whether they do so for both. */
bool harm_has_rows_for(Drillee *drillee, const Contender *contender, Plan calm, Instant since);
bool harm_has_rows_at_stake(Drillee *drillee, Plan calm, Instant since);

#endif
