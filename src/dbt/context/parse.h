/* What loading a project needs of its templates. The loader goes in this order: settings (parse_setting), macros_new
 * and the macro files, each node (parse_node, parse_name), and then macros_add_node and macros_resolve. After that the
 * registry does not change, and threads may share it. JSON arguments are borrowed, and must live as long as the arena.
 * JSON results belong to the arena. */
#ifndef DBT_CONTEXT_PARSE_H
#define DBT_CONTEXT_PARSE_H

#include "dbt/project.h"

typedef struct Macros Macros;

/* As in dbt, a template sees a secret's name between these, so that no filter and no error can get at its value. */
#define SECRET_PLACEHOLDER_START "$$$DBT_SECRET_START$$$"
#define SECRET_PLACEHOLDER_END "$$$DBT_SECRET_END$$$"

/* What a string in dbt_project.yml, a properties file or profiles.yml can see. Any member may be NULL. */
typedef struct {
    const Project *project; /* while it loads: gives its version, environment and YAML types */
    const json_t *cli_vars;
    const Target *target;
    const Macros *macros; /* adds the vars of dbt_project.yml, as `package` sees them */
    const char *package;
    bool secrets;             /* profiles.yml: env_var gives a placeholder for DBT_ENV_SECRET* */
    const char *secret_field; /* the text is that of this password or token, which no error may quote */
    const char *file;
    int line;
} SettingScope;

/* A string, unless the text is one expression: that gives its own value, as converted by as_bool and its kin. */
MUST_CHECK bool parse_setting(Arena *arena, const SettingScope *scope, const char *text, json_t **out, Error *err);

/* Keeps `project`, whose name, directory, target and flags are set by now. `cli_vars` is an object, or NULL. */
Macros *macros_new(Arena *arena, const Project *project, const json_t *cli_vars);
/* Once for each package, the root included, with `vars` as its dbt_project.yml has them: unrendered, or NULL. */
void macros_add_package(Macros *macros, const char *package, const json_t *vars);
/* The root project's `dispatch` list. */
void macros_set_dispatch(Macros *macros, const json_t *dispatch);
/* A macro file, or one macro_sql of a manifest. `path` is from the project's directory. A broken macro fails only
 * what calls it. The packages of dbt and its adapters are passed over, as those macros are built in. */
void macros_add_file(Macros *macros, const char *package, const char *path, const char *text);

/* A copy of the project in which a macro file of its own has another text, with the same macros in the same order. */
const Project *project_with_macro_file(Arena *arena, const Project *project, const char *path, const char *text);

/* A call of ref() or source(). */
typedef struct {
    const char *source_name; /* NULL for a ref */
    const char *package;     /* or NULL */
    const char *name;
    const char *version; /* or NULL */
    const char *file;
    int line;
} Reference;

typedef struct {
    json_t *configs; /* an array with the object of each config() call, in order; keys as written */
    LIST(Reference) references;
} Parsed;

/* Renders node->code with `execute` false. The node has its kind, id, name, package, path, fqn, the config that is
 * known so far and a provisional relation. References are those of both is_incremental() branches and of the hooks.
 * On failure *out holds what was seen before it. */
MUST_CHECK bool parse_node(Arena *arena, const Macros *macros, const Node *node, Parsed *out, Error *err);
/* Calls generate_KIND_name, where `kind` is database, schema or alias, with the node's config of that name. The result
 * is trimmed, and NULL for none. */
MUST_CHECK bool parse_name(Arena *arena, const Macros *macros, const Node *node, const char *kind, const char **out,
                           Error *err);

/* Lets ref() and source() find an enabled node. A NODE_SOURCE without a source_name answers to ref(). */
void macros_add_node(Macros *macros, const Node *node);
/* As dbt looks: in the named package; else in the root project, in `package`, and then anywhere. Or NULL. */
const Node *macros_resolve(const Macros *macros, const char *package, const Reference *reference);

typedef struct {
    const char *package;
    const char *name;
    const char *path; /* from the project's directory */
    int line;
    const char *source; /* from {% macro %} to {% endmacro %} */
} MacroSource;
typedef LIST(const MacroSource *) MacroSources;

/* Every macro of the project or a package that the node's code or hooks can reach, in any branch, through other
 * macros, overrides and dispatch. It goes by the names that they mention, and so errs towards too many. */
MacroSources macros_used_by(Arena *arena, const Macros *macros, const Node *node);

#endif
