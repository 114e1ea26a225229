/* Writes a model's table as a replay does, for the tests of strategies. */
#ifndef TESTS_MODEL_TABLE_H
#define TESTS_MODEL_TABLE_H

#include "replay/strategy/strategy.h"

/* A table of `stored` rows is written once more with `incoming`. Rows are VALUES lists of (id, at, note), in which
 * D1, D2 and D3 stand for noon on 1, 2 and 3 March 2025; or whole queries. A batch is always 2 March. */
typedef struct {
    const char *warehouses; /* parted by spaces */
    const char *config;     /* JSON with ` for ", less the braces; `flags` in it are the project's */
    const char *stored;
    const char *incoming;
    const char *rows;    /* the table's ids and notes afterwards, sorted: "1a 2b -c"; NULL shows as - */
    const char *error;   /* or else a part of the error and its hint */
    const char *columns; /* the table's afterwards; or NULL */
    const char *engine;  /* "postgres" or "sqlite"; NULL for both */
} WriteCase;

/* Also holds what replay/strategy/foresee.h says of the write against it. */
void expect_write(WriteCase test);
/* A config from JSON as above. Microbatch gets the event_time `at` and daily batches. */
ModelConfig test_model_config(const char *config);

#endif
