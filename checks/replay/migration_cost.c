#include "checks/replay/migration_cost.h"

#include "dbt/batch.h"

enum {
    SEVERAL_TIMES = 3,
    /* Less than this more is nothing to anyone. */
    LEAST_MORE_ROWS = 10000,
    LEAST_MORE_BYTES = 10000000,
};

/* The last run may come after the rows have ended. */
Instant migration_ordinary_run(const Plan *plan)
{
    Instant last = plan_last_run(plan);
    Instant before = plan_run_before(plan, last);
    if (before == NO_INSTANT) {
        return NO_INSTANT;
    }
    return plan_run_before(plan, before) == NO_INSTANT || before < plan_cutover(plan) ? last : before;
}

/* One version in the run that was gauged. */
typedef struct {
    const Vertex *model;
    const Workload *workload;
    int64_t steps; /* batches, or 1; of which the workload may cover only some */
} Gauged;

static Gauged gauged(const Playback *played, const Vertex *model)
{
    const Workload *workload = &journal_log(&played->journal, model)->workload;
    const ModelRun *run = journal_run(&played->journal, model, workload->at);
    int64_t batches = run && model->config.microbatch ? batch_count(model->config.batch_size, run->batches) : 1;
    return (Gauged){model, workload, batches > workload->steps ? batches : workload->steps};
}

static int64_t scaled(int64_t amount, int64_t to, int64_t from)
{
    double product = (double)amount * (double)to / (double)from;
    return amount == UNKNOWN_SIZE || to == from ? amount : product < 0x1p62 ? (int64_t)product : INT64_C(1) << 62;
}

static Size scaled_size(Size size, int64_t to, int64_t from)
{
    return (Size){scaled(size.rows, to, from), scaled(size.bytes, to, from)};
}

static Size read_of(const Gauged *version, const TableRead *read)
{
    return scaled_size(read->size, version->steps, version->workload->steps);
}

static int64_t statements_of(const Replay *replay, const Vertex *model, int64_t steps)
{
    const ModelConfig *config = &model->config;
    return steps * strategy_statements(replay->request->warehouse, config) +
           (int64_t)(config->pre_hooks.count + config->post_hooks.count);
}

static RunCost ordinary_run(const Replay *replay, const Gauged *version)
{
    const Workload *workload = version->workload;
    Size read = NO_SIZE;
    for (size_t i = 0; i < workload->reads.count; i++) {
        read = size_sum(read, read_of(version, &workload->reads.items[i]));
    }
    bool whole_run = version->steps == workload->steps;
    return (RunCost){.batches = version->model->config.microbatch ? version->steps : 0,
                     .statements = statements_of(replay, version->model, version->steps),
                     .rows_read = read.rows,
                     .bytes_read = read.bytes,
                     .rows_written = scaled(workload->rows_written, version->steps, workload->steps),
                     .read_is_estimate = !whole_run || workload->basis != BASIS_MEASURED,
                     .written_is_estimate = !whole_run};
}

/* From the model's own `begin`, whatever --history has cut. */
static RunCost first_build(const Replay *replay, const Trial *main, const Gauged *rewrite)
{
    const ModelConfig *config = &rewrite->model->config;
    const Workload *workload = rewrite->workload;
    const Comparison *comparison = main->report.comparison;
    int64_t batches =
        batch_count(config->batch_size, batch_span(config, plan_last_run(&main->round->played->plan), true));
    Size read = scaled_size(workload->largest_step, batches, 1);
    bool has_every_row = !replay->request->history && !main->plan.options.where;
    return (RunCost){.batches = batches,
                     .statements = statements_of(replay, rewrite->model, batches),
                     .rows_read = read.rows,
                     .bytes_read = read.bytes,
                     .rows_written = has_every_row ? comparison->microbatch_rows
                                                   : scaled(workload->rows_written, batches, workload->steps),
                     .read_is_estimate = true,
                     .written_is_estimate = true};
}

static int64_t amount_of(Size size, bool by_bytes)
{
    int64_t amount = by_bytes ? size.bytes : size.rows;
    return amount == UNKNOWN_SIZE ? 0 : amount;
}

static const char *amount_text(Arena *arena, int64_t amount, bool by_bytes)
{
    return by_bytes ? text_bytes(arena, amount) : text_count(arena, amount, "row");
}

static const char *advice(Arena *arena, const Gauged *rewrite, const TableRead *read)
{
    if (read->vertex == rewrite->model) {
        return "Each batch looks through the model's own table. Give the model an index, partitions or clustering on "
               "what its write matches rows by, or lower the lookback.";
    }
    if (read->cut == INPUT_WHOLE) {
        return arena_printf(arena,
                            "dbt does not filter %s to the batch. If each batch needs only its own period of it, give "
                            "it an event_time. Otherwise lower the lookback, or use larger batches.",
                            read->label);
    }
    return arena_printf(arena,
                        "Index, partition or cluster %s on its event time, so that a batch reads only its own period, "
                        "or lower the lookback.",
                        read->label);
}

/* Table sizes say nothing of what a filter saves, so by them only what is surely read whole counts against the
 * rewrite. */
static void warn_of_growth(Arena *arena, const Gauged *rewrite, const MigrationCost *cost, ModelReport *model)
{
    const Workload *workload = rewrite->workload;
    bool by_bytes = cost->microbatch.bytes_read != UNKNOWN_SIZE && workload->basis != BASIS_MEASURED;
    int64_t before = by_bytes ? cost->legacy.bytes_read : cost->legacy.rows_read;
    int64_t after = 0;
    int64_t most = 0;
    const TableRead *blamed = NULL;
    for (size_t i = 0; i < workload->reads.count; i++) {
        const TableRead *read = &workload->reads.items[i];
        bool counts = workload->basis != BASIS_TABLE_SIZES || read->cut == INPUT_WHOLE;
        int64_t amount = counts ? amount_of(read_of(rewrite, read), by_bytes) : 0;
        after = size_sum((Size){after, 0}, (Size){amount, 0}).rows;
        blamed = amount > most ? read : blamed;
        most = amount > most ? amount : most;
    }
    if (!blamed || before <= 0 || after / SEVERAL_TIMES < before ||
        after - before < (by_bytes ? LEAST_MORE_BYTES : LEAST_MORE_ROWS)) {
        return;
    }
    Finding finding = {.code = "cost",
                       .severity = SEVERITY_WARNING,
                       .side = SIDE_MICROBATCH,
                       .file = vertex_file(arena, rewrite->model),
                       .fix.text = advice(arena, rewrite, blamed)};
    finding.message = arena_printf(
        arena, "%s of the rewrite reads %s times as much as the old model's: %s against %s. It reads %s of %s, in %s.",
        cost->microbatch.read_is_estimate ? "By estimate, an ordinary run" : "An ordinary run",
        text_number(arena, after / before), amount_text(arena, after, by_bytes), amount_text(arena, before, by_bytes),
        amount_text(arena, most, by_bytes), blamed->vertex == rewrite->model ? "its own table" : blamed->label,
        text_count(arena, rewrite->steps, rewrite->model->config.microbatch ? "batch" : "step"));
    facts_add(arena, &finding.facts, "input", datum_text(blamed->label));
    facts_add(arena, &finding.facts, "times", datum_integer(after / before));
    LIST_PUSH(arena, &model->findings, finding);
}

void migration_cost_record(Replay *replay, const Trial *main, ModelReport *model)
{
    Gauged legacy = gauged(main->round->played, main->tested->legacy.vertex);
    Gauged rewrite = gauged(main->round->played, main->tested->microbatch.vertex);
    if (!main->report.comparison || !legacy.workload->steps || !rewrite.workload->steps) {
        return;
    }
    MigrationCost *cost = ARENA_NEW(replay->arena, MigrationCost);
    *cost = (MigrationCost){.run = rewrite.workload->at,
                            .basis = usage_basis_name(rewrite.workload->basis),
                            .legacy = ordinary_run(replay, &legacy),
                            .microbatch = ordinary_run(replay, &rewrite)};
    if (rewrite.model->config.microbatch) {
        cost->first_build = first_build(replay, main, &rewrite);
    }
    model->replay->cost = cost;
    warn_of_growth(replay->arena, &rewrite, cost, model);
}
