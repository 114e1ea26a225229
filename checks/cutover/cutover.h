/* A runbook while it is planned, for the files of this folder. */
#ifndef CHECKS_CUTOVER_CUTOVER_H
#define CHECKS_CUTOVER_CUTOVER_H

#include "checks/cutover/runbook.h"
#include "checks/verify/repair.h"

/* The table that an old model has left, and that its rewrite takes over. */
typedef struct {
    const Node *model;
    const Node *before;
    const char *name;
    Patient *patient;    /* has an examination, unless the table is missing or unknown */
    bool is_missing;     /* in this target */
    bool lacks_parents;  /* and so is a table that it reads */
    const char *unknown; /* why it could not be examined; or NULL */

    bool is_whole;        /* all from `begin` on was examined */
    int64_t outside_rows; /* where it is whole: those that lie in no batch */
    Instant newest;       /* the start of its last day with rows; or NO_INSTANT */
} OldTable;

typedef struct {
    Arena *arena;
    const CutoverRequest *request;
    Production production;
    Patient *patients;     /* in the order of the production's reach */
    LIST(OldTable) tables; /* parents first */
    Runbook *out;
} Cutover;

/* ---- tables.c ---- */

/* Fills `tables`, and each patient's complaint. */
MUST_CHECK bool cutover_examine(Cutover *cutover, Error *err);

typedef bool LapseTest(const OldTable *table, const Lapse *lapse);
/* The table's rows in the lapses that pass the test. */
int64_t table_rows(const OldTable *table, LapseTest *test);
/* Rows, or totals of rows, that the sources no longer hold. A full refresh would lose these. */
int64_t table_history(const OldTable *table);
/* These two are known once the repair is planned. */
bool lapse_is_rewritten(const OldTable *table, const Lapse *lapse);
bool lapse_stays(const OldTable *table, const Lapse *lapse);
/* Whether its rewrite asks for other partitions than it has. */
bool table_needs_partitions(const Cutover *cutover, const OldTable *table);

/* ---- steps.c ---- */

void cutover_add_steps(Cutover *cutover, const RepairPlan *repair);
/* By their place among the tables; NULL means all. */
Strings cutover_names(const Cutover *cutover, const bool *chosen);
const char *cutover_dbt_run(const Cutover *cutover, const bool *chosen, const char *flags);
const char *cutover_selectors(const Cutover *cutover, const bool *chosen);

/* ---- confirmation.c ---- */

void cutover_add_confirmation(Cutover *cutover);
/* The command that verifies these tables. `flags` each follow a space. */
const char *cutover_verify_command(const Cutover *cutover, const bool *chosen, const char *flags);

/* ---- way_back.c ---- */

void cutover_add_way_back(Cutover *cutover);

#endif
