/* One `migrate` while it runs:
 *
 *     convert -> replay -> decide -> again, until a round changes nothing -> runbook -> record
 *
 * It ends because each round but the last takes a model out for good, or uses up one of a model's few retries. */
#ifndef CLI_MIGRATION_MIGRATION_H
#define CLI_MIGRATION_MIGRATION_H

#include "cli/change_replay.h"
#include "convert/convert.h"

/* A selected old-style model. */
typedef struct {
    Candidate candidate;
    Facts chosen;                /* its config by flags and settings, before any fix */
    const ModelRewrite *rewrite; /* from the last conversion that it took part in */
    Findings obstacles;          /* that replays or its real table have shown; with any, it is converted no more */
    Strings fixes;
    int retries;
} Mover;

/* Models that were replayed together. */
typedef struct {
    const char *signature; /* all that their outcome depends on */
    Tasks tasks;
    Scratch *scratch;
    bool current;    /* it is of the last conversion */
    bool superseded; /* one of its models was replayed again */
} GroupReplay;

typedef struct {
    Invocation *invocation;
    Arena *arena;
    Workspace workspace; /* has the project as it is on disk */
    const Project *deferred;
    Gate gate;
    LIST(Mover) movers; /* parents first */

    const Conversion *conversion; /* the last */
    Tasks tasks;                  /* the models that it reaches, replayed; parents first */
    LIST(GroupReplay) replays;    /* of all rounds */
    Nodes blockers;               /* the models for whose sake a parent stays */
    FileChanges changes;
    MigrationRecord record;
    Ceiling left; /* of --max-statements and --max-bytes */
} Migration;

/* ---- rounds.c ---- */

/* Start with the fields up to `movers`. */
MUST_CHECK bool migration_run(Migration *migration, Error *err);
void migration_spend(Migration *migration, Ceiling spent);
/* Whether the last conversion rewrote it, and nothing has stopped it since. */
bool mover_moves(const Mover *mover);
/* By a node of either project; NULL where that is not selected. */
Mover *migration_mover(const Migration *migration, const Node *model);

/* ---- replays.c ---- */

/* Sets `tasks`, and replays those whose outcome is not known yet. Fails where that stops the whole command. */
MUST_CHECK bool migration_replay_round(Migration *migration, Error *err);
/* The last replay of a model, and its task there; NULL where it had none. */
const GroupReplay *migration_last_replay(const Migration *migration, const Node *model, const Task **task);

/* ---- decisions.c ---- */

/* Whether it is of rows of the old model that lie in no batch of a first build. */
bool finding_is_unbatched(const Finding *finding);
/* Applies fixes, and takes out the models at fault. Returns false only where every task has passed, with nothing left
 * to fix. */
bool migration_decide(Migration *migration);

/* ---- fixes.c ---- */

/* Puts the proven fixes of a replay into the mover's config. Returns whether that has changed. */
bool mover_take_fixes(const Migration *migration, Mover *mover, const ModelReport *report);

/* ---- runbook.c ---- */

/* Fills the record's runbook. Where the cutover would destroy history, it takes that model out and sets *again. */
MUST_CHECK bool migration_plan_runbook(Migration *migration, bool *again, Error *err);

/* ---- record.c ---- */

/* Fills the invocation's report. Unless the rounds are `complete`, no model has moved. */
void migration_record(const Migration *migration, bool complete);

#endif
