/* The rows of a driving input that a drill delays, sends again or deletes. They are a part of one batch, so that a
 * max() moves on with the rest. */
#ifndef CHECKS_DRILLS_VICTIMS_H
#define CHECKS_DRILLS_VICTIMS_H

#include "checks/drills/drill.h"

/* Of a batch, as its own last run parts it. */
typedef enum {
    BEFORE_THE_RUN,
    AFTER_THE_RUN,
} BatchPart;

typedef struct {
    const Vertex *input; /* as the rewrite reads it */
    BatchPart part;
    Window events;
    bool halved;   /* all rows there have one time, so a checksum picks about half */
    bool is_whole; /* no row of that part is spared */
    Instant since; /* they all came after this, the first run */
    Instant came;  /* the first of them */
    int64_t batch; /* its number */
} Victims;
typedef LIST(Victims) VictimSets;

/* Runs the drill on each driving input that has an event time, and gives the worst outcome for the rewrite. */
Drilled victims_drill_each_input(Drillee *drillee, Drilled (*drill)(Drillee *, const Vertex *input));
/* Why the input's rows cannot be drilled; or NULL. */
const char *victims_obstacle(const Drillee *drillee, const Vertex *input);
/* The input or its twin; NULL where neither gives the old model timed rows. */
const Vertex *victims_as_legacy_reads(const Drillee *drillee, const Vertex *input);

/* One set for each part of the first batches that has rows, the earliest first. */
VictimSets victims_find(Drillee *drillee, const Vertex *input, Instants runs);
VictimSets victims_find_in_batch(Drillee *drillee, const Vertex *input, Instants runs, int64_t batch);
/* The first set without which each version's table would be the worse, from that part where it has any; or NULL. */
const Victims *victims_choose(Drillee *drillee, VictimSets sets, BatchPart wanted, Plan calm);
/* For when there is none. */
Drilled victims_lacking(const Drillee *drillee, const Vertex *input, VictimSets sets);

/* `plan`, with the trouble of that kind befalling them at `time`. */
Plan victims_trouble(const Drillee *drillee, Plan plan, const Victims *victims, EditKind kind, Instant time);
void victims_record(const Drillee *drillee, const Victims *victims, Drilled *drilled);

#endif
