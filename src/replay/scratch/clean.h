/* Finds and removes the scratch tables of replays that could not do so themselves. */
#ifndef REPLAY_SCRATCH_CLEAN_H
#define REPLAY_SCRATCH_CLEAN_H

#include "replay/scratch/mark.h"

typedef enum {
    LEFTOVER_DEAD,
    LEFTOVER_KEPT,
    LEFTOVER_LIVE,
    LEFTOVER_UNREADABLE, /* such as another role's */
} LeftoverState;

/* What one replay has in the database. */
typedef struct {
    LeftoverState state;
    Mark mark;          /* only its schema and id, where it is unreadable */
    const char *reason; /* why it is unreadable */
    Relations tables;   /* less the marker */
} Leftover;
typedef LIST(Leftover) Leftovers;

/* Looks in `schema`, which is --scratch-schema, or wherever the engine can tell where that is NULL. An engine with
 * locations lists each apart: *locations are the connection's, or else its default and those of the tables in `data`.
 */
MUST_CHECK bool leftovers_find(Arena *arena, Db *db, const char *schema, Relations data, Leftovers *out,
                               Strings *locations, Error *err);
/* The marker goes last, so that a later try finds whatever this one could not drop. */
MUST_CHECK bool leftover_remove(Arena *arena, Db *db, const Leftover *leftover, Error *err);

#endif
