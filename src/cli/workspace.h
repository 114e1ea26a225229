/* The connection, project and warehouse that the flags, the environment and the dbt profile name. */
#ifndef CLI_WORKSPACE_H
#define CLI_WORKSPACE_H

#include "cli/command.h"

typedef enum {
    NEED_NEVER,
    NEED_IF_GIVEN,
    NEED_ALWAYS
} Need;

typedef struct {
    Need database; /* given means by --db or BATCHPROOF_DB: a profile is used only where a database is needed */
    Need project;  /* given means that there is one to find */
    bool read_only;
    bool stays_closed;          /* the connection is chosen, and not opened */
    bool takes_unknown_adapter; /* the command has something to say without knowing what dbt does there */
    Strings loose_files;
} WorkspaceNeeds;

typedef struct {
    DbOptions connection;   /* to open more */
    Db *db;                 /* or NULL */
    const Project *project; /* or NULL */
    const Warehouse *warehouse;
} Workspace;

/* By --db or BATCHPROOF_DB; else NULL. */
const char *workspace_given_url(const Arguments *arguments);
/* Also names the database and the warehouse in the report. */
MUST_CHECK bool workspace_open(Invocation *invocation, const WorkspaceNeeds *needs, Workspace *out, Error *err);
/* For a command that needs none: NULL where there is no project, or it does not load. */
const Project *workspace_try_project(Invocation *invocation, const Db *db);
/* A table that an operand names: a model of the project if there is one by that name, else a name in SQL. *model is
 * that model or NULL. A table that does not exist is an error. */
MUST_CHECK bool workspace_find_table(Arena *arena, const Workspace *workspace, const char *operand, Relation *out,
                                     const Node **model, Error *err);

#endif
