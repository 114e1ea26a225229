#include "base/assets.h"
#include "base/file.h"
#include "cli/output.h"
#include "cli/report_lineage.h"
#include "sql/statement.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEMO_PRESENT "2025-03-21T12:00"

/* The projects stay on disk, so that the report's files and lines can be opened, and the fix tried. */
static bool write_assets(Arena *arena, const char *prefix, const char *directory, Error *err)
{
    if (!file_make_directory(file_join(arena, directory, "models"), err)) {
        return false;
    }
    for (const Asset *asset = ASSETS; asset->path; asset++) {
        if (text_starts_with(asset->path, prefix) &&
            !file_replace(file_join(arena, directory, asset->path + strlen(prefix)), asset->text, err)) {
            return false;
        }
    }
    return true;
}

static bool write_project(Arena *arena, const char *out, const char *name, Error *err)
{
    const char *directory = file_join(arena, out, name);
    return write_assets(arena, "demo/both/", directory, err) &&
           write_assets(arena, arena_printf(arena, "demo/%s/", name), directory, err);
}

static bool load(Arena *arena, const char *path, const char *script, Error *err)
{
    Arena connection = {0};
    Db *db = NULL;
    bool ok = file_replace(path, "", err) && /* to SQLite, an empty database */
              db_open(&connection, &(DbOptions){.url = arena_printf(arena, "sqlite:%s", path)}, &db, err);
    Statements statements = ok ? sql_statements(arena, &db_dialect(db)->lexicon, script) : (Statements){0};
    for (size_t i = 0; ok && i < statements.count; i++) {
        ok = db_execute(db, statements.items[i].text, err);
    }
    arena_release(&connection);
    return ok;
}

/* The user's settings for their own project must not lead the demo there. */
static bool enter_shop(Arena *arena, const char *shop, Error *err)
{
    Strings settings = strings_split(arena, "PROJECT_DIR PROFILES_DIR PROFILE TARGET", ' ');
    for (size_t i = 0; i < settings.count; i++) {
        unsetenv(arena_printf(arena, "DBT_%s", settings.items[i]));
        unsetenv(arena_printf(arena, "DBT_ENGINE_%s", settings.items[i]));
    }
    unsetenv("BATCHPROOF_DB");
    return chdir(shop) == 0 || error_set(err, ERROR_SYSTEM, "cannot enter %s: %s", shop, strerror(errno));
}

typedef struct {
    OptionId option;
    const char *value;
} Flag;

/* As if it had been typed in the shop, with its own report. `flags` ends with a zeroed one. */
static bool perform(const Invocation *demo, const Command *command, const Flag *flags, Report *out, Error *err)
{
    Arena *arena = demo->arena;
    Invocation act = {arena, command, demo->arguments,
                      .report = {.command = command->name, .started = demo->report.started}};
    for (; flags->value; flags++) {
        if (!option_add(arena, &act.arguments, flags->option, flags->value, err)) {
            return false;
        }
    }
    if (!command->run(&act, err)) {
        return false;
    }
    report_add_lineage(arena, act.project, &act.report);
    output_summary(&act);
    *out = act.report;
    return true;
}

static bool run(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    Arguments *arguments = &invocation->arguments;
    const char *out = option_given(arguments, OPTION_OUT) ? option_text(arguments, OPTION_OUT) : "batchproof-demo";
    const char *shop = file_join(arena, out, "shop");
    const char *sources = asset_text("demo/shop.sql");
    Report production;
    if (!write_project(arena, out, "before", err) || !write_project(arena, out, "shop", err) ||
        !enter_shop(arena, shop, err) || !load(arena, "shop.db", sources, err) ||
        !load(arena, "production.db", arena_printf(arena, "%s%s", sources, asset_text("demo/production.sql")), err)) {
        return false;
    }
    output_printf(invocation,
                  "1. A pull request moves a shop's five models to microbatch. Built from scratch, old and new\n"
                  "   give the same tables, so it looks right. Played day by day, they do not:\n\n"
                  "$ batchproof check --state ../before\n");
    if (!perform(invocation, &CHECK_COMMAND, (Flag[]){{OPTION_STATE, "../before"}, {0}}, &invocation->report, err)) {
        return false;
    }
    output_printf(
        invocation,
        "\n2. In production the job was down for three days. dbt's later runs were green, and left a hole:\n\n"
        "$ batchproof verify --target prod --select visits+ --at " DEMO_PRESENT "\n");
    if (!perform(invocation, &VERIFY_COMMAND,
                 (Flag[]){{OPTION_TARGET, "prod"}, {OPTION_SELECT, "visits+"}, {OPTION_AT, DEMO_PRESENT}, {0}},
                 &production, err) ||
        !file_replace("../production.html", report_html(arena, &production), err)) {
        return false;
    }
    invocation->report.command = DEMO_COMMAND.name;
    output_printf(invocation,
                  "\nBoth commands work in %s: try the fix in models/orders.sql.\nThe calendar of production: %s\nOpen "
                  "the report: %s\n",
                  shop, file_join(arena, out, "production.html"), file_join(arena, out, "report.html"));
    return option_add(arena, arguments, OPTION_HTML, "../report.html", err) &&
           option_add(arena, arguments, OPTION_JSON, "../report.json", err);
}

static const CommandOption OWN_OPTIONS[] = {
    {OPTION_OUT, "Where to write the reports and the shop. Default: batchproof-demo.", NULL},
    {0},
};

const Command DEMO_COMMAND = {
    .name = "demo",
    .operands = "",
    .summary = "Check a faulty migration of a built-in shop, and find a hole in its tables",
    .description =
        "Builds a small shop on SQLite, with its dbt project before and after a move to microbatch. It finds "
        "the model that loses late orders, and proves the fix. Then it finds the days that an outage has "
        "left empty, and plans their repair. Writes report.html, report.json and production.html.",
    .examples = "batchproof demo",
    .options = OWN_OPTIONS,
    .prints_itself = true,
    .run = run,
};
