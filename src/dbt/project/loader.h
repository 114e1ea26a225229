/* What the steps of loading a project share. load.c runs them in order. */
#ifndef DBT_PROJECT_LOADER_H
#define DBT_PROJECT_LOADER_H

#include "dbt/project/layers.h"

enum {
    NODE_KIND_COUNT = NODE_SNAPSHOT + 1
};

/* How dbt names a kind of node. */
typedef struct {
    const char *noun;      /* starts a unique_id */
    const char *section;   /* in dbt_project.yml and in properties; also the default folder */
    const char *paths_key; /* in dbt_project.yml */
} KindNames;
extern const KindNames KIND_NAMES[NODE_KIND_COUNT];

/* The root project, or one that `dbt deps` installed. */
typedef struct {
    const char *name;
    const char *folder; /* from the project's directory; NULL for the root */
    Yaml settings;      /* its dbt_project.yml, unrendered */
    json_t *vars;       /* from there or from vars.yml, unrendered; or NULL */
    const Level *levels[NODE_KIND_COUNT];
    Strings ignored; /* the patterns of its .dbtignore */
} Package;

typedef struct {
    const char *path;  /* from the project's directory */
    const char *below; /* from the folder that dbt_project.yml names */
} PackageFile;
typedef LIST(PackageFile) PackageFiles;

/* What a YAML file says of one node. */
typedef struct {
    const Package *package;
    PackageFile file;
    int line;
    json_t *entry;   /* rendered */
    json_t *source;  /* the entry around a source table's; else NULL */
    json_t *version; /* its item of `versions`, or NULL */
    bool latest;
    const Error *problem;
    bool used;
} Properties;

/* A node while it loads. */
typedef struct {
    Node node;
    const Package *package;
    const Properties *properties; /* or NULL */
    Parsed parsed;
    bool hidden; /* ref() does not find it */
} Draft;

typedef struct {
    Arena *arena;
    Project *project;
    json_t *cli_vars;
    json_t *root_vars; /* what the root's dbt_project.yml sees: those, over the ones of vars.yml */
    Macros *macros;
    const char *adapter;       /* the one that a manifest was parsed for, or NULL */
    const char *lent_packages; /* a directory of packages to use where the project has none installed; or NULL */
    LIST(Package *) packages;  /* the root first */
    json_t *quoting;           /* the root project's */
    LIST(Properties *) properties;
    json_t *properties_by_file; /* "package/section/stem": an index of `properties` */
    json_t *source_overrides;   /* the entries of `sources` that have `overrides` */
    json_t *exposures;          /* the entries of `exposures`, each with its `package` */
    LIST(Draft *) drafts;
} Loader;

/* ---- prepare.c ---- */

/* Says whether a file that came with dbt 1.12 was read. */
const char *note_of_new_file(Arena *arena, DbtVersion version, const char *path);

/* ---- vars.c ---- */

MUST_CHECK bool loader_read_cli_vars(Loader *loader, Error *err);
/* Needs the root's dbt_project.yml. */
MUST_CHECK bool loader_read_project_vars(Loader *loader, Error *err);

/* ---- dependencies.c ---- */

/* Adds the installed and the local packages, and tells of those that are missing. */
MUST_CHECK bool loader_find_packages(Loader *loader, Error *err);

/* ---- selectors_file.c ---- */

void loader_read_selectors(Loader *loader);

/* ---- exposures.c ---- */

void loader_add_exposures(Loader *loader, const Package *package, const Yaml *yaml);
/* Once the nodes are registered. */
void loader_link_exposures(Loader *loader);

/* ---- external.c ---- */

/* Once a source has its config and relation, gives it the location that they and `meta` name, if any. */
void loader_locate_source(Loader *loader, Draft *draft, json_t *meta);

/* ---- package.c ---- */

/* Reads the dbt_project.yml in the package's folder. */
MUST_CHECK bool loader_read_package(Loader *loader, Package *package, Error *err);
/* Reads the root's dbt_project.yml, or stands in an empty one for a project without a directory. */
MUST_CHECK bool loader_read_root(Loader *loader, bool has_directory, Error *err);
/* Needs the target. Reads the root's settings and each installed package's, and starts the macro registry. */
MUST_CHECK bool loader_read_packages(Loader *loader, Error *err);
/* A top-level setting, rendered; NULL where it is absent. */
MUST_CHECK bool package_setting(Loader *loader, const Package *package, const char *key, json_t **out, Error *err);
/* The files in the folders that `paths_key` lists, with overlays and without what .dbtignore names. */
MUST_CHECK bool package_files(Loader *loader, const Package *package, const char *paths_key, const char *default_folder,
                              PackageFiles *out, Error *err);
/* A file of the project, or its overlay. */
MUST_CHECK bool loader_read_file(const Loader *loader, const char *path, const char **out, Error *err);
/* What Jinja in its dbt_project.yml can see: --vars and the target, but not that file's own vars. */
SettingScope loader_settings_scope(const Loader *loader, const Package *package);
/* What Jinja in a package's properties files can see. */
SettingScope loader_scope(const Loader *loader, const Package *package);

/* ---- profile.c ---- */

/* Sets the project's target. With `to_connect`, the whole profile must be sound, and its connection is made. */
MUST_CHECK bool loader_read_target(Loader *loader, bool to_connect, Error *err);

/* ---- properties.c ---- */

/* Adds the file's sources and YAML snapshots, and keeps its other entries for loader_find_properties. */
MUST_CHECK bool loader_read_properties(Loader *loader, const Package *package, PackageFile file, Error *err);
/* By the name of the node's file without its extension; or NULL. */
const Properties *loader_find_properties(Loader *loader, const Package *package, NodeKind kind, const char *stem);
/* Sets the node's columns and unique keys from an entry of a YAML file. */
void properties_describe(Arena *arena, Node *node, const json_t *entry);
/* Adds the key that a generic test shows to be unique, if it does. */
void properties_add_test(Arena *arena, Node *node, const char *test, const json_t *arguments, const char *column);

/* ---- sources.c ---- */

void loader_add_source(Loader *loader, const Package *package, PackageFile file, const Yaml *yaml, json_t *written);
/* Once every properties file is read, as one source may override another. */
void loader_finish_source(Loader *loader, Draft *draft);

/* ---- nodes.c ---- */

NEVER_NULL Draft *loader_add_draft(Loader *loader, const Package *package, NodeKind kind, PackageFile file,
                                   const char *name);
/* Adds the models, seeds or snapshots of one file. */
MUST_CHECK bool loader_add_file(Loader *loader, const Package *package, NodeKind kind, PackageFile file, Error *err);
/* Gives the node its name, version and columns from `properties`, which may be NULL. */
void loader_describe(Loader *loader, Draft *draft, const Properties *properties);
/* Takes a model, seed or snapshot through its layers of config, and names its relation. */
void loader_parse_node(Loader *loader, Draft *draft);
/* Every layer, with the array `own` between the package's and the root project's; then what follows from the config. */
void loader_configure(Loader *loader, Draft *draft, const json_t *own);
/* Sets `enabled` and `tags` from the config. */
void loader_read_config(Loader *loader, Draft *draft);
/* Each part is quoted as `quoting` says, or else as the adapter does by default. */
Relation loader_relation(const Loader *loader, const json_t *quoting, const char *database, const char *schema,
                         const char *identifier);
/* Keeps the node's first problem. `problem` may be NULL. */
void draft_blame(Draft *draft, const Error *problem);
/* In any letter case, as dbt finds its files. */
bool path_has_extension(const char *path, const char *extension);
/* A .sql file, or where the project's flags allow it, a .sql.j2 file or its kin. */
bool loader_reads_as_sql(const Loader *loader, const char *path);
/* "orders.sql" for "models/orders.sql.j2". */
NEVER_NULL const char *path_without_extension(Arena *arena, const char *path);
/* "orders" for that, and for "models/orders.sql". */
NEVER_NULL const char *path_stem(Arena *arena, const char *path);

/* ---- loose.c ---- */

MUST_CHECK bool loader_add_loose_files(Loader *loader, Error *err);
/* For loose files without a project: a source for each ref or source that nothing answers. */
void loader_invent_inputs(Loader *loader);

/* ---- manifest.c ---- */

/* Sets the project's name, and the dialect for want of a connection and a profile. */
MUST_CHECK bool loader_open_manifest(Loader *loader, const char *path, json_t **out, Error *err);
void loader_read_manifest(Loader *loader, const json_t *manifest);
/* `path` itself, or the manifest.json in that directory. */
const char *manifest_path(Arena *arena, const char *path);
/* Whether dbt copied this node in from another project. */
bool manifest_entry_is_foreign(const json_t *entry);
/* `entry` has a name and a package_name, and comes from a manifest that was parsed for `adapter`. */
NEVER_NULL Draft *loader_add_foreign(Loader *loader, const json_t *entry, const char *adapter);

/* ---- foreign.c ---- */

/* Once the checkout's own nodes are registered, adds the models of other projects that they refer to. `current` is the
 * project whose earlier state this is, or NULL. */
void loader_find_foreign_models(Loader *loader, const Project *current);

/* ---- graph.c ---- */

/* Lets ref() and source() find the drafts from `first` on. */
void loader_register(Loader *loader, size_t first);
/* Resolves references to parents, refuses cycles, and fills the project's nodes. */
void loader_link(Loader *loader);

#endif
