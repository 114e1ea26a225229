/* The macros, vars and nodes that templates can name. parse.h fills it, and the rest of this folder reads it. */
#ifndef DBT_CONTEXT_REGISTRY_H
#define DBT_CONTEXT_REGISTRY_H

#include "base/json.h"
#include "dbt/context/parse.h"
#include "jinja/jinja.h"

/* The package of the macros in assets/macros. */
#define BUILT_IN_PACKAGE "dbt"

typedef struct {
    MacroSource source;
    Definition definition;
    const Error *problem; /* why it cannot be called, or NULL */
} Macro;

typedef struct {
    const char *name;
    const json_t *vars; /* or NULL */
} Package;

struct Macros {
    Arena *arena;
    const Project *project;
    const json_t *cli_vars;
    const json_t *dispatch;
    Instant loaded_at; /* what the clock says to templates while the project loads */
    LIST(Package) packages;
    LIST(const Macro *) all;
    Nodes nodes;
    json_t *macro_index; /* from a name, and from the `name` of prefix__name, to an array of indexes of `all` */
    json_t *node_index;  /* from a name to an array of indexes of `nodes` */
    json_t *table_index; /* the same, from the identifier of a relation in lower case */
};

/* Each of these gives NULL where there is none. */
const Package *macros_package(const Macros *macros, const char *name);
const Macro *macros_find(const Macros *macros, const char *package, const char *name);
/* What a bare name means to a node of `package`: its own macro, the root project's, or a built-in one. */
const Macro *macros_visible(const Macros *macros, const char *package, const char *name);
/* adapter.dispatch. `space` is its macro_namespace, or NULL. Adds each name that it tried to `tried`. */
const Macro *macros_dispatch(Arena *arena, const Macros *macros, const char *package, const char *name,
                             const char *space, Strings *tried);
/* A package that `dbt deps` has yet to install, and that dispatch would have tried before it `found` this. */
const char *macros_missing_before(Arena *arena, const Macros *macros, const char *space, const Macro *found);
/* The enabled nodes whose table `table` can mean. */
Nodes macros_nodes_at(Arena *arena, const Macros *macros, const Relation *table);
/* Whether the project has this macro too, to the letter. */
bool macros_include(const Macros *macros, const MacroSource *macro);
/* A var of dbt_project.yml as `package` sees it, unrendered. */
const json_t *macros_var(const Macros *macros, const char *package, const char *name);

/* Adds the Jinja of the hooks in a config, or in the object of a config() call. */
void hooks_collect(Arena *arena, const json_t *config, Strings *out);

#endif
