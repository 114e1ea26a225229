/* What dbt says of its last run, in run_results.json. */
#ifndef DBT_RUN_RESULTS_H
#define DBT_RUN_RESULTS_H

#include "base/windows.h"
#include "dbt/project.h"

typedef struct {
    const char *path;
    const json_t *results; /* NULL where there is no such file */
} RunResults;

MUST_CHECK bool run_results_read(Arena *arena, const char *path, RunResults *out, Error *err);

typedef struct {
    const char *status; /* as dbt has it, such as "partial success"; NULL where the model did not fail */
    Windows batches;    /* that failed or were skipped, oldest first */
} RunFailure;

/* A result for the same model in another table, as from another target, is passed over. */
RunFailure run_results_failure(Arena *arena, const RunResults *results, const Lexicon *lexicon, const Node *model);

#endif
