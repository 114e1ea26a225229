/* A connection as dbt uses it. dbt opens a new one for each model and each batch, so a setting or a temporary object
 * lasts for one such step. */
#ifndef REPLAY_SESSION_H
#define REPLAY_SESSION_H

#include "replay/scratch/scratch.h"

typedef struct {
    Relation name;    /* with a NULL identifier once it is dropped */
    const char *drop; /* the statement */
} Temporary;

/* One thread uses it at a time. */
typedef struct {
    Db *db; /* its own where there is one to spare; else it takes turns on that of `first` */
    Db *first;
    Scratch *scratch;
    Arena memory; /* for what is learned in it, until the replay ends */
    Arena connection;
    bool changed; /* by a setting */
    bool spent;   /* it may hold what no word has shown */

    Arena step; /* holds these two */
    LIST(Temporary) temporaries;
    Strings restores; /* statements that undo settings and routines, on an engine with one connection */

    Arena *run;           /* while a model runs; holds the next */
    Strings run_restores; /* those for global settings, which outlast a batch */
} Session;

/* Where the scratch only reads, there is one session, on `first` itself. */
MUST_CHECK bool session_open(Session *session, Arena *arena, Db *first, Scratch *scratch, Error *err);
void session_close(Session *session);

/* Between these two, a global setting stays for the model's later steps. `arena` lasts that long. */
void session_begin_run(Session *session, Arena *arena);
MUST_CHECK bool session_end_run(Session *session, Error *err);

/* Replaces the connection if a setting has changed it. */
void session_begin_step(Session *session);
/* Commits, drops the temporary objects and undoes the settings. Where the engine has several sessions they stay until
 * the next step, for a query that needs them. */
MUST_CHECK bool session_end_step(Session *session, Error *err);

/* Whether nothing in this step has changed a setting or made a temporary object. */
bool session_is_fresh(const Session *session);
/* Runs a setting for the rest of the step. */
MUST_CHECK bool session_set(Session *session, const char *statement, Error *err);
/* Notes a read that may change a setting through a function. */
void session_watch(Session *session, const char *statement, bool in_hook);
/* Adds a copy of `text` that lasts until the replay ends, unless the list has it. */
void session_note(Session *session, Strings *list, const char *text);

void session_add_temporary(Session *session, const char *object, NamePart name);
/* A temporary function or macro, which ends with the step. */
void session_add_routine(Session *session, const char *object, NamePart name);
/* The temporary object that a statement with this target acts on; or NULL. */
Temporary *session_find_temporary(const Session *session, const Relation *target);
MUST_CHECK bool session_drop_temporary(Session *session, Temporary *temporary, Error *err);

#endif
