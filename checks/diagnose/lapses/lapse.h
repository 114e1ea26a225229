/* The evidence that a real table gives against its rebuild: its differing rows, counted by hour or day and by what is
 * around them. One statement counts them all, so these causes send none. */
#ifndef CHECKS_DIAGNOSE_LAPSES_LAPSE_H
#define CHECKS_DIAGNOSE_LAPSES_LAPSE_H

#include "base/windows.h"
#include "checks/compare/compare.h"

typedef enum {
    LAPSE_MISSING,
    LAPSE_CHANGED,  /* the other side has it with other values: the same key, or for want of one the same time */
    LAPSE_COPY,     /* of a row or a key that the rebuild has less often */
    LAPSE_GONE,     /* the rebuild has nothing of it */
    LAPSE_REPEATED, /* the rebuild has a key more often than a merge lets the table */
} LapseKind;

typedef struct {
    Window window; /* an hour or a day; ALL_TIME for rows without an ordinary time */
    LapseKind kind;
    bool extra; /* the table has these rows; else it lacks them */
    int64_t rows;
    bool in_empty_period; /* the table has nothing of their batch */
    bool at_end;          /* they follow all that it has of their batch */
    bool shrinks;         /* changed totals, which sum up less in the rebuild */
    bool is_lowered;      /* changed totals, of which some one is lower there */
    bool is_history;      /* the table has rows or values here that its parents may have lost */
    bool expired;         /* and they precede all that the rebuild has, or that an input holds */
    bool beside_null_key; /* the table has a row of their hour or day with a NULL in its key */
    bool loaded_later;    /* than all that the table has of their hour or day */
    int64_t least_late;   /* batches between their time and their load time; both 0 where that is not known */
    int64_t most_late;
    bool pending;
    const char *cause; /* once one has claimed them */
} Lapse;
typedef LIST(Lapse) Lapses;

typedef struct LapseSearch {
    Lapses lapses;
    const ComparePlan *plan; /* the table as its legacy side, and the rebuild as the other */
    Period period;           /* the batch size */
    bool batched;
    int64_t lookback;
    bool by_maximum; /* its filter starts from the max() of its own table */
    bool has_totals;
    const char *run_fails;   /* why dbt cannot write the query's columns; or NULL */
    const char *loaded_at;   /* a column of both, or NULL */
    Strings changed_columns; /* where a key tells */
    Windows failed;          /* batches */
    const char *results;     /* the file that says so */
} LapseSearch;

#endif
