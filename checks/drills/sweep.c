#include "checks/drills/sweep.h"

#include "checks/drills/victims.h"
#include "replay/arrivals.h"

/* Long enough for one whole turn of the calendar that a job, a filter or the rows may follow. */
static int64_t turn_of(Period period)
{
    return period == PERIOD_HOUR ? 2 * DAY : period == PERIOD_DAY ? 33 * DAY : 0;
}

/* The newest that each run and each batch ends with, so that a max() moves as it would without the trouble. A date has
 * no newest row; its other half does that. */
static Strings newest_times(const Sweep *sweep)
{
    Field *field = sweep->drillee->field;
    Sql sql = field->sql;
    TimeColumn event = sweep->input->source.event;
    int64_t unit = period_unit(sweep->drillee->tested->period) / SECOND;
    Instant last = plan_last_run(&sweep->calm);
    const char *since_run = arena_printf(sql.arena, "(bp_event - %lld)", (long long)(last / SECOND % unit) + 1);
    InputQuery query = {
        .columns = "max(bp_event)",
        .time = sweep->input->source.loaded,
        .condition = arena_printf(sql.arena, "%s and %s",
                                  sql_time_compare(sql, event.sql, event.kind, ">", sweep->runs.items[0]),
                                  sql_time_compare(sql, event.sql, event.kind, "<=", last)),
        .rest =
            arena_printf(sql.arena, "group by %s, %s having count(*) = 1 or min(bp_event) < max(bp_event) order by 1",
                         sql_floor_divide(sql, "bp_event", unit), sql_floor_divide(sql, since_run, unit))};
    Rows rows = {0};
    Strings times = {0};
    bool ok =
        !field->failed && field_check(field, arrivals_ask(field->replay, sweep->input, &query, &rows, &field->err));
    for (size_t i = 0; ok && i < rows.count; i++) {
        strings_addf(sql.arena, &times, "%lld", (long long)rows_integer(&rows, i, 0));
    }
    return times;
}

Sweep sweep_open(Drillee *drillee, const Vertex *input, Instants runs, int64_t batches)
{
    int64_t duration = batches * period_length(drillee->tested->period) + turn_of(drillee->tested->period);
    Sweep sweep = {drillee, input, .calm = field_calm_begun_earlier(drillee->field, runs, duration)};
    sweep.runs = plan_runs(drillee->field->arena, &sweep.calm);
    sweep.spared = newest_times(&sweep);
    return sweep;
}

static Plan troubled(const Sweep *sweep, EditKind kind, int64_t number)
{
    const Drillee *drillee = sweep->drillee;
    Sql sql = drillee->field->sql;
    const Vertex *inputs[] = {sweep->input, victims_as_legacy_reads(drillee, sweep->input)};
    Instant since = sweep->runs.items[0];
    Plan plan = sweep->calm;
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const Source *source = &inputs[i]->source;
        Text rows = {.arena = sql.arena};
        text_addf(&rows, "%s and %s", sql_time_compare(sql, source->loaded.sql, source->loaded.kind, ">", since),
                  field_one_row_in(drillee->field, inputs[i], 2));
        if (sweep->spared.count) {
            text_addf(&rows, " and %s not in (%s)", sql_epoch(sql, source->event.sql, source->event.kind),
                      strings_join(sql.arena, sweep->spared, ", "));
        }
        plan = plan_with(sql.arena, plan,
                         (Edit){kind, inputs[i], .text = text_string(&rows), .number = number, .window = {since, NEVER},
                                .period = drillee->tested->period});
    }
    return plan;
}

/* About half of each batch's rows are that many batches late. */
static Plan lagging(const Sweep *sweep, int64_t batches)
{
    return troubled(sweep, EDIT_LAGGING, batches);
}

int64_t sweep_most(const Sweep *sweep)
{
    Period period = sweep->drillee->tested->period;
    return period_number(period, plan_last_run(&sweep->calm)) - period_number(period, sweep->runs.items[0]);
}

/* What it would lack if those rows never came. */
static Harm taken_in(const Sweep *sweep, const Contender *contender, int64_t batches)
{
    return harm_between(sweep->drillee, contender, lagging(sweep, batches), troubled(sweep, EDIT_DELAYED, NEVER));
}

/* Batches alone cannot reach beyond their lookback, so that takes no play. */
static bool rewrite_may_read(const Sweep *sweep, int64_t batches)
{
    Reach reach = sweep->drillee->microbatch.reach;
    return reach.follows_hour || reach.calendar || batches <= reach.lateness;
}

bool sweep_old_leads(const Sweep *sweep, int64_t batches)
{
    Drillee *drillee = sweep->drillee;
    int64_t old = batches <= sweep_most(sweep) ? taken_in(sweep, &drillee->legacy, batches).rows : 0;
    int64_t rewrite = old && rewrite_may_read(sweep, batches) ? taken_in(sweep, &drillee->microbatch, batches).rows : 0;
    return old > rewrite;
}

static bool is_harmed(Harm harm, int64_t batch)
{
    for (size_t i = 0; i < harm.batches.count; i++) {
        if (harm.batches.items[i] == batch) {
            return true;
        }
    }
    return false;
}

typedef struct {
    const Sweep *sweep;
    int64_t batch; /* at the greatest lateness that had one */
} BestBatch;

static bool old_keeps_a_batch(void *context, int64_t batches)
{
    BestBatch *best = context;
    const Sweep *sweep = best->sweep;
    Drillee *drillee = sweep->drillee;
    Harm kept = taken_in(sweep, &drillee->legacy, batches);
    if (!kept.rows) {
        return false;
    }
    Plan late = lagging(sweep, batches);
    Harm old = harm_between(drillee, &drillee->legacy, sweep->calm, late);
    Harm rewrite =
        rewrite_may_read(sweep, batches) ? harm_between(drillee, &drillee->microbatch, sweep->calm, late) : kept;
    int64_t cut_short = period_number(drillee->tested->period, sweep->runs.items[0]);
    for (size_t i = 0; i < kept.batches.count; i++) {
        int64_t batch = kept.batches.items[i];
        if (batch > cut_short && !is_harmed(old, batch) && is_harmed(rewrite, batch)) {
            best->batch = batch;
            return true;
        }
    }
    return false;
}

int64_t sweep_best_batch(const Sweep *sweep, int64_t batches)
{
    BestBatch best = {sweep, NO_BATCH};
    search_limit(sweep->drillee->field,
                 &(LimitSearch){old_keeps_a_batch, &best, batches - 1, sweep_most(sweep), batches});
    return best.batch;
}
