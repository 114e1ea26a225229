#include "dbt/render.h"
#include "base/cancel.h"
#include "base/file.h"
#include "base/secret.h"
#include "cli/output.h"
#include "cli/workspace.h"
#include "dbt/batch.h"
#include "sql/redirect.h"
#include "sql/statement.h"

/* A template's questions, put to the database as it is now. */
typedef struct {
    Invocation *invocation;
    Db *db;
    Strings remarks; /* each is made once, however many batches there are */
} Preview;

static void remark(Preview *preview, const char *text)
{
    if (!strings_contain(preview->remarks, text)) {
        LIST_PUSH(preview->invocation->arena, &preview->remarks, arena_strdup(preview->invocation->arena, text));
        output_remarkf(preview->invocation, "%s\n", text);
    }
}

static bool ask_query(void *context, Arena *arena, const char *script, Rows *out, Error *err)
{
    Preview *preview = context;
    const Lexicon *lexicon = &db_dialect(preview->db)->lexicon;
    Statements statements = sql_statements(arena, lexicon, script);
    for (size_t i = 0; i < statements.count; i++) {
        const Statement *statement = &statements.items[i];
        *out = (Rows){0};
        if (statement->kind == STATEMENT_READ) {
            if (!db_query_read_only(preview->db, arena, statement->text, out, err)) {
                return false;
            }
        } else if (statement->kind != STATEMENT_TRANSACTION) {
            remark(preview, arena_printf(arena, "Skipped, as render only reads: %s",
                                         sql_one_line(arena, lexicon, statement->text)));
        }
    }
    return true;
}

static bool ask_exists(void *context, Arena *arena, const Relation *relation, bool *out, Error *err)
{
    Relation found = {0};
    bool ok = db_find(((Preview *)context)->db, arena, relation, &found, err);
    *out = found.identifier.text != NULL;
    return ok;
}

static bool ask_columns(void *context, Arena *arena, const Relation *relation, Columns *out, Error *err)
{
    Db *db = ((Preview *)context)->db;
    Relation found = {0};
    return db_find(db, arena, relation, &found, err) &&
           (!found.identifier.text || db_columns(db, arena, sql_relation(db_sql(db, arena), &found), out, err));
}

static bool print_sql(Preview *preview, const RenderRequest *request, const char *heading, Error *err)
{
    Arena arena = {0};
    Rendered rendered;
    bool ok = cancel_check(err) && render_model(&arena, request, &rendered, err);
    if (ok) {
        output_printf(preview->invocation, "%s%s\n", heading, secret_scrub(&arena, text_trim(&arena, rendered.sql)));
    }
    if (ok && rendered.has_placeholders) {
        remark(preview, "The model asks the database, so placeholders such as __query_1_1__ stand for the answers. "
                        "Pass --db for the real ones.");
    }
    arena_release(&arena);
    return ok;
}

static bool print_batches(Preview *preview, RenderRequest request, const ModelConfig *config, Error *err)
{
    Arena *arena = preview->invocation->arena;
    bool first_build = !request.incremental;
    Window span = batch_span(config, request.now, first_build);
    int64_t count = batch_count(config->batch_size, span);
    if (count <= 0) {
        error_set(err, ERROR_INPUT, "dbt would run no batch at %s, since the model's begin is %s",
                  instant_iso(arena, request.now), instant_brief(arena, config->begin));
        return error_hint(err, "Pass a later --at.");
    }
    if (first_build) {
        remark(preview, arena_printf(arena, "A first build: %s from begin. Add --incremental for a later run.",
                                     text_count(arena, count, "batch")));
    }
    for (int64_t i = 0; i < count; i++) {
        Window batch = batch_at(config->batch_size, span, i);
        request.batch = &batch;
        request.incremental = !first_build || i > 0;
        const char *heading =
            arena_printf(arena, "%s-- batch %lld of %lld: from %s up to %s\n", i ? "\n" : "", (long long)i + 1,
                         (long long)count, instant_iso(arena, batch.start), instant_iso(arena, batch.end));
        if (!print_sql(preview, &request, heading, err)) {
            return false;
        }
    }
    return true;
}

static bool run_render(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const char *name = invocation->arguments.operands.items[0];
    WorkspaceNeeds needs = {
        .database = NEED_IF_GIVEN, .project = NEED_ALWAYS, .read_only = true, .takes_unknown_adapter = true};
    if (path_is_sql(name) && file_exists(name)) {
        LIST_PUSH(arena, &needs.loose_files, name);
    }
    Instant at = option_time(&invocation->arguments, OPTION_AT, 0);
    RenderRequest request = {.incremental = option_given(&invocation->arguments, OPTION_INCREMENTAL),
                             .now = at == NO_INSTANT ? instant_now() : at,
                             .as_dbt_prints = true};
    Workspace workspace;
    const Node *node = NULL;
    ModelConfig config;
    if (!workspace_open(invocation, &needs, &workspace, err) ||
        !project_find_model(workspace.project, name, &node, err) ||
        !render_config(arena, workspace.project, node, request.now, &request.node, err) ||
        !config_read(arena, request.node, &config, err)) {
        return false;
    }
    Preview preview = {.invocation = invocation, .db = workspace.db};
    request.project = workspace.project;
    request.warehouse = workspace.warehouse;
    if (workspace.db) {
        request.host =
            (RenderHost){.context = &preview, .query = ask_query, .columns = ask_columns, .exists = ask_exists};
    }
    if (request.incremental && !text_equal(config.materialized, "incremental")) {
        remark(&preview, arena_printf(arena, "%s is materialized as %s, so is_incremental() stays false.", node->name,
                                      config.materialized));
    }
    if (config.microbatch && at != NO_INSTANT) {
        return print_batches(&preview, request, &config, err);
    }
    if (config.microbatch) {
        remark(&preview, "This is the SQL outside any batch, with no input filtered. Add --at TIME for each batch.");
    }
    return print_sql(&preview, &request, "", err);
}

static const CommandOption RENDER_OPTIONS[] = {
    {OPTION_INCREMENTAL, "Render a later run, when the table exists and is_incremental() is true.", NULL},
    {OPTION_AT, "The time of the run, which sets run_started_at and the batches. UTC unless it has an offset.", NULL},
    {OPTION_WAREHOUSE,
     "The warehouse whose dbt adapter writes the batch filters. Default: the connection's or the profile's.", NULL},
    {0},
};

const Command RENDER_COMMAND = {
    .name = "render",
    .operands = "MODEL",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Print a model's SQL, or that of each batch",
    .description =
        "Prints the SQL of a model, named or given as a .sql file, as dbt would compile it for a first build or, "
        "with --incremental, for a later run. With --at, a microbatch model is printed once for each batch that dbt "
        "would run then, with its inputs filtered. It connects only where --db or BATCHPROOF_DB says so, and only "
        "reads; otherwise placeholders stand for the results of queries.",
    .examples = "batchproof render fct_events --incremental\n"
                "batchproof render fct_events --incremental --at 2025-03-06T06:00",
    .groups = GROUP_PROJECT | GROUP_DATABASE,
    .options = RENDER_OPTIONS,
    .prints_itself = true,
    .run = run_render,
};
