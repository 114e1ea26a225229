/* Which of the sources above a project's incremental models say when their rows arrived. */
#ifndef CHECKS_DEBUG_LOAD_TIMES_H
#define CHECKS_DEBUG_LOAD_TIMES_H

#include "model/ancestry.h"
#include "model/load_time.h"

typedef struct {
    const Node *source;
    LoadTime time;     /* the best that any model below gives it */
    bool driving;      /* it gives some model its rows */
    const char *fault; /* why its table or its load time cannot be read; or NULL */
} SourceTime;
typedef LIST(SourceTime) SourceTimes;

/* Adds the sources above one model that are not there yet. `named` is what flags and `meta` say for that model. */
void source_times_add(Arena *arena, ModelReader *reader, const Node *model, NamedColumns named, SourceTimes *times);
/* Looks each one's table and load time up, and reads no rows. Fails only where the connection does. */
MUST_CHECK bool source_times_try(Arena *arena, Db *db, SourceTimes times, Error *err);

#endif
