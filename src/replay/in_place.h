/* Finds the real table of a vertex, and the columns that tell when its rows came and went. */
#ifndef REPLAY_IN_PLACE_H
#define REPLAY_IN_PLACE_H

#include "replay/replay.h"

/* Fills the table and the columns of vertex->source. Unless it is `needed`, the table may stay NULL. */
MUST_CHECK bool in_place_locate(const Replay *replay, Vertex *vertex, bool needed, Error *err);
/* Fills its load and removal times. */
MUST_CHECK bool in_place_read_times(const Replay *replay, Vertex *vertex, Error *err);
/* A column or SQL expression over `from`, which has the vertex's columns. The error names both. */
MUST_CHECK bool in_place_time(const Replay *replay, Vertex *vertex, const char *from, const char *written,
                              TimeColumn *out, Error *err);
/* What says when the rows of its own table arrived. */
LoadTime in_place_own_load_time(const Replay *replay, const Vertex *vertex);
/* The column of its table that passes on the load time of the one source that its rows come from; or NULL. */
const char *in_place_inherited_load_time(const Vertex *vertex);
/* The column that a flag names for the vertex; or NULL. */
const char *in_place_flag(const Replay *replay, NamedColumns flags, const Vertex *vertex);
/* The node as the project being checked has it, which says how the table is read; else its own. */
const Node *in_place_current_node(const Replay *replay, const Vertex *vertex);

#endif
