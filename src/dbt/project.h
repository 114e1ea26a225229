/* A dbt project as dbt's parser leaves it. It lives in the arena that loaded it, and threads may share it. */
#ifndef DBT_PROJECT_H
#define DBT_PROJECT_H

#include "adapters/warehouses/warehouse.h"
#include "base/error.h"
#include "dbt/version.h"

#include <jansson.h>

typedef enum {
    NODE_MODEL,
    NODE_SOURCE,
    NODE_SEED,
    NODE_SNAPSHOT
} NodeKind;

/* A column that the YAML properties describe. */
typedef struct {
    const char *name;
    const char *type; /* its data_type, or NULL */
    bool quote;
} DeclaredColumn;

typedef struct Node Node;
typedef LIST(const Node *) Nodes;

struct Node {
    NodeKind kind;
    size_t position; /* in its project's `nodes` */
    const char *id;  /* dbt's unique_id */
    const char *name;
    const char *source_name; /* of a source table; else NULL */
    const char *package;
    const char *version; /* or NULL */
    bool latest;         /* of a version: a ref() that names none means this one */
    Strings fqn;
    Strings tags;
    const char *path; /* of its .sql or .csv file, or a source's YAML file; from the project's directory */
    const char *code; /* its Jinja; NULL for a source, a seed or a foreign model */
    bool python;
    bool foreign; /* a model of another project: it has no SQL here, and `relation` says where its table is */
    bool enabled;
    bool under_dbt_2;
    /* An object, merged from every level and shaped as in a manifest: `meta` is in it, and "pre-hook" and "post-hook"
     * are arrays of {"sql": ...}. A key that is None is absent. */
    json_t *config;
    /* An external source's has a `location`, and a database that no table has. Templates see `declared_database`. */
    Relation relation;
    NamePart declared_database;
    const char *loaded_at_field; /* SQL, or NULL */
    LIST(DeclaredColumn) columns;
    LIST(Strings) unique_keys;   /* the columns of each uniqueness test on it */
    const char *properties_path; /* the YAML file that describes it, or NULL */
    int properties_line;
    const json_t *properties; /* its entry there, or in the manifest; or NULL */
    Nodes parents;            /* its refs and sources, in order of first use */
    const Error *problem;     /* why it could not be parsed, or NULL; the other nodes are not affected */
};

/* Only selectors read it. */
typedef struct {
    const char *name;
    const char *package;
    Nodes parents;
    bool has_other_parents; /* such as metrics, whose models are not known */
} Exposure;

/* The profile's output in use, or a stand-in made from the connection. */
typedef struct {
    const char *name;
    const Warehouse *adapter;  /* whose defaults, classes and macros the project is read with */
    const Dialect *dialect;    /* that adapter's */
    const Warehouse *declared; /* by the profile, else by the manifest; perhaps unknown; NULL without both */
    const char *database;      /* or NULL */
    const char *schema;
    json_t *fields;             /* `target` as templates see it, without secrets */
    DbOptions db;               /* url is NULL where there is no profile */
    const char *profile_file;   /* or NULL */
    const char *why_no_profile; /* then, for a message: "no profiles.yml in . or ~/.dbt" */
} Target;

/* Stands in for the file at `path`, which need not exist. */
typedef struct {
    const char *path; /* from the project's directory */
    const char *text;
} FileOverlay;
typedef LIST(FileOverlay) FileOverlays;

typedef struct {
    const char *directory; /* --project-dir; NULL looks in DBT_PROJECT_DIR, then from here upwards */
    const char *manifest;  /* read this in place of the model files */
    const char *state;     /* --state: where it is a manifest, it may tell where the models of other projects are */
    const char *vars;      /* --vars, as YAML */
    const char *profiles_directory;
    const char *profile;
    const char *target;
    FileOverlays overlays; /* not with a manifest */
    /* Further models by the path of their .sql file. With no dbt project around them, they are the whole project,
     * and each ref or source is a NODE_SOURCE named like its table. */
    Strings loose_files;
    /* The connection in use, or NULL. Its dialect wins over the profile's, and so does its database unless the profile
     * made it. Its schema counts where the profile has none. */
    const Db *db;
    bool db_is_profiles;
    DbtVersion version;
    const Dialect *dialect;     /* for want of both; or NULL */
    const Warehouse *warehouse; /* for want of that too; or NULL */
} ProjectOptions;

typedef struct Project {
    ProjectOptions options; /* as loaded, so that it can be loaded again with overlays */
    const char *name;
    const char *directory;
    Target target;
    Nodes nodes;          /* with packages and disabled ones */
    json_t *flags;        /* from dbt_project.yml */
    bool has_start_hooks; /* on-run-start */
    const struct Macros *macros;
    const char *target_directory;   /* where dbt writes its results, as it opens from the working directory; or NULL */
    const char *packages_directory; /* as it opens from the working directory; or NULL */
    const char *missing_packages;   /* those that it lists and that are not installed, for a message; or NULL */
    LIST(Exposure) exposures;
    const json_t *selectors;        /* the entries of selectors.yml by name, rendered; or NULL */
    const Error *selectors_problem; /* why that file could not be read, or NULL */
    const json_t *environment;      /* of a --state checkout with another .env, for environment_get; or NULL */
    const char *environment_note;   /* how such a checkout was read for want of its own .env; or NULL */
    Strings environment_changes;    /* a phrase for each of its differences that both sides of a replay must share */
    json_t *yaml_types;             /* of its vars and configs, as in dbt/project/yaml_types.h */
    Strings notes;                  /* what was read or missed that the user may not expect */
} Project;

/* Comes before the others here. Sets options->version from `dbt_version`, which is the flag or NULL, or else from a
 * manifest. Loads .env as that dbt does. Appends what to tell the user to `notes`. */
MUST_CHECK bool project_prepare(Arena *arena, const char *dbt_version, ProjectOptions *options, Strings *notes,
                                Error *err);

/* Where the dbt_project.yml is that `options` lead to, or NULL. A directory that was named is returned unchecked. */
const char *project_find_directory(Arena *arena, const ProjectOptions *options);
/* Reads the profile alone, to connect before the project is loaded. Having no profile is no error. */
MUST_CHECK bool project_read_target(Arena *arena, const ProjectOptions *options, Target *out, Error *err);
/* The same without its connection, and so without its secrets. False where it cannot be read. */
bool project_peek_target(Arena *arena, const ProjectOptions *options, Target *out);
MUST_CHECK bool project_load(Arena *arena, const ProjectOptions *options, const Project **out, Error *err);
/* --state: another checkout, a directory that holds a manifest.json, or that file. Takes vars, the profile and the
 * connection from `current`. */
MUST_CHECK bool project_load_state(Arena *arena, const Project *current, const char *state, const Project **out,
                                   Error *err);
/* The same, where --state should name production's tables. Only the advice differs, where it is missing. */
MUST_CHECK bool project_load_production(Arena *arena, const Project *current, const char *state, const Project **out,
                                        Error *err);

/* Whether --state was read with the current installed packages, though it lists others or other versions. */
bool project_borrows_other_packages(const Project *state, const Project *current);
/* Says to run `dbt deps`, where the error has no hint yet and a missing package may be its cause. Returns false. */
bool project_blame_packages(const Project *project, Error *err);

/* An enabled model by its name or the path of its file. The error suggests the nearest name. */
MUST_CHECK bool project_find_model(const Project *project, const char *name, const Node **out, Error *err);
/* By unique_id, or NULL. */
const Node *project_node(const Project *project, const char *id);
/* The enabled models that --select and --exclude leave, parents first. No selector means all; one that matches
 * nothing is an error, unless it compares with `state`, which may be NULL. No foreign model is among them. */
MUST_CHECK bool project_select(Arena *arena, const Project *project, const Project *state, Strings select,
                               Strings exclude, Nodes *out, Error *err);
/* Whether a selector compares with --state, so that an empty selection is an answer and no mistake. */
bool project_selects_by_state(const Project *project, Strings selectors);
/* The name of the one in selectors.yml that has `default: true`, or NULL. */
const char *project_default_selector(const Project *project);
/* The term of --select that stands for a selector of selectors.yml. */
const char *selector_term(Arena *arena, const char *name);

/* "raw.events" for a source, else the name. */
const char *node_label(Arena *arena, const Node *node);
/* The same, and "orders.v2" for a version of a model. */
const char *node_versioned_label(Arena *arena, const Node *node);
/* The data_type that its properties give a column, or NULL. */
const char *node_column_type(const Node *node, const char *column);
/* Puts its location in the place of each external source that rendered SQL still names once its tables are redirected,
 * as in read_csv({{ source(...) }}). */
const char *project_spell_out_locations(Arena *arena, const Project *project, const char *sql);
/* Whether it ends in .sql, or in .sql.j2 or its kin. */
bool path_is_sql(const char *path);
/* The path of one of the project's files, as it opens from the working directory. */
const char *project_path(Arena *arena, const Project *project, const char *path);

#endif
