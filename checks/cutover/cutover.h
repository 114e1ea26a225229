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

    bool is_whole;          /* all from `begin` on was examined */
    int64_t outside_rows;   /* where it is whole: those that lie in no batch */
    int64_t unbatched_rows; /* of the old model, that a first build lacks */
    Instant newest;         /* the start of its last day with rows; or NO_INSTANT */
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

/* NULL for a node that does not move. */
const OldTable *cutover_table(const Cutover *cutover, const Node *node);

typedef bool LapseTest(const OldTable *table, const Lapse *lapse);
/* The table's rows in the lapses that pass the test. */
int64_t table_rows(const OldTable *table, LapseTest *test);
/* Rows, or totals of rows, that the sources no longer hold. A full refresh would lose these. */
int64_t table_history(const OldTable *table);
/* Totals for which a rebuild gives less. */
bool lapse_is_lowered(const Lapse *lapse);
/* These two are known once the repair is planned. */
bool lapse_is_rewritten(const OldTable *table, const Lapse *lapse);
bool lapse_stays(const OldTable *table, const Lapse *lapse);
/* Whether its rewrite asks for other partitions than it has. */
bool table_needs_partitions(const Cutover *cutover, const OldTable *table);

/* ---- ordinary_run.c ---- */

typedef struct {
    RunbookStep step; /* its `why` tells only of the others, and is empty or starts with a space */
    bool *tables;     /* that it runs, by their place */
    Nodes others;     /* that it builds, and that do not move */
} RunCommand;
typedef LIST(RunCommand) RunCommands;

/* Runs these tables, or with NULL all, and what lies between them. Only a snapshot makes that several commands. */
RunCommands cutover_ordinary_run(const Cutover *cutover, const bool *chosen, bool with_missing_parents);

/* ---- steps.c ---- */

void cutover_add_steps(Cutover *cutover, const RepairPlan *repair);
/* By their place among the tables; NULL means all. */
Strings cutover_names(const Cutover *cutover, const bool *chosen);
const char *cutover_selectors(const Cutover *cutover, const bool *chosen);

/* ---- confirmation.c ---- */

void cutover_add_confirmation(Cutover *cutover);

/* ---- way_back.c ---- */

void cutover_add_way_back(Cutover *cutover);
/* Whether a second run on the same rows adds them again. */
bool old_model_appends_blindly(const Cutover *cutover, const Node *before);

#endif
