#include "checks/volume/volume.h"
#include "base/zone.h"
#include "checks/verify/holes.h"
#include "cli/gate_flags.h"
#include "cli/model_settings.h"
#include "cli/verify_request.h"
#include "dbt/config.h"

static bool read_flags(Invocation *invocation, VolumeOptions *out, Error *err)
{
    const Arguments *arguments = &invocation->arguments;
    const char *zone = option_text(arguments, OPTION_TIMEZONE);
    *out = (VolumeOptions){
        .event_time = option_text(arguments, OPTION_EVENT_TIME),
        .sum = option_text(arguments, OPTION_SUM),
        .by = arguments->values[OPTION_BY],
        .where = option_text(arguments, OPTION_WHERE),
        .zone = zone ? zone_find(invocation->arena, zone) : NULL,
        .now = option_given(arguments, OPTION_AT) ? option_time(arguments, OPTION_AT, 0) : instant_now(),
        .delay = option_duration(arguments, OPTION_DELAY),
        .from = NO_INSTANT,
        .sensitivity = option_real(arguments, OPTION_SENSITIVITY, 1),
    };
    if (zone && !out->zone) {
        const char *nearest = strings_nearest(zone_names(invocation->arena), zone);
        error_set(err, ERROR_INPUT, "--timezone %s is not a time zone", zone);
        return error_hint(err, "Give an IANA name, such as %s.", nearest ? nearest : "America/New_York");
    }
    if (arguments->values[OPTION_AT].count > 1) {
        return error_set(err, ERROR_INPUT, "volume takes --at once");
    }
    if (!interval_parse(option_text(arguments, OPTION_PERIOD), &out->period)) {
        out->period = INTERVAL_DAY;
    }
    WrittenTime from;
    if (option_given(arguments, OPTION_FROM) && instant_read(option_text(arguments, OPTION_FROM), &from, err)) {
        Instant instant = from.wall - from.offset;
        out->from = from.has_offset && out->zone ? instant + zone_offset(out->zone, instant) : instant;
    }
    return true;
}

/* Of a model's settings only `accept` is meant for this command, so a mistake in them does not stop the check. */
static bool read_accepted(Invocation *invocation, const Project *project, const Node *model, Gate *gate,
                          ModelReport *report, Error *err)
{
    Arena *arena = invocation->arena;
    Arguments settings;
    Error mistake;
    if (!model_settings_apply(arena, project, model, &invocation->arguments, &settings, &mistake)) {
        strings_addf(arena, &report->notes, "The model's settings are not used: %s", error_text(arena, &mistake));
        return true;
    }
    Arguments accepted = {.values[OPTION_ACCEPT] = settings.values[OPTION_ACCEPT]};
    return gate_read_allowances(arena, &accepted, gate, err);
}

static const Node *model_of_table(const Project *project, const Relation *table)
{
    for (size_t i = 0; project && i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        if (node->kind == NODE_MODEL && node->enabled && !node->foreign && relation_matches(table, &node->relation)) {
            return node;
        }
    }
    return NULL;
}

static bool check_table(Invocation *invocation, const Workspace *workspace, VolumeOptions options, Gate gate,
                        Hole *hole, Error *err)
{
    Arena *arena = invocation->arena;
    ModelReport *report = hole->report;
    const char *operand = report->name;
    Relation table;
    const Node *model = NULL;
    if (!workspace_find_table(arena, workspace, operand, &table, &model, err)) {
        return false;
    }
    options.table = sql_relation(db_sql(workspace->db, arena), &table);
    options.model = model ? model->name : table.identifier.text;
    options.batch_size = options.period == INTERVAL_HOUR ? PERIOD_HOUR : PERIOD_DAY;
    if (model) {
        const char *batch_size = config_text(model, "batch_size");
        Period configured;
        options.batch_size = batch_size && period_parse(batch_size, &configured) ? configured : options.batch_size;
        options.event_time = options.event_time ? options.event_time : config_text(model, "event_time");
        report->file = project_path(arena, workspace->project, model->path);
    }
    if (!options.event_time) {
        error_set(err, ERROR_INPUT, "the event time of %s is not known", operand);
        return error_hint(err, "Name its column with --event-time.");
    }
    if ((model && !read_accepted(invocation, workspace->project, model, &gate, report, err)) ||
        !volume_run(arena, workspace->db, &options, report, err)) {
        return false;
    }
    gate_apply(arena, &gate, report);
    model = model ? model : model_of_table(workspace->project, &table);
    bool is_incremental = model && node_is_incremental(model);
    *hole = (Hole){is_incremental ? model : NULL, options.model, volume_repair_windows(arena, report),
                   options.batch_size, report};
    return true;
}

/* None of this command's flags is about comparing rows. */
static bool plan_repair(Invocation *invocation, const Workspace *workspace, Holes holes, Error *err)
{
    VerifyRequest request = {0};
    RepairPlan *plan = ARENA_NEW(invocation->arena, RepairPlan);
    if ((workspace->project && !verify_request_read(invocation, workspace, &(Arguments){0}, &request, err)) ||
        !holes_plan(invocation->arena, &request, holes, plan, err)) {
        return false;
    }
    invocation->report.repair = plan;
    return true;
}

static bool list_models(Invocation *invocation, const Project *project, Strings *out, Error *err)
{
    const Arguments *arguments = &invocation->arguments;
    Nodes models = {0};
    if (!project_select(invocation->arena, project, NULL, arguments->values[OPTION_SELECT],
                        arguments->values[OPTION_EXCLUDE], &models, err)) {
        return false;
    }
    for (size_t i = 0; i < models.count; i++) {
        const Node *model = models.items[i];
        if (model->problem) {
            strings_addf(invocation->arena, &invocation->report.notes, "%s is left out, since it does not parse: %s",
                         model->name, error_text(invocation->arena, model->problem));
        } else if (node_is_incremental(model) && config_text(model, "event_time")) {
            LIST_PUSH(invocation->arena, out, model->version ? model->path : model->name);
        }
    }
    if (!out->count) {
        error_set(err, ERROR_INPUT, "no incremental model with an event_time is selected, so nothing was checked");
        return error_hint(err, "Name a table and its column, as in: batchproof volume TABLE --event-time COLUMN");
    }
    return true;
}

static bool run(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    Strings tables = invocation->arguments.operands;
    WorkspaceNeeds needs = {
        .database = NEED_ALWAYS, .project = tables.count ? NEED_IF_GIVEN : NEED_ALWAYS, .read_only = true};
    VolumeOptions options;
    Gate gate;
    Workspace workspace;
    if (tables.count &&
        (option_given(&invocation->arguments, OPTION_SELECT) || option_given(&invocation->arguments, OPTION_EXCLUDE))) {
        return error_set(err, ERROR_INPUT, "give either tables, or --select and --exclude");
    }
    if (!read_flags(invocation, &options, err) || !gate_read(arena, &invocation->arguments, &gate, err) ||
        !workspace_open(invocation, &needs, &workspace, err) ||
        (!tables.count && !list_models(invocation, workspace.project, &tables, err))) {
        return false;
    }
    Report *report = &invocation->report;
    for (size_t i = 0; i < tables.count; i++) {
        LIST_PUSH(arena, &report->models, (ModelReport){.name = tables.items[i]});
    }
    Holes holes = {0};
    for (size_t i = 0; i < tables.count; i++) {
        Hole hole = {.report = &report->models.items[i]};
        if (!check_table(invocation, &workspace, options, gate, &hole, err)) {
            model_report_fail(arena, hole.report, err);
            if (err->kind == ERROR_CANCELLED) {
                return false;
            }
        } else if (hole.times.count) {
            LIST_PUSH(arena, &holes, hole);
        }
    }
    return plan_repair(invocation, &workspace, holes, err);
}

static const CommandOption OWN_OPTIONS[] = {
    {OPTION_EVENT_TIME, "The column that dates each row. Default: the model's event_time.", NULL},
    {OPTION_AT, "The present, in UTC unless it has an offset. Its period is not judged. Default: now.", NULL},
    {OPTION_FROM, "The first day to judge. Default: the last 30 complete periods.", "DAY"},
    {OPTION_DELAY, "Do not judge a period that ended less than this long ago, such as 6h or 2d.", NULL},
    {OPTION_PERIOD, "What to count by. A week starts on Monday. Default: day.", NULL},
    {OPTION_TIMEZONE, "Cut the periods in this IANA zone. Default: UTC.", NULL},
    {OPTION_SUM, "Sum this column instead of counting rows, for a table of totals.", NULL},
    {OPTION_BY, "Judge each group of these columns separately. Separate the columns with commas.", NULL},
    {OPTION_WHERE, "Count only the rows that meet this condition.", NULL},
    {OPTION_SENSITIVITY, "2 halves the expected band and flags more; 0.5 doubles it. Default: 1.", NULL},
    {OPTION_ACCEPT, "Let a known day through, such as 2025-03-06 or '2025-03-*', or all findings of a code.",
     "DAY|CODE"},
    {OPTION_BASELINE, "Fail only on periods that this report does not flag, or that have got worse.", NULL},
    {OPTION_REPAIR, "Write the repair plan as a shell script. batchproof never runs it.", NULL},
    {OPTION_FAIL_ON, "With warning, a period that has too little history fails too. Default: error.", NULL},
    {0},
};

const Command VOLUME_COMMAND = {
    .name = "volume",
    .operands = "[TABLE...]",
    .most_operands = SIZE_MAX,
    .summary = "Flag days with too few or too many rows",
    .description =
        "Compares each period of a table or model with the same time in earlier weeks, to catch a batch that is empty, "
        "too small or doubled. With no table, it checks every incremental model that has an event_time. It runs one "
        "query for each, only reads, and keeps no state. A flagged model gets a repair plan, as in verify.",
    .examples = "batchproof volume\n"
                "batchproof volume analytics.fct_events --event-time occurred_at --from 2025-03-01 --by country\n"
                "batchproof volume --delay 6h --accept 2025-12-25",
    .groups = GROUP_PROJECT | GROUP_SELECTION | GROUP_DATABASE | GROUP_REPORTS,
    .options = OWN_OPTIONS,
    .run = run,
};
