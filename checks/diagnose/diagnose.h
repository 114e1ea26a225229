/* Gives each row that differs between two tables one cause: by experiment after a replay, and else by what the rows
 * alone show, of two versions or of a table and its rebuild. */
#ifndef CHECKS_DIAGNOSE_DIAGNOSE_H
#define CHECKS_DIAGNOSE_DIAGNOSE_H

#include "checks/compare/compare.h"
#include "checks/diagnose/lapses/lapse.h"
#include "checks/diagnose/strays.h"

/* A proven fix of the new version, as what it does to a plan. */
typedef struct {
    size_t finding; /* among the model's */
    LIST(Edit) edits;
    Windows backfills;
} Mend;
typedef LIST(Mend) Mends;

/* The table that dbt built from the old model. */
typedef struct {
    const char *name; /* for messages; NULL where there is none */
    const char *rows; /* a query with the replayed table's columns; NULL where its rows cannot be matched with those */
    bool far_apart;
} RealTable;

typedef struct {
    const ComparePlan *plan;       /* legacy against microbatch; the model has its comparison */
    const ComparePlan *stray_plan; /* the full refresh against microbatch */
    const Comparison *stray;
    Strings key;     /* --key, if it was given */
    bool experiment; /* else rows are only counted */
    RealTable real;
    Strays *strays;
    bool hour_is_free;  /* the job runs once a batch, and nothing says when in it */
    bool early_matters; /* then, a run at the very start of a batch would see fewer rows */
} CauseSearch;

/* Adds findings and notes. An experiment that the database or a template refuses becomes a note, and its rows go to a
 * later cause. After an ERROR_BUDGET the findings stand all the same: those that were complete, and the rest of the
 * rows as `unexplained`. */
MUST_CHECK bool causes_find(Lab *lab, const CauseSearch *search, ModelReport *model, Mends *mends, Error *err);

/* What is known of two tables that no replay built. */
typedef struct {
    const char *model;     /* the microbatch model's name, for commands */
    Period period;         /* its batch size */
    Instant now;           /* later rows lie in the future */
    const char *loaded_at; /* a column of both tables, or NULL */
    bool skip;             /* run no query: every row is unexplained */
} TableSearch;

/* After compare_run, and in its snapshot. Only reads, so any failure is an error. */
MUST_CHECK bool causes_find_in_tables(Arena *arena, Db *db, const ComparePlan *plan, const TableSearch *search,
                                      ModelReport *model, Error *err);

/* Gives each lapse that is not pending its cause. Sends no statement. */
void causes_find_in_lapses(Arena *arena, Db *db, const LapseSearch *search, ModelReport *model);

#endif
