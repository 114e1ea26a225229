/* Reads the settings of a node that decide what dbt writes, and checks their types. */
#ifndef DBT_CONFIG_H
#define DBT_CONFIG_H

#include "adapters/warehouses/model_config.h"
#include "dbt/project.h"

enum {
    CONFIG_LOOKBACK_LIMIT = 100000 /* batches */
};

/* Refuses what dbt's parser refuses, such as microbatch without `begin`, and says how to mend it. Fails with
 * the problem of a node that has one. */
MUST_CHECK bool config_read(Arena *arena, const Node *node, ModelConfig *out, Error *err);
/* One key as text; NULL where it is absent or no string. */
const char *config_text(const Node *node, const char *key);
bool node_is_incremental(const Node *node);
/* The Jinja of each hook under "pre-hook" or "post-hook". */
Strings config_hooks(Arena *arena, const Node *node, const char *key);

#endif
