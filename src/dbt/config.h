/* The settings of a node that decide what dbt writes, with their types checked. */
#ifndef DBT_CONFIG_H
#define DBT_CONFIG_H

#include "dbt/project.h"

enum {
    CONFIG_LOOKBACK_LIMIT = 100000 /* batches */
};

typedef struct {
    const char *materialized;
    const char *strategy; /* incremental_strategy as written; NULL leaves it to the warehouse */
    bool microbatch;      /* incremental, with that strategy */
    Strings unique_key;
    bool key_is_list; /* some adapters treat a list of one unlike a string */
    Strings predicates;
    Strings merge_update_columns;
    Strings merge_exclude_columns;
    const char *on_schema_change;
    const char *event_time; /* or NULL */
    Period batch_size;      /* these three are set for microbatch alone */
    Instant begin;          /* any offset discarded, as dbt does */
    int64_t lookback;
    Strings pre_hooks; /* Jinja */
    Strings post_hooks;
    const char *sql_header;
    const json_t *all; /* for the keys of one adapter */
} ModelConfig;

/* Refuses what dbt's parser refuses, such as microbatch without `begin`, and says how to mend it. Fails with
 * the problem of a node that has one. */
MUST_CHECK bool config_read(Arena *arena, const Node *node, ModelConfig *out, Error *err);
/* One key as text; NULL where it is absent or no string. */
const char *config_text(const Node *node, const char *key);
/* The Jinja of each hook under "pre-hook" or "post-hook". */
Strings config_hooks(Arena *arena, const Node *node, const char *key);

#endif
