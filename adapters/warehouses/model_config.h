/* The settings of a model that decide what dbt writes. dbt/config.h reads them from a node. */
#ifndef ADAPTERS_WAREHOUSES_MODEL_CONFIG_H
#define ADAPTERS_WAREHOUSES_MODEL_CONFIG_H

#include "base/instant.h"
#include "base/json.h"

typedef struct {
    const char *name;
    const char *type; /* its data_type as written, or NULL */
    bool quote;
} ContractColumn;

typedef struct {
    const char *type; /* not_null, unique, primary_key, foreign_key, check or custom */
    Strings columns;
    const char *expression; /* or NULL */
} Constraint;

typedef struct {
    bool alias_types;
    LIST(ContractColumn) columns;
    LIST(Constraint) constraints; /* of its columns and of the model */
} Contract;

typedef struct {
    const char *materialized;
    const char *strategy;        /* incremental_strategy as written; NULL leaves it to the warehouse */
    bool microbatch;             /* incremental, with that strategy */
    bool stops_at_begin;         /* its lookback, as in dbt 2; that of dbt 1 runs batches before `begin` */
    bool key_is_list;            /* its unique_key; some adapters treat a list of one unlike a string */
    bool ignores_partition_list; /* in an experiment */
    Strings unique_key;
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
    const Contract *contract; /* NULL unless it is enforced */
    const json_t *all;        /* for the keys of one adapter */
} ModelConfig;

/* One adapter's keys. Text that is absent or empty is NULL; a string counts as a list of one. */
const json_t *model_setting(const ModelConfig *config, const char *key);
const char *model_setting_text(const ModelConfig *config, const char *key);
bool model_setting_is_true(const ModelConfig *config, const char *key);
Strings setting_list(Arena *arena, const json_t *value);

/* The columns of a setting between `opening` and `closing`, such as " cluster by (" and ")"; empty where it has none.
 */
const char *setting_clause(Arena *arena, const ModelConfig *config, const char *key, const char *opening,
                           const char *closing);

/* One item of a list of partition columns: a column, or one of Iceberg's transforms of it, such as days(at). */
typedef struct {
    const char *column; /* without quotes */
    enum {
        TERM_VALUE,
        TERM_PERIOD,
        TERM_OTHER /* such as bucket(16, id) */
    } form;
    Period period;
} PartitionTerm;

PartitionTerm partition_term(Arena *arena, const char *text);
/* Whether the names of a query's columns end with these, in their order. */
bool partitions_come_last(Strings columns, Strings partitions);

/* A partition_by that is a mapping: one field, cut by time or into ranges of integers. */
typedef struct {
    const char *field;
    const char *data_type; /* lower case */
    Period granularity;
    bool is_integer;
    int64_t start; /* of an integer range */
    int64_t end;
    int64_t interval;
    bool copies;
    Strings listed; /* the `partitions` config, as SQL */
} Partitioning;

/* One key of that mapping as written, or NULL. */
const char *partitioning_text(const ModelConfig *config, const char *key);
MUST_CHECK bool partitioning_read(Arena *arena, const ModelConfig *config, Partitioning *out, Error *err);

#endif
