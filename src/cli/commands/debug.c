#include "base/cancel.h"
#include "base/json.h"
#include "checks/audit/assessment.h"
#include "checks/debug/load_times.h"
#include "cli/model_settings.h"
#include "cli/output.h"
#include "cli/workspace.h"
#include "replay/scratch/scratch.h"

enum {
    TITLE_WIDTH = 11,
    STATE_WIDTH = 9,
    INDENT = TITLE_WIDTH + STATE_WIDTH,
};

typedef struct {
    Invocation *invocation;
    Arena *arena;
    int failures;
} Checkup;

static void show(const Checkup *checkup, const char *title, const char *state, const char *text)
{
    output_printf(checkup->invocation, "%-*s%-*s%s\n", TITLE_WIDTH, title, STATE_WIDTH, state, text);
}

static void advise(const Checkup *checkup, const char *step)
{
    if (*step) {
        output_printf(checkup->invocation, "%*sNext: %s\n", INDENT, "", step);
    }
}

/* `step` is for an error that names none. Returns false. */
static bool fail(Checkup *checkup, const char *title, const Error *err, const char *step)
{
    checkup->failures++;
    show(checkup, title, "FAILED", error_text(checkup->arena, err));
    advise(checkup, *err->hint ? err->hint : step);
    return false;
}

static bool is_incremental(const Node *node)
{
    return node->kind == NODE_MODEL && node->enabled &&
           text_equal(json_text(node->config, "materialized"), "incremental");
}

static void show_project(Checkup *checkup, const Project *project)
{
    Arena *arena = checkup->arena;
    int64_t models = 0;
    int64_t incremental = 0;
    Nodes unread = {0};
    for (size_t i = 0; i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        models += node->kind == NODE_MODEL && node->enabled;
        incremental += is_incremental(node);
        if (node->problem && node->enabled) {
            LIST_PUSH(arena, &unread, node);
        }
    }
    show(checkup, "Project", "ok",
         arena_printf(arena, "%s, from %s: %s, %s incremental", project->name,
                      project_path(arena, project, "dbt_project.yml"), text_count(arena, models, "model"),
                      text_number(arena, incremental)));
    if (project->missing_packages) {
        Error err;
        error_set(&err, ERROR_INPUT, "listed and not installed: %s", project->missing_packages);
        fail(checkup, "Packages", &err, "Run `dbt deps`.");
    } else if (unread.count) {
        const Error *first = unread.items[0]->problem;
        show(checkup, "Models", "warning",
             arena_printf(arena, "%s cannot be read. The first: %s", text_number(arena, (int64_t)unread.count),
                          error_text(arena, first)));
        advise(checkup, *first->hint ? first->hint
                                     : "See whether `dbt parse` reads it. The other models can be checked without it.");
    }
}

static void show_profile(Checkup *checkup, const Target *target, bool url_is_given)
{
    if (!target->why_no_profile) {
        show(checkup, "Profile", "ok",
             arena_printf(checkup->arena, "%s, from %s: target %s, type %s, schema %s",
                          json_text(target->fields, "profile_name"), target->profile_file, target->name,
                          json_text(target->fields, "type"), target->schema));
    } else if (url_is_given) {
        show(checkup, "Profile", "warning", target->why_no_profile);
        advise(checkup,
               arena_printf(checkup->arena, "Give --profiles-dir, unless dbt builds its models in the schema %s.",
                            target->schema));
    } else {
        Error err;
        error_set(&err, ERROR_INPUT, "%s", target->why_no_profile);
        fail(checkup, "Profile", &err, "Give --profiles-dir the folder of profiles.yml, or connect with --db URL.");
    }
}

static bool check_driver(Checkup *checkup)
{
    Workspace chosen;
    const char *driver = NULL;
    Error err;
    if (!workspace_open(checkup->invocation, &(WorkspaceNeeds){.database = NEED_ALWAYS, .stays_closed = true}, &chosen,
                        &err) ||
        !db_find_driver(checkup->arena, chosen.connection.url, &driver, &err)) {
        return fail(checkup, "Driver", &err, "Correct the profile, or connect with --db URL.");
    }
    show(checkup, "Driver", "ok", driver);
    return true;
}

static bool check_connection(Checkup *checkup, Need project, Workspace *out)
{
    Error err;
    if (!workspace_open(checkup->invocation, &(WorkspaceNeeds){.database = NEED_ALWAYS, .project = project}, out,
                        &err)) {
        return fail(checkup, "Connection", &err,
                    "Check the host and the credentials, and whether `dbt debug` connects.");
    }
    show(checkup, "Connection", "ok",
         arena_printf(checkup->arena, "%s, in the time zone %s", db_label(out->db), db_time_zone(out->db)));
    return true;
}

static void check_scratch(Checkup *checkup, Db *db)
{
    Arena *arena = checkup->arena;
    const char *schema = option_text(&checkup->invocation->arguments, OPTION_SCRATCH_SCHEMA);
    Scratch *scratch = NULL;
    Error err;
    Error closing;
    if (!scratch_open(arena, db, &(ScratchOptions){.schema = schema}, &scratch, &err)) {
        fail(checkup, "Scratch", &err, "");
        return;
    }
    Relation table = scratch_name(scratch, "debug");
    bool created = scratch_create(scratch, db, &table, "select 1 as one", &err);
    bool dropped = scratch_close(scratch, &closing);
    if (!created || !dropped) {
        fail(checkup, "Scratch", created ? &closing : &err,
             "Name a schema in which you may create tables with --scratch-schema.");
        return;
    }
    show(checkup, "Scratch", "ok",
         arena_printf(arena, "created and dropped a table in %s", schema ? schema : "a schema of its own"));
}

static bool find_source_times(Checkup *checkup, const Workspace *workspace, SourceTimes *out, Error *err)
{
    Arena *arena = checkup->arena;
    const Project *project = workspace->project;
    ModelReader *reader = audit_reader(
        arena, &(AuditRequest){
                   .project = project, .warehouse = workspace->warehouse, .db = workspace->db, .now = instant_now()});
    for (size_t i = 0; i < project->nodes.count; i++) {
        const Node *model = project->nodes.items[i];
        Arguments own;
        NamedColumns named = {0};
        if (!is_incremental(model) || model->problem) {
            continue;
        }
        if (!cancel_check(err) ||
            !model_settings_apply(arena, project, model, &checkup->invocation->arguments, &own, err) ||
            !named_columns_parse(arena, own.values[OPTION_LOADED_AT], "loaded-at", &named, err)) {
            return false;
        }
        source_times_add(arena, reader, model, named, out);
    }
    return !workspace->db || source_times_try(arena, workspace->db, *out, err);
}

static const char *describe_time(Arena *arena, const SourceTime *entry)
{
    static const char *const ORIGINS[] = {[LOAD_TIME_FLAG] = "named by --loaded-at or meta",
                                          [LOAD_TIME_DECLARED] = "its loaded_at_field",
                                          [LOAD_TIME_STAMP] = "as the old filter uses it",
                                          [LOAD_TIME_LOADER] = "its loader's column"};
    if (entry->fault) {
        return entry->fault;
    }
    if (entry->time.written) {
        return arena_printf(arena, "loaded at %s (%s)", entry->time.written, ORIGINS[entry->time.origin]);
    }
    return entry->driving ? "no load time, so late rows can only be simulated" : "no load time; it is only joined";
}

static void check_sources(Checkup *checkup, const Workspace *workspace)
{
    Arena *arena = checkup->arena;
    SourceTimes times = {0};
    Error err;
    if (!find_source_times(checkup, workspace, &times, &err)) {
        fail(checkup, "Sources", &err, "");
        return;
    }
    int64_t timed = 0;
    bool has_fault = false;
    const Node *untimed = NULL;
    for (size_t i = 0; i < times.count; i++) {
        const SourceTime *entry = &times.items[i];
        timed += entry->time.written && !entry->fault;
        has_fault |= entry->fault != NULL;
        untimed = !untimed && entry->driving && !entry->time.written && !entry->fault ? entry->source : untimed;
    }
    checkup->failures += has_fault;
    show(checkup, "Sources",
         has_fault ? "FAILED"
         : untimed ? "warning"
                   : "ok",
         times.count
             ? arena_printf(arena, "%s of %s that feed incremental models %s a load time", text_number(arena, timed),
                            text_number(arena, (int64_t)times.count), timed == 1 ? "has" : "have")
             : "no incremental model reads one");
    for (size_t i = 0; i < times.count; i++) {
        output_printf(checkup->invocation, "%*s%s: %s\n", INDENT, "", node_label(arena, times.items[i].source),
                      describe_time(arena, &times.items[i]));
    }
    advise(checkup, has_fault ? "Check the source's schema and loaded_at_field, and that your role may read it." : "");
    advise(checkup, untimed
                        ? arena_printf(arena,
                                       "If a column says when each row arrived, make it the source's loaded_at_field, "
                                       "or pass --loaded-at %s=COLUMN.",
                                       node_label(arena, untimed))
                        : "");
}

static bool run_debug(Invocation *invocation, Error *err)
{
    Checkup checkup = {.invocation = invocation, .arena = invocation->arena};
    Workspace offline;
    Workspace online = {0};
    bool has_project = workspace_open(invocation, &(WorkspaceNeeds){.project = NEED_ALWAYS}, &offline, err) ||
                       fail(&checkup, "Project", err, "Correct that file, and see whether `dbt parse` reads it.");
    bool url_is_given = workspace_given_url(&invocation->arguments) != NULL;
    if (has_project) {
        show_project(&checkup, offline.project);
        show_profile(&checkup, &offline.project->target, url_is_given);
    }
    bool has_url = url_is_given || (has_project && !offline.project->target.why_no_profile);
    bool connected = has_url && check_driver(&checkup) &&
                     check_connection(&checkup, has_project ? NEED_ALWAYS : NEED_NEVER, &online);
    if (connected) {
        check_scratch(&checkup, online.db);
    }
    if (has_project) {
        check_sources(&checkup, connected ? &online : &offline);
    }
    invocation->left_some = checkup.failures > 0;
    output_printf(invocation, "\n%s\n",
                  checkup.failures
                      ? arena_printf(checkup.arena, "%s failed.", text_count(checkup.arena, checkup.failures, "check"))
                      : "Ready. `batchproof audit` shows which models can move.");
    return true;
}

static const CommandOption DEBUG_OPTIONS[] = {
    {OPTION_SCRATCH_SCHEMA, .help = "Try to create a table in this schema, and not in a new one."},
    {OPTION_LOADED_AT, .help = "When the rows of a source arrived. Default: its loaded_at_field."},
    {0},
};

const Command DEBUG_COMMAND = {
    .name = "debug",
    .operands = "",
    .summary = "Check the project, the profile, the connection and the sources",
    .description =
        "Shows what batchproof finds: the project, the profile, the driver, the connection, whether it may create the "
        "scratch tables that a replay builds in, and which sources have a load time. For whatever is missing, it gives "
        "the next step. It creates one scratch table, and drops it. The exit status is 1 if a check fails.",
    .examples = "batchproof debug\nbatchproof debug --target prod --scratch-schema sandbox",
    .groups = GROUP_PROJECT | GROUP_DATABASE,
    .options = DEBUG_OPTIONS,
    .prints_itself = true,
    .run = run_debug,
};
