/* What `compare` does with two tables that exist: their comparison and its causes, from one reading. */
#ifndef CLI_TABLE_PAIR_H
#define CLI_TABLE_PAIR_H

#include "checks/compare/compare.h"
#include "cli/options.h"
#include "dbt/project.h"

typedef struct {
    Relation relation; /* as db_find gave it */
    const Node *model; /* gives the defaults; or NULL */
} ComparedTable;

/* The flags of `compare`, read. */
typedef struct {
    CompareOptions options;
    const char *loaded_at; /* or NULL */
    Instant now;
    bool has_period;
    Period period;
    bool no_diagnose;
} PairSettings;

typedef struct {
    ComparedTable legacy;
    ComparedTable microbatch;
    PairSettings settings;
} TablePair;

MUST_CHECK bool pair_settings_read(Arena *arena, const Arguments *arguments, PairSettings *out, Error *err);
/* Whether its two names mean one table. */
bool table_pair_is_one_table(Arena *arena, const Db *db, const TablePair *pair);
/* Adds to `model`, which a failure leaves as it was. */
MUST_CHECK bool table_pair_compare(Arena *arena, Db *db, const TablePair *pair, ModelReport *model, Error *err);

#endif
