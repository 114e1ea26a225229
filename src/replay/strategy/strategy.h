/* What dbt's incremental materialization does to a table, as each warehouse does it, on any engine. */
#ifndef REPLAY_STRATEGY_STRATEGY_H
#define REPLAY_STRATEGY_STRATEGY_H

#include "adapters/warehouses/warehouse.h"
#include "dbt/config.h"
#include "model/independence.h"
#include "replay/scratch/scratch.h"

/* A model's scratch table, over all of its runs. Start it with the first five fields set. */
typedef struct {
    Arena *arena;
    Db *db;
    Scratch *scratch;
    const Warehouse *warehouse;
    Relation relation;
    bool is_reference; /* only a diagnosis reads it, so it gets no index that could fail it */
    bool exists;
    Columns columns;      /* once it exists; a caller that alters it, or only lists its writes, sets them */
    Instant empty_from;   /* no row has an event time from then on; a caller that writes to it sets ANY_TIME */
    bool needs_staging;   /* the engine has refused its query inside a write */
    bool span_has_failed; /* so later ones are staged and looked at first */
} ModelTable;

#define ANY_TIME INT64_MAX

/* One run of a model, or one batch. */
typedef struct {
    const Project *project;
    const ModelConfig *config;
    const char *query;   /* ready to run: its inputs redirected, its clock stopped, no semicolon */
    const Window *batch; /* or NULL */
    Instant now;         /* for the clock in predicates and other SQL from the config */
    /* Makes SQL from the config, such as a predicate that reads {{ this }}, as ready as the query is. */
    bool (*prepare)(void *context, Arena *arena, const char *fragment, const char **out, Error *err);
    void *context;
    const char *this_alias;    /* what `prepare` makes of {{ this }} before a column, as SQL; or NULL */
    const Independence *proof; /* of the query; or NULL */
    bool self_contained;       /* no hook, header or run_query can have changed what the query means */
    int64_t *rows_written;     /* or NULL; else the write leaves out nothing that dbt does, and counts its rows */
} ModelWrite;

/* The strategy that dbt would use, with the warehouse's default filled in. */
const char *strategy_name(const Warehouse *warehouse, const ModelConfig *config);
/* Whether a write replaces the rows that have the same unique_key. */
bool strategy_merges_by_key(const Warehouse *warehouse, const ModelConfig *config);
/* 0 for a model that is not incremental. */
WriteMethod strategy_method(const Warehouse *warehouse, const ModelConfig *config);
/* Whether each incremental run replaces every row of the table. */
bool strategy_overwrites_table(Arena *arena, const Project *project, const Warehouse *warehouse,
                               const ModelConfig *config);
/* When a write matches the query's columns to the table's by position, as a phrase such as "on clusters before runtime
 * 12.2"; NULL where it always goes by name. A replay writes by position only where that is ON_EVERY_VERSION. */
const char *strategy_by_position(const Warehouse *warehouse, const ModelConfig *config);
/* Whether a batch is deleted before its query runs, so that a query that fails leaves it empty. */
bool strategy_deletes_first(const Warehouse *warehouse, const ModelConfig *config);
/* How many statements that read or write rows dbt sends for one batch, or one run without batches. */
int64_t strategy_statements(const Warehouse *warehouse, const ModelConfig *config);
/* Refuses, with the mend, a config that dbt would refuse on an incremental run. */
MUST_CHECK bool strategy_check(const Warehouse *warehouse, const ModelConfig *config, Error *err);
/* What dbt would do to this model's table and a replay does not, as phrases for a report's scope. */
Strings strategy_gaps(Arena *arena, const Project *project, const Warehouse *warehouse, const Dialect *engine,
                      const ModelConfig *config);
/* The query with the types of the model's contract, where the engine tries that; else the query itself. */
const char *contract_cast(Sql sql, const Warehouse *warehouse, const ModelConfig *config, const char *query);
/* Creates the table from the query, or applies on_schema_change and the strategy. A materialization other than
 * incremental builds it anew. Fails where dbt would fail. An ERROR_SQL in the query has its position within it. */
MUST_CHECK bool strategy_write(ModelTable *table, const ModelWrite *write, Error *err);
/* Notes the columns that the table has now. */
void table_set_columns(ModelTable *table, Columns columns);
/* Starts `table` with the rows of `original`, and the indexes or partitions of `config`. */
MUST_CHECK bool table_copy(ModelTable *table, const ModelConfig *config, const ModelTable *original, Error *err);

#endif
