/* What a write would leave, as a query, for a command that may not write. Each query here is in parentheses. */
#ifndef REPLAY_STRATEGY_FORESEE_H
#define REPLAY_STRATEGY_FORESEE_H

#include "replay/strategy/strategy.h"

/* One batch, or several whose rows are known to be the same whether they run together or apart. */
typedef struct {
    Window window;
    const char *query;
} BatchQuery;
typedef LIST(BatchQuery) BatchQueries;

/* Batches that are written in turn. */
typedef struct {
    BatchQueries queries; /* oldest first */
    Columns columns;      /* of each query */
    bool spans;           /* each row has an event time in the batch that selects it */
    bool keys_apart;      /* no two batches have a key in common */
} BatchSeries;

/* The table's arena, connection and warehouse are used, and the write's project and config. */

/* What the series leaves in an empty table. */
const char *foresee_batches(ModelTable *table, const ModelWrite *write, const BatchSeries *series);
/* Where batches merge: a query that gives a row if two of them share a key. Else NULL. */
const char *foresee_shared_keys(ModelTable *table, const ModelWrite *write, const BatchSeries *series);

/* The rows of `from`, which has the columns `given`, as a table of the columns `held` would store them. */
const char *foresee_stored(Sql sql, const char *from, Columns given, Columns held);

typedef struct {
    const char *stored; /* the table as it is, with the ModelTable's columns */
    const char *near;   /* those of its rows that may match an incoming one; the rest are taken not to */
    Columns incoming;   /* of the write's query */
    Windows batches;    /* that a microbatch model writes */
    /* For a write whose effect is not known: it is taken to replace the days that it has rows for, by this column. */
    const Column *event_time;
    bool hook_clears; /* a pre-hook changes the table first, so the effect is not known */
} Foresight;

/* Whether a merge gives the column a new value in a row that it matches. */
bool foresee_updates(const ModelConfig *config, const Column *column);
/* Fails where dbt would, for a query of the columns `incoming`. Types of one kind are taken to be the same. */
MUST_CHECK bool foresee_columns(ModelTable *table, const ModelWrite *write, Columns incoming, Error *err);
/* Whether the effect of the write's strategy and settings is known. */
bool foresee_knows(const ModelTable *table, const ModelWrite *write);
/* The table after the write. */
MUST_CHECK bool foresee_write(ModelTable *table, const ModelWrite *write, const Foresight *foresight, const char **out,
                              Error *err);

#endif
