/* The differing rows, and how many copies of each still lack a cause. A cause claims rows by an SQL expression over:
 *
 *   bp_sign      1 where the first table has the surplus, -1 where the second has
 *   bp_event     the epoch of its event time
 *   bp_open      copies without a cause
 *   bp_claim     copies that the last claim took
 *   bp_legacy    copies that claims have charged to that side; likewise bp_microbatch
 *
 * In a replay it is a scratch table, to which causes add how often other tables hold each row, and it has:
 *
 *   bp_row       the id of its values, and bp_key that of its key
 *   bp_null_key  1 where a part of its key is NULL
 *
 * Where nothing may be written it is a query that grows by a step with each claim, and has the columns of its rows. */
#ifndef CHECKS_DIAGNOSE_LEDGER_H
#define CHECKS_DIAGNOSE_LEDGER_H

#include "checks/compare/compare.h"
#include "checks/diagnose/lab.h"

/* As far as a warehouse's timestamps surely reach. */
#define EARLIEST_CUT instant_of(1000, 1, 1, 0, 0, 0)
#define LATEST_CUT instant_of(9000, 1, 1, 0, 0, 0)

/* Of plan->shared. */
typedef LIST(size_t) ColumnIndexes;

bool column_indexes_contain(ColumnIndexes indexes, size_t wanted);

typedef enum {
    MATCH_ROW,
    MATCH_KEY,
    MATCH_KEY_AND_TIME,
    MATCH_ROW_AT_PEAK, /* only in the steps that hold it most often, so that a second copy has an arrival of its own */
} Match;

/* Columns of the ledger. */
typedef struct {
    const char *count;
    const char *first; /* the least and greatest bp_step, where the table has that; NULL in SQL for no match */
    const char *last;
} Measure;

typedef struct {
    const char *description;
    Measure measure;
} KnownMeasure;

typedef struct {
    const char *amount; /* copies of each row, as far as they are open; NULL in SQL counts as 0; may have windows */
    const char *detail; /* an integer of the row to tally by; or NULL */
    const char *join;   /* what those need beside the ledger; or NULL */
    Side charged;
} Claim;

typedef struct {
    int64_t detail;
    int64_t legacy; /* rows only in legacy */
    int64_t microbatch;
} Tally;

/* The rows that a claim took. */
typedef struct {
    int64_t legacy;
    int64_t microbatch;
    LIST(Tally) tallies; /* by ascending detail */
} Taken;

/* What makes two rows the same, where that is not simply their values. */
typedef struct {
    /* SQL for the id of a row whose shared columns have these values. */
    const char *(*id)(const void *context, Expressions values);
    const void *context;
} Likeness;

/* Start one with the first four fields. */
typedef struct {
    Lab *lab;
    const ComparePlan *plan;
    ColumnIndexes identity; /* the columns that make two rows the same */
    ColumnIndexes key;      /* may be empty: then rows are paired by their event time */
    Likeness likeness;      /* may be empty */
    Built differences;      /* the rows' values */
    Built table;
    Strings steps;       /* of the query, where it is one */
    const char *columns; /* that no claim changes */
    const char *row;     /* SQL for a row's id, and an order of the rows */
    const char *order;
    Strings measured;
    LIST(KnownMeasure) known;
    bool has_stand_ins; /* their bp_id is negative */
    int64_t open;
    Taken taken;  /* by the last claim */
    Window times; /* holds the event time of each row, in any zone; empty where some row has none */
} Ledger;

/* `known` is the comparison of the plan's tables. */
void ledger_open(Ledger *ledger, const Comparison *known);
/* The same, writing nothing. `rows` is a query with the `columns` named, among them bp_surplus and bp_event. Claims
 * know it as bp_difference. */
void ledger_open_reading(Ledger *ledger, const Comparison *known, const char *rows, const char *columns);
/* For a query that names bp_difference or the ledger's table. */
Rows ledger_query(Ledger *ledger, const char *query);
/* Leaves at most `amount` of each row open, and drops the rows with none. */
void ledger_narrow(Ledger *ledger, const char *amount);

/* From now on, rows are the same by this. */
void ledger_liken(Ledger *ledger, Likeness likeness);
/* One copy of each row that meets `condition` is from now on judged as a row of `table` with its key that
 * neither the ledger nor `held` has. Each table has the columns of its shape's. */
void ledger_stand_in(Ledger *ledger, const char *condition, const char *table, Side shape, const char *held,
                     Side held_shape);

/* The comparable value of each shared column in a table of that shape; with SIDE_BOTH, in `differences`. */
Expressions ledger_values(const Ledger *ledger, Side shape);
/* Those of some columns, and their names. */
Expressions ledger_picked(const Ledger *ledger, ColumnIndexes columns, Side shape);
Strings ledger_names(const Ledger *ledger, ColumnIndexes columns);
/* The ids of a row and of its key in a table of that shape. */
const char *ledger_row_id(const Ledger *ledger, Side shape);
const char *ledger_key_id(const Ledger *ledger, Side shape);
/* How `table`, which has the columns of `shape`'s table, matches each row. */
Measure ledger_measure(Ledger *ledger, const char *table, Side shape, Match match, bool has_steps);
/* How many rows of the ledger with the same key meet `condition`. */
const char *ledger_partners(Ledger *ledger, const char *condition);
/* How many rows of `table` with the same key are not in `other`. Both have the columns of `shape`'s table. */
const char *ledger_partners_missing(Ledger *ledger, const char *table, const char *other, Side shape);
/* A condition that leaves of a table of that shape the rows that are open or were just claimed. */
const char *ledger_filter(Ledger *ledger, Side shape);
/* The epoch of the event time in a table of that shape. */
const char *ledger_event(const Ledger *ledger, Side shape);

/* How many rows ledger_claim would take. */
int64_t ledger_count(Ledger *ledger, const char *amount);
/* Returns how many rows it took. */
int64_t ledger_claim(Ledger *ledger, Claim claim);
/* Selects from the rows of the last claim. `rest` may group and order. */
Rows ledger_claimed(Ledger *ledger, const char *columns, const char *rest);
/* The columns in which the rows of `amount`, or with NULL of the last claim, differ from others with their key. */
Strings ledger_changed_columns(Ledger *ledger, const char *amount);
/* The first rows of the last claim: bp_sign, then each shared column. */
Rows ledger_samples(Ledger *ledger, int64_t most);

/* Amounts. */
/* The open copies for which the other side has none left with the same value of `pairing`. */
const char *amount_unpaired(const Ledger *ledger, const char *pairing);
const char *amount_least(Lab *lab, const char *a, const char *b);
const char *amount_where(Lab *lab, const char *condition, const char *amount);

#endif
