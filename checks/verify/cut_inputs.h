/* A model that is not on microbatch reads its inputs whole. A database can push a filter on its result down to them
 * only where the time passes through unchanged. */
#ifndef CHECKS_VERIFY_CUT_INPUTS_H
#define CHECKS_VERIFY_CUT_INPUTS_H

#include "checks/verify/model_query.h"
#include "checks/verify/subject.h"

typedef struct {
    const Vertex *vertex;
    const Column *time;
} TimedInput;
typedef LIST(TimedInput) TimedInputs;

/* The tables that the model reads by its event time, and their columns for that. */
TimedInputs timed_inputs(const Subject *subject);
bool timed_inputs_have(TimedInputs inputs, const Vertex *vertex);
/* Cuts the inputs of the query to the window, where that provably leaves its rows of that window as they are. */
MUST_CHECK bool cut_inputs(const Subject *subject, Window window, ModelQuery *query, bool *cut, Error *err);

#endif
