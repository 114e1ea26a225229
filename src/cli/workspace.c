#include "cli/workspace.h"

#include "adapters/places.h"
#include "base/json.h"
#include "cli/command_line.h"
#include "cli/comparison_flags.h"
#include "cli/output.h"
#include "cli/warehouse_choice.h"

#include <stdlib.h>

static ProjectOptions project_options(const Arguments *arguments, Strings loose_files)
{
    const char *dialect = option_text(arguments, OPTION_DIALECT);
    return (ProjectOptions){
        .directory = option_text(arguments, OPTION_PROJECT_DIR),
        .manifest = option_text(arguments, OPTION_MANIFEST),
        .state = option_text(arguments, OPTION_STATE),
        .vars = option_text(arguments, OPTION_VARS),
        .profiles_directory = option_text(arguments, OPTION_PROFILES_DIR),
        .profile = option_text(arguments, OPTION_PROFILE),
        .target = option_text(arguments, OPTION_TARGET),
        .loose_files = loose_files,
        .dialect = dialect ? dialect_find(dialect) : NULL,
        .warehouse = warehouse_find(option_text(arguments, OPTION_WAREHOUSE)),
    };
}

/* A command may open its workspace twice. */
static void add_notes(Invocation *invocation, Strings notes)
{
    for (size_t i = 0; i < notes.count; i++) {
        if (!strings_contain(invocation->report.notes, notes.items[i])) {
            LIST_PUSH(invocation->arena, &invocation->report.notes, notes.items[i]);
            if (invocation->command->prints_itself) {
                output_remarkf(invocation, "%s\n", notes.items[i]);
            }
        }
    }
}

/* Plain tables that are read outside any project have nothing to do with dbt's .env. */
static bool prepare(Invocation *invocation, const WorkspaceNeeds *needs, ProjectOptions *options, Error *err)
{
    Arena *arena = invocation->arena;
    Strings notes = {0};
    bool has_project = needs->project == NEED_ALWAYS || options->manifest || project_find_directory(arena, options);
    bool ok = !has_project || !command_takes(arena, invocation->command, OPTION_DBT_VERSION) ||
              project_prepare(arena, option_text(&invocation->arguments, OPTION_DBT_VERSION), options, &notes, err);
    add_notes(invocation, notes);
    return ok;
}

static bool connection_from_profile(Arena *arena, const ProjectOptions *options, DbOptions *out, Error *err)
{
    Target target = {0};
    if (!project_read_target(arena, options, &target, err)) {
        return false;
    }
    if (!target.db.url) {
        error_set(err, ERROR_INPUT, "no database to connect to: %s",
                  target.why_no_profile ? target.why_no_profile : "there is no dbt profile");
        return error_hint(err, "Pass --db URL, as in --db postgresql://user@host/dbname, or set BATCHPROOF_DB.");
    }
    *out = target.db;
    return true;
}

const char *workspace_given_url(const Arguments *arguments)
{
    const char *url = option_given(arguments, OPTION_DB) ? option_text(arguments, OPTION_DB) : getenv("BATCHPROOF_DB");
    return url && *url ? url : NULL;
}

/* The profile says where the data is, also for a connection that --db names, whose own project may only pay. */
static void take_place_from_profile(Arena *arena, const ProjectOptions *options, Workspace *out)
{
    Target target = {0};
    if (db_has_locations(out->db) && project_peek_target(arena, options, &target) &&
        target.dialect == db_dialect(out->db)) {
        const char *location = json_text(target.fields, "location");
        out->connection.database = target.database;
        out->connection.location = location && *location ? location : NULL;
        db_set_place(out->db, out->connection.database, out->connection.location);
    }
}

static bool open_database(Invocation *invocation, const WorkspaceNeeds *needs, ProjectOptions *options, Workspace *out,
                          Error *err)
{
    const Arguments *arguments = &invocation->arguments;
    const char *url = workspace_given_url(arguments);
    bool given = url != NULL;
    if (needs->database == NEED_NEVER || (needs->database == NEED_IF_GIVEN && !given)) {
        return true;
    }
    DbOptions *connection = &out->connection;
    if (given) {
        connection->url = url;
    } else if (!connection_from_profile(invocation->arena, options, connection, err)) {
        return false;
    }
    if (option_given(arguments, OPTION_DIALECT)) {
        connection->dialect = option_text(arguments, OPTION_DIALECT);
    }
    add_notes(invocation, connection->unapplied);
    options->db_is_profiles = !given;
    connection->directory = project_find_directory(invocation->arena, options);
    connection->timeout = option_duration(arguments, OPTION_TIMEOUT);
    connection->read_only = needs->read_only;
    if (needs->stays_closed) {
        return true;
    }
    if (!db_open(invocation->arena, connection, &out->db, err)) {
        return false;
    }
    if (given) {
        take_place_from_profile(invocation->arena, options, out);
    }
    comparison_flags_guard_values(arguments, out->db);
    invocation->report.database = db_label(out->db);
    return true;
}

static bool load_project(Invocation *invocation, Need need, const ProjectOptions *options, Workspace *out, Error *err)
{
    Arena *arena = invocation->arena;
    if (need == NEED_NEVER) {
        return true;
    }
    if (need == NEED_ALWAYS || options->directory || options->manifest || options->loose_files.count) {
        return project_load(arena, options, &out->project, err);
    }
    /* A project that merely lies around the working directory must not keep plain tables from being read. */
    if (project_find_directory(arena, options) && !project_load(arena, options, &out->project, err)) {
        out->project = NULL;
        strings_addf(arena, &invocation->report.notes,
                     "Names were read as tables and not as models, since the dbt project did not load: %s",
                     error_text(arena, err));
    }
    return true;
}

/* As in dbt, it holds where nothing else is named or selected. `convert` prints no report, and still needs a name. */
static bool select_by_default(Invocation *invocation, const Project *project, Error *err)
{
    Arena *arena = invocation->arena;
    Arguments *arguments = &invocation->arguments;
    const char *name = project_default_selector(project);
    Strings notes = {0};
    if (!command_takes(arena, invocation->command, OPTION_SELECTOR) || invocation->command->prints_itself ||
        arguments->operands.count || option_given(arguments, OPTION_SELECT) ||
        option_given(arguments, OPTION_EXCLUDE)) {
        return true;
    }
    if (project->selectors_problem) {
        strings_addf(arena, &notes, "No default selector was applied: %s",
                     error_text(arena, project->selectors_problem));
    } else if (name) {
        strings_addf(arena, &notes,
                     "Only the models of the default selector, %s, were taken. For all, pass --select '*'.", name);
    }
    add_notes(invocation, notes);
    return !name || option_add(arena, arguments, OPTION_SELECT, selector_term(arena, name), err);
}

/* The profile's limit holds on a connection that --db names too. Nothing that is billed has been run on it yet. */
static bool keep_to_billing_limit(Arena *arena, Workspace *out, Error *err)
{
    if (!out->db || !out->project || out->connection.most_billed) {
        return true;
    }
    return warehouse_billing_limit(arena, warehouse_of(db_dialect(out->db)), out->project->target.fields,
                                   &out->connection.most_billed, err) &&
           (!out->connection.most_billed || db_open(arena, &out->connection, &out->db, err));
}

static void note_other_compute(Invocation *invocation, const Workspace *workspace)
{
    const Project *project = workspace->project;
    const char *config = workspace->db && project ? project->target.adapter->compute_config : NULL;
    int64_t count = 0;
    for (size_t i = 0; config && i < project->nodes.count; i++) {
        count += project->nodes.items[i]->enabled && json_object_get(project->nodes.items[i]->config, config);
    }
    Strings notes = {0};
    if (count) {
        strings_addf(invocation->arena, &notes,
                     "The `%s` of %s is not applied: every statement runs on the connection's compute.", config,
                     text_count(invocation->arena, count, "model"));
    }
    add_notes(invocation, notes);
}

bool workspace_open(Invocation *invocation, const WorkspaceNeeds *needs, Workspace *out, Error *err)
{
    *out = (Workspace){0};
    ProjectOptions options = project_options(&invocation->arguments, needs->loose_files);
    if (!prepare(invocation, needs, &options, err) || !open_database(invocation, needs, &options, out, err)) {
        return false;
    }
    options.db = out->db;
    if (!load_project(invocation, needs->project, &options, out, err)) {
        return false;
    }
    invocation->project = out->project;
    add_notes(invocation, out->project ? out->project->notes : (Strings){0});
    if ((out->project && !select_by_default(invocation, out->project, err)) ||
        !keep_to_billing_limit(invocation->arena, out, err)) {
        return false;
    }
    note_other_compute(invocation, out);
    Strings assumed = {0};
    bool ok = warehouse_choose(invocation, needs->takes_unknown_adapter, out, &assumed, err);
    add_notes(invocation, assumed);
    return ok;
}

const Project *workspace_try_project(Invocation *invocation, const Db *db)
{
    ProjectOptions options = project_options(&invocation->arguments, (Strings){0});
    const Project *project = NULL;
    Error unloadable;
    options.db = db;
    return project_load(invocation->arena, &options, &project, &unloadable) ? project : NULL;
}

bool workspace_find_table(Arena *arena, const Workspace *workspace, const char *operand, Relation *out,
                          const Node **model, Error *err)
{
    Relation wanted = {0};
    Error no_model = {0};
    if (workspace->project && project_find_model(workspace->project, operand, model, &no_model)) {
        wanted = (*model)->relation;
    } else {
        *model = NULL;
        if (!relation_parse(arena, &db_dialect(workspace->db)->lexicon, operand, &wanted)) {
            error_set(err, ERROR_INPUT, "'%s' is not the name of a table or a model", operand);
            return error_hint(err, "Write it as in SQL, such as analytics.orders, with quotes around unusual names.");
        }
        wanted = db_in_data_database(workspace->db, wanted);
    }
    if (!db_find(workspace->db, arena, &wanted, out, err)) {
        return false;
    }
    if (out->identifier.text) {
        return true;
    }
    error_set(err, ERROR_INPUT, "there is no table %s in %s", relation_label(arena, &wanted), db_label(workspace->db));
    if (*model) {
        return error_hint(err, "Build the model %s with dbt, pick another --target, or give its table as schema.table.",
                          (*model)->name);
    }
    return error_hint(err, "Check its schema and letter case, and that your role may read it.");
}
