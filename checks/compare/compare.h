/* Two tables, compared by columns, by days and as multisets of rows. Only reads. */
#ifndef CHECKS_COMPARE_COMPARE_H
#define CHECKS_COMPARE_COMPARE_H

#include "adapters/db.h"
#include "verdict/record.h"

typedef struct {
    const char *column;
    double amount;
    bool relative; /* `amount` is a share of the larger of the two values, and below 1 */
    bool of_times; /* the column holds times, which may be `duration` apart; `amount` is not read */
    int64_t duration;
} Tolerance;

/* The first table's column `legacy` is the second's `microbatch`. */
typedef struct {
    const char *legacy;
    const char *microbatch;
} Rename;
typedef LIST(Rename) Renames;

typedef struct {
    const char *event_time;
    bool timeless; /* there is no event time: no column below names one, bp_event is NULL, and no days are listed */
    Strings key;   /* may be empty */
    Strings ignored;
    LIST(Tolerance) tolerances;
    Renames renames;   /* the other options take either name; one that could mean two columns is the legacy table's */
    const char *where; /* or NULL */
    int64_t samples;
    bool exact;            /* use no hash */
    const char *titles[2]; /* what errors call the two tables; NULL for "the legacy table" and its partner */
} CompareOptions;

/* A column that both tables have, and that is not ignored. */
typedef struct {
    Column legacy;
    Column microbatch;
    Column common; /* the type in which they are compared */
    bool retyped;  /* the two types differ */
    /* How far two values may be apart. At most one of these is above 0. */
    double tolerance;
    double relative_tolerance;
    int64_t time_tolerance;
} SharedColumn;

/* How two tables are to be compared. */
typedef struct {
    CompareOptions options;
    const char *legacy; /* a relation's SQL, or a query in parentheses */
    const char *microbatch;
    Columns legacy_columns;
    Columns microbatch_columns;
    Renames renames; /* as the tables spell them */
    LIST(SharedColumn) shared;
    LIST(size_t) key;   /* indexes into shared; empty where a column of the key is ignored */
    Column legacy_time; /* the event time, which may be ignored as a value */
    Column microbatch_time;
    Db *second; /* the caller may set a connection that sees the same data, to read both tables at once */
} ComparePlan;

/* Reads the columns, and refuses options that name none of them. */
MUST_CHECK bool compare_plan(Arena *arena, Db *db, const char *legacy, const char *microbatch,
                             const CompareOptions *options, ComparePlan *out, Error *err);
/* The same where the columns are known: start the plan with its first five fields. */
MUST_CHECK bool compare_plan_described(Arena *arena, Db *db, ComparePlan *plan, Error *err);
/* The scope entries for the options. */
void compare_add_scope(Arena *arena, const ComparePlan *plan, ModelReport *model);
/* Fills model->comparison, the verdict, and the scope entries for the options. Adds no finding. Where the tables
 * can change, call it inside a snapshot. */
MUST_CHECK bool compare_run(Arena *arena, Db *db, const ComparePlan *plan, ModelReport *model, Error *err);

/* The comparable value of a shared column in its common type, as read from a table shaped like `side`'s. */
Expression compare_value(Sql sql, const SharedColumn *column, Side side);

/* A query for the rows that differ, each distinct row once:
 *   c0, c1, ...  compare_value of each shared column, in order
 *   bp_event     sql_epoch of its event time
 *   bp_surplus   how many more copies legacy has; negative where microbatch has more
 * The surpluses add up to only_in_legacy and only_in_microbatch. `known`, from compare_run on the same tables, lets
 * it read only the days that differ; or NULL. */
const char *compare_difference_query(Sql sql, const ComparePlan *plan, const Comparison *known);

#endif
