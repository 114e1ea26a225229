/* Lateness in every batch at once. One batch does not speak for all: a max() stands still over a weekend without rows,
 * a job may skip days, and a filter may reach further on the first of the month. The sweep finds the batch on which the
 * old model does best, and the late rows that it keeps by chance. */
#ifndef CHECKS_DRILLS_SWEEP_H
#define CHECKS_DRILLS_SWEEP_H

#include "checks/drills/harm.h"

typedef struct {
    Drillee *drillee;
    const Vertex *input;
    Plan calm; /* over a month of runs more than the lateness in question, or two days for hourly batches */
    Instants runs;
    Strings spared; /* event times, in seconds */
} Sweep;

Sweep sweep_open(Drillee *drillee, const Vertex *input, Instants runs, int64_t batches);
/* The greatest lateness that the runs can show. */
int64_t sweep_most(const Sweep *sweep);
/* Whether the old model takes in more of the rows that are that late than the rewrite does. */
bool sweep_old_leads(const Sweep *sweep, int64_t batches);
/* The batch whose late rows the old model keeps longest, all of them, while the rewrite loses some. NO_BATCH unless
 * that is for at least `batches`. */
int64_t sweep_best_batch(const Sweep *sweep, int64_t batches);

#endif
