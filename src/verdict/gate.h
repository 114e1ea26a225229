/* Lets known findings through: --accept, --max-diff and --baseline. A finding that passes stays in the report, marked
 * with what let it through. */
#ifndef VERDICT_GATE_H
#define VERDICT_GATE_H

#include "verdict/record.h"

#include <jansson.h>

typedef struct {
    Strings accepted_codes;
    const char *max_diff; /* as written, or NULL */
    double max_amount;
    bool max_is_percent;
    const char *baseline_path;
    const json_t *baseline; /* the report's `models`, or NULL */
    bool any_rows;          /* the baseline is of other runs, so its numbers of rows say nothing */
} Gate;

/* Whether it counts rows that differ between the versions. A different column or type does not. */
bool finding_is_rows(const Finding *finding);
bool gate_accepts_lost_rows(const Gate *gate);
/* The model has its name by now. Threads may share a gate. */
void gate_apply(Arena *arena, const Gate *gate, ModelReport *model);

#endif
