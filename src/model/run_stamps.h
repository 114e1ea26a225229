/* Columns that say nothing of their row, only of the run that wrote it: the clock, the invocation, a random id. */
#ifndef MODEL_RUN_STAMPS_H
#define MODEL_RUN_STAMPS_H

#include "model/reader.h"

#define RANDOM_CALLS "random rand uuid uuidv4 uuidv7 gen_random_uuid uuid_generate_v4 uuid_string generate_uuid nextval"

typedef enum {
    RUN_STAMP_NONE,
    RUN_STAMP_KEPT,  /* of an incremental model above, whose table keeps it until that row is built again */
    RUN_STAMP_FRESH, /* every run gives it a new value */
} RunStamp;

/* By the SQL of the model and of those above it. A column that also holds anything of an input's own is none. */
RunStamp model_run_stamp(ModelReader *reader, const Node *model, const char *column);
/* Whether a time is made of such stamps alone, so that a row gets another when it is built again. A table that is
 * keyed, partitioned or cut by its stamp holds one snapshot for each run, and the stamp is then its event time. */
bool model_time_is_run_stamp(ModelReader *reader, const Node *model, const char *column);
/* Whether the time of the run has a part in it, as in an age. A total that the clock only bounds is no such column. */
bool model_column_ages(ModelReader *reader, const Node *model, const char *column);

#endif
