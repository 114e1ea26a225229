/* What the seven drills share. Each plays one trouble on both versions of a model, and finds how much each survives. */
#ifndef CHECKS_DRILLS_DRILL_H
#define CHECKS_DRILLS_DRILL_H

#include "checks/compare/compare.h"
#include "checks/drills/field.h"
#include "checks/drills/reach.h"

/* One version of the model. */
typedef struct {
    const Version *version;
    Side side;
    Reach reach;
} Contender;

/* A model that is drilled. */
typedef struct {
    Field *field;
    const TestedModel *tested;
    CompareOptions comparison;
    bool proves; /* its fixes, by playing them */
    Contender legacy;
    Contender microbatch;
    EvidenceTable plays; /* of the drill in hand */
} Drillee;

typedef struct {
    DrillRecord record;
    const char *shortfall; /* a sentence, where the rewrite survives less; else NULL */
    Fix fix;
    /* These two of `late`, where the rewrite survives as much. */
    const char *caution;     /* a sentence, where the old model keeps a part of the rows that are later */
    int64_t old_still_reads; /* a lateness beyond both limits at which the old model took rows in all the same; or 0 */
} Drilled;

Drillee drillee_of(Field *field, const TestedModel *tested, CompareOptions comparison, bool proves);
/* How long the runs must go on to show where each version's limit lies. */
int64_t drillee_duration(const Drillee *drillee);

#define drill_text(drillee, ...) arena_printf((drillee)->field->arena, __VA_ARGS__)
PRINTF_LIKE(2, 3) Drilled not_drilled(const Drillee *drillee, const char *format, ...);

Survival survival_of_answer(bool survives);
/* "4 days", or with `at_least` "at least 4 days". */
Survival survival_of_limit(const Drillee *drillee, int64_t batches, bool at_least);
/* Has the unit, and the shortfall where the rewrite's limit is the lower. */
Drilled drilled_limits(const Drillee *drillee, const char *title, Survival legacy, Survival microbatch);
/* Whether the rewrite does worse in this outcome of a drill than in the other. Any is worse than none. */
bool drilled_is_worse(const Drilled *drilled, const Drilled *other);

/* The largest N from `least` to `most` that `survives` holds for. It holds for `least`, and for none above one that
 * fails. A right guess takes two calls. */
typedef struct {
    bool (*survives)(void *context, int64_t batches);
    void *context;
    int64_t least;
    int64_t most;
    int64_t guess;
} LimitSearch;

int64_t search_limit(const Field *field, const LimitSearch *search);

Drilled drill_late(Drillee *drillee);
Drilled drill_run_hour(Drillee *drillee);
Drilled drill_outage(Drillee *drillee);
Drilled drill_failed_batch(Drillee *drillee);
Drilled drill_rerun(Drillee *drillee);
Drilled drill_resent(Drillee *drillee);
Drilled drill_deleted(Drillee *drillee);
/* For one driving input of the rewrite. */
Drilled drill_late_input(Drillee *drillee, const Vertex *input);

#endif
