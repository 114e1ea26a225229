/* What the parts of node selection share. */
#ifndef DBT_PROJECT_SELECTION_H
#define DBT_PROJECT_SELECTION_H

#include "dbt/project.h"

typedef struct {
    Arena *arena;
    const Project *project;
    const Project *state; /* or NULL */
    Nodes order;          /* every enabled node, parents first */
    unsigned *changes;    /* the ChangeKinds of each node, by position, once a selector has asked for them */
    Strings open;         /* the selectors of selectors.yml that are being worked out, outermost first */
    json_t *finished;     /* the index in `sets` of each that has been */
    LIST(const bool *) sets;
} Selection;

/* One selector without spaces or commas. */
typedef struct {
    const char *method; /* NULL where the value tells which */
    const char *value;
    int parents; /* generations to add */
    int children;
    bool parents_of_children; /* @ */
} Criterion;

/* ---- select.c. Sets are arrays by a node's position. ---- */

NEVER_NULL bool *selection_new_set(const Selection *selection);
Criterion criterion_parse(Arena *arena, const char *text);
/* Adds its nodes to `set`. */
MUST_CHECK bool criterion_match(Selection *selection, Criterion criterion, bool *set, Error *err);

/* ---- select_methods.c ---- */

/* Adds the nodes that a method names, without their kin. */
MUST_CHECK bool method_match(Selection *selection, const char *method, const char *value, bool *set, Error *err);
bool selection_glob(const char *pattern, const char *text);

/* ---- select_definitions.c ---- */

/* Adds the models of each selector of selectors.yml whose name matches. */
MUST_CHECK bool definitions_match(Selection *selection, const char *pattern, bool *set, Error *err);
/* Whether one of those may compare with --state. */
bool definitions_use_state(const Project *project, const char *pattern);

#endif
