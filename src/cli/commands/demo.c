#include "base/assets.h"
#include "base/file.h"
#include "cli/output.h"
#include "cli/replay_job.h"
#include "cli/workspace.h"
#include "sql/statement.h"

#include <string.h>

#define DEMO_ASSETS "demo/"
#define DEMO_PRESENT "2025-03-21T12:00"

/* Each has a NAME_legacy beside it. */
static const char *const MODELS[] = {"sales", "daily_revenue", "visits"};

/* The project stays on disk, so that the report's files and lines can be opened, and the fixes tried. */
static bool write_project(Arena *arena, const char *directory, Error *err)
{
    if (!file_make_directory(file_join(arena, directory, "models"), err)) {
        return false;
    }
    for (const Asset *asset = ASSETS; asset->path; asset++) {
        if (text_starts_with(asset->path, DEMO_ASSETS) &&
            !file_replace(file_join(arena, directory, asset->path + strlen(DEMO_ASSETS)), asset->text, err)) {
            return false;
        }
    }
    return file_replace(file_join(arena, directory, "shop.db"), "", err); /* to SQLite, an empty database */
}

static bool load_shop(Arena *arena, Db *db, Error *err)
{
    Statements statements = sql_statements(arena, &db_dialect(db)->lexicon, asset_text(DEMO_ASSETS "shop.sql"));
    for (size_t i = 0; i < statements.count; i++) {
        if (!db_execute(db, statements.items[i].text, err)) {
            return false;
        }
    }
    return true;
}

static bool replay_model(Invocation *invocation, const Workspace *workspace, const char *name, Error *err)
{
    Arena *arena = invocation->arena;
    ReplayJob job = {.db = workspace->db,
                     .warehouse = workspace->warehouse,
                     .legacy_project = workspace->project,
                     .microbatch_project = workspace->project,
                     .shows_progress = true};
    ModelReport model = {.name = name};
    JobModel pair = {.arguments = &invocation->arguments, .gate = &(Gate){.max_diff = NULL}, .report = &model};
    if (!project_find_model(workspace->project, arena_printf(arena, "%s_legacy", name), &pair.legacy, err) ||
        !project_find_model(workspace->project, name, &pair.microbatch, err)) {
        return false;
    }
    LIST_PUSH(arena, &job.models, pair);
    replay_job_run(arena, &job);
    LIST_PUSH(arena, &invocation->report.models, model);
    return model.verdict != VERDICT_ERROR || error_set(err, ERROR_SYSTEM, "the demo could not replay %s", name);
}

/* As a command of its own, with its own report. */
static bool verify_shop(const Invocation *demo, const char *html, Error *err)
{
    Arena *arena = demo->arena;
    Invocation verify = {arena, &VERIFY_COMMAND,
                         .report = {.command = VERIFY_COMMAND.name, .started = demo->report.started}};
    verify.arguments.values[OPTION_PROJECT_DIR] = demo->arguments.values[OPTION_PROJECT_DIR];
    verify.arguments.values[OPTION_DB] = demo->arguments.values[OPTION_DB];
    if (!option_add(arena, &verify.arguments, OPTION_SELECT, "visits+", err) ||
        !option_add(arena, &verify.arguments, OPTION_AT, DEMO_PRESENT, err) || !VERIFY_COMMAND.run(&verify, err)) {
        return false;
    }
    output_printf(demo,
                  "\nIn production, the job was down for three days. `batchproof verify` finds what that left:\n\n");
    output_summary(&verify);
    return file_replace(html, report_html(arena, &verify.report), err);
}

static bool run(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    Arguments *arguments = &invocation->arguments;
    const char *out = option_given(arguments, OPTION_OUT) ? option_text(arguments, OPTION_OUT) : "batchproof-demo";
    const char *shop = file_join(arena, out, "shop");
    const char *url = arena_printf(arena, "sqlite:%s/shop.db", shop);
    const char *html = file_join(arena, out, "report.html");
    Workspace workspace;
    if (!write_project(arena, shop, err) || !option_add(arena, arguments, OPTION_PROJECT_DIR, shop, err) ||
        !option_add(arena, arguments, OPTION_DB, url, err) || !option_add(arena, arguments, OPTION_HTML, html, err) ||
        !option_add(arena, arguments, OPTION_JSON, file_join(arena, out, "report.json"), err) ||
        !workspace_open(invocation, &(WorkspaceNeeds){.database = NEED_ALWAYS, .project = NEED_ALWAYS}, &workspace,
                        err) ||
        !load_shop(arena, workspace.db, err)) {
        return false;
    }
    invocation->report.warehouse = workspace.warehouse->name;
    for (size_t i = 0; i < COUNT_OF(MODELS); i++) {
        if (!replay_model(invocation, &workspace, MODELS[i], err)) {
            return false;
        }
    }
    LIST_PUSH(arena, &invocation->report.notes, "Two of these three migrations are faulty on purpose.");
    output_summary(invocation);
    output_printf(invocation,
                  "\nTry a fix in %s/models, then:\n  batchproof replay sales_legacy sales --project-dir %s --db %s\n",
                  shop, text_shell_word(arena, shop), text_shell_word(arena, url));
    const char *production = file_join(arena, out, "production.html");
    if (!verify_shop(invocation, production, err)) {
        return false;
    }
    output_printf(invocation, "\nThe calendar of production: %s\nOpen the report: %s\n", production, html);
    return true;
}

static const CommandOption OWN_OPTIONS[] = {
    {OPTION_OUT, "Where to write the reports and the shop. Default: batchproof-demo.", NULL},
    {0},
};

const Command DEMO_COMMAND = {
    .name = "demo",
    .operands = "",
    .summary = "Replay three migrations of a built-in shop, and verify its tables",
    .description =
        "Builds a small shop on SQLite and replays three migrations: one loses late rows, one cuts local days at "
        "UTC midnight, and one is sound. Then it verifies two tables that an outage has left with a hole. Writes "
        "report.html, report.json, production.html and the shop's dbt project.",
    .examples = "batchproof demo",
    .options = OWN_OPTIONS,
    .prints_itself = true,
    .run = run,
};
