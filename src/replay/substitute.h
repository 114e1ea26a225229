/* What the files that implement moment.h share. */
#ifndef REPLAY_SUBSTITUTE_H
#define REPLAY_SUBSTITUTE_H

#include "replay/moment.h"

/* A filtered ref is first rendered as a name in this schema, so that the redirect sees whether an alias follows. */
#define FILTERED_SCHEMA "batchproof_filtered"

/* What stands for an input at this moment. */
struct Substitute {
    const Vertex *vertex;
    const char *placeholder; /* of a filtered ref; else NULL */
    const char *sql;         /* NULL while it is being made */
    const char *event_time;  /* by which a filtered ref is cut */
    const char *name;        /* of a filtered ref, as dbt renders it whole */
};

Sql moment_sql(const Moment *moment);
MUST_CHECK bool moment_input_columns(Moment *moment, Arena *arena, const Vertex *input, Columns *out, Error *err);

#endif
