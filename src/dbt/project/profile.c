/* profiles.yml, and the target that it or the connection gives. */
#include "base/file.h"
#include "dbt/environment.h"
#include "dbt/project/loader.h"
#include "dbt/project/profile_secrets.h"

#include <stdlib.h>
#include <string.h>

/* dbt's adapters accept each of these for the field beside it. */
static const struct {
    const char *alias;
    const char *field;
} ALIASES[] = {{"dbname", "database"}, {"project", "database"}, {"catalog", "database"},
               {"dataset", "schema"},  {"pass", "password"},    {"username", "user"}};

static const char *find_file(const Loader *loader)
{
    Arena *arena = loader->arena;
    const char *named = environment_option(loader->project->options.profiles_directory, "PROFILES_DIR");
    if (named) {
        return file_join(arena, named, "profiles.yml");
    }
    const char *home = getenv("HOME");
    const char *places[] = {".", home ? file_join(arena, home, ".dbt") : ".", loader->project->directory};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *path = file_join(arena, places[i], "profiles.yml");
        if (file_exists(path)) {
            return path;
        }
    }
    return NULL;
}

typedef struct {
    Yaml yaml;
    SettingScope scope;
    const char *name;
    json_t *entry; /* NULL where there is no profile */
} Profile;

static bool refuse_name(Arena *arena, const Profile *profile, const char *what, const char *name, const json_t *known,
                        Error *err)
{
    error_set(err, ERROR_INPUT, "there is no %s named %s", what, name);
    if (json_object_size(known) > 0) {
        error_hint(err, "Choose with --%s: %s.", what, strings_join(arena, json_keys(arena, known), ", "));
    }
    return error_locate(err, profile->yaml.file, 0);
}

static bool find_profile(Loader *loader, Profile *out, Error *err)
{
    Arena *arena = loader->arena;
    const ProjectOptions *options = &loader->project->options;
    Target *target = &loader->project->target;
    const char *path = find_file(loader);
    const char *text = NULL;
    json_t *setting = NULL;
    out->name = environment_option(options->profile, "PROFILE");
    if (!out->name && path && !package_setting(loader, loader->packages.items[0], "profile", &setting, err)) {
        return false;
    }
    out->name = out->name ? out->name : json_string_value(setting);
    if (!path || !out->name) {
        target->why_no_profile = path ? "neither --profile nor a dbt_project.yml names a profile"
                                      : "there is no profiles.yml here, in ~/.dbt or in the project";
        return !options->profile || error_set(err, ERROR_INPUT, "--profile is given, but %s", target->why_no_profile);
    }
    if (!file_read(arena, path, &text, err) || !yaml_parse_mapping(arena, path, text, &out->yaml, err)) {
        return false;
    }
    target->profile_file = path;
    out->entry = json_object_get(out->yaml.root, out->name);
    if (!out->entry) {
        target->why_no_profile = arena_printf(arena, "%s has no profile named %s", path, out->name);
    }
    return out->entry || !(options->profile || options->profiles_directory) ||
           refuse_name(arena, out, "profile", out->name, out->yaml.root, err);
}

/* Without a connection to make, a password or host that does not render is no obstacle. With one made another way, the
 * schema still says where the models are. */
static bool can_do_without(const Loader *loader, const json_t *written, const json_t *rendered)
{
    const char *key = json_object_get(written, "dataset") ? "dataset" : "schema";
    return !loader->project->options.db || !json_object_get(written, key) || json_object_get(rendered, key);
}

static bool read_output(Loader *loader, const Profile *profile, bool to_connect, json_t **out, Error *err)
{
    Arena *arena = loader->arena;
    Target *target = &loader->project->target;
    json_t *name = NULL;
    if (!target->name &&
        !yaml_render(arena, &profile->yaml, profile->scope, json_object_get(profile->entry, "target"), &name, err)) {
        return false;
    }
    target->name = target->name ? target->name : json_scalar(arena, profile_fill_secrets(arena, name));
    target->name = target->name ? target->name : "default";
    const json_t *outputs = json_object_get(profile->entry, "outputs");
    json_t *written = json_object_get(outputs, target->name);
    if (!json_is_object(written)) {
        return refuse_name(arena, profile, "target", target->name, outputs, err);
    }
    if (!yaml_render(arena, &profile->yaml, profile->scope, written, out, err) &&
        (to_connect || !can_do_without(loader, written, *out))) {
        return false;
    }
    *out = profile_fill_secrets(arena, *out);
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++) {
        if (!json_object_get(*out, ALIASES[i].field)) {
            json_object_set(*out, ALIASES[i].field, json_object_get(*out, ALIASES[i].alias));
        }
    }
    return true;
}

/* SQL must run on the connection, so there the engine's adapter reads the project. */
static void choose_adapter(Loader *loader, const char *profile_type)
{
    const ProjectOptions *options = &loader->project->options;
    Target *target = &loader->project->target;
    const char *type = profile_type ? profile_type : loader->adapter;
    const Warehouse *declared = warehouse_for_type(type);
    declared = target->declared = declared || !type ? declared : warehouse_unknown(loader->arena, type);
    const Dialect *engine = options->db ? db_dialect(options->db) : NULL;
    const Warehouse *adapters[] = {declared && warehouse_is_native(declared, engine) ? declared : NULL,
                                   warehouse_for_dialect(engine),
                                   declared && (profile_type || !warehouse_has_engine(declared)) ? declared : NULL,
                                   warehouse_for_dialect(options->dialect),
                                   options->warehouse,
                                   declared,
                                   warehouse_default()};
    for (size_t i = 0; !target->adapter && i < COUNT_OF(adapters); i++) {
        target->adapter = adapters[i];
    }
}

/* Where no connection can reach the declared warehouse, an engine only stands in for it. */
static const char *target_type(const Target *target)
{
    return (target->declared && !warehouse_has_engine(target->declared) ? target->declared : target->adapter)->name;
}

/* The profile's, as written. --db moves the project to another database only where it is not where a session of the
 * profile would be. */
static const char *choose_database(Loader *loader, const json_t *output, bool is_profiles_kind)
{
    Arena *arena = loader->arena;
    const ProjectOptions *options = &loader->project->options;
    const RelationRules *rules = &loader->project->target.adapter->relation;
    const char *session = is_profiles_kind && rules->session_database ? rules->session_database(arena, output) : NULL;
    const char *written = json_scalar(arena, json_object_get(output, "database"));
    const char *connected = options->db ? db_database(options->db) : NULL;
    written = written ? written : session;
    if (!options->db || !is_profiles_kind || !written) {
        return options->db ? connected : written;
    }
    bool is_same = rules->quoted ? text_equal(connected, written) : text_equal_folded(connected, written);
    if (options->db_is_profiles || !connected || is_same || text_equal_folded(connected, session)) {
        return written;
    }
    strings_addf(arena, &loader->project->notes,
                 "The connection's database, %s, takes the place of the profile's, %s, in each ref and in `target`.",
                 connected, written);
    return connected;
}

static void fill_target(Loader *loader, json_t *output)
{
    Arena *arena = loader->arena;
    const ProjectOptions *options = &loader->project->options;
    Target *target = &loader->project->target;
    choose_adapter(loader, json_text(output, "type"));
    target->dialect = target->adapter->dialect;
    target->name = target->name ? target->name : "default";
    bool is_profiles_kind = target->adapter == warehouse_for_type(json_text(output, "type"));
    for (const Synonym *usual = target->adapter->relation.target_defaults; is_profiles_kind && usual && usual->from;
         usual++) {
        json_object_update_missing_new(output, json_pack("{ss}", usual->from, usual->to));
    }
    target->database = choose_database(loader, output, is_profiles_kind);
    target->schema = json_scalar(arena, json_object_get(output, "schema"));
    target->schema = !target->schema && options->db ? db_schema(options->db) : target->schema;
    target->schema = target->schema ? target->schema : target->adapter->relation.usual_schema;
}

static void fill_fields(Arena *arena, Target *target, const char *profile_name, json_t *output)
{
    json_t *fields = json_adopt(arena, json_copy(output));
    json_t *common = json_pack("{ss ss ss ss s:s? ss}", "name", target->name, "target_name", target->name,
                               "profile_name", profile_name ? profile_name : "default", "type", target_type(target),
                               "database", target->database, "schema", target->schema);
    json_object_update_new(fields, common);
    json_object_update_missing_new(fields, json_pack("{si}", "threads", 1));
    const RelationRules *rules = &target->adapter->relation;
    if (rules->target_database) {
        json_object_set(fields, rules->target_database, json_object_get(fields, "database"));
    }
    if (rules->target_schema) {
        json_object_set(fields, rules->target_schema, json_object_get(fields, "schema"));
    }
    target->fields = fields;
}

bool loader_read_target(Loader *loader, bool to_connect, Error *err)
{
    Project *project = loader->project;
    Target *target = &project->target;
    Profile profile = {.scope = {.project = project, .cli_vars = loader->cli_vars, .secrets = true}};
    json_t *output = NULL;
    target->name = environment_option(project->options.target, "TARGET");
    if (!find_profile(loader, &profile, err) ||
        (profile.entry && !read_output(loader, &profile, to_connect, &output, err))) {
        return false;
    }
    json_t *fields = profile_without_secrets(loader->arena, output);
    fill_target(loader, fields);
    fill_fields(loader->arena, target, profile.name, fields);
    if (!to_connect || !output) {
        return true;
    }
    if (!warehouse_connect(loader->arena, output, project->directory, &target->db, err)) {
        error_wrap(err, "target %s of profile %s", target->name, profile.name);
        return error_locate(err, profile.yaml.file, yaml_line(&profile.yaml, profile.entry));
    }
    return true;
}
