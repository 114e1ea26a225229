/* Findings about a model's runs, as against its rows: the last one failed, none has come for days, or the next one does
 * harm. */
#ifndef CHECKS_VERIFY_RUNS_H
#define CHECKS_VERIFY_RUNS_H

#include "checks/verify/examination.h"

/* After the causes are found. */
void runs_report(const Examination *examination, RunFailure failure, ModelReport *model);
/* Takes back the warning that its parents give no new rows, for where the plan mends that. */
void runs_forget_quiet_parents(ModelReport *model);
/* Whether the table's newest row is older than any pause between its days explains. */
bool runs_have_stopped(const Examination *examination);

#endif
