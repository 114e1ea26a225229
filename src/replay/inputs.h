/* Finds what a version reads, where each input is, and which column tells when its rows arrived. */
#ifndef REPLAY_INPUTS_H
#define REPLAY_INPUTS_H

#include "replay/replay.h"

MUST_CHECK bool inputs_plan(Replay *replay, Version *version, Error *err);
/* Each is NULL where there is none. */
Input *inputs_by_node(const Version *version, const Node *node);
Input *inputs_by_name(const Version *version, const Relation *name);
/* A column or SQL expression over an input, with its type. Refuses one that holds no times. */
MUST_CHECK bool input_time_column(const Replay *replay, const Input *input, const char *from, const char *written,
                                  TimeColumn *out, Error *err);
/* Gives a rebuilt input its columns, and the times that flags name on it. `query` is its SQL in parentheses. */
MUST_CHECK bool inputs_time_rebuilt(const Replay *replay, Input *input, const char *query, Error *err);
/* Adds a table that the SQL names without ref or source. *out is NULL where there is no such table. */
MUST_CHECK bool inputs_add_named(Replay *replay, Version *version, const Relation *name, Input **out, Error *err);

#endif
