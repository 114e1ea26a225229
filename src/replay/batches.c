#include "replay/batches.h"

#include "dbt/batch.h"
#include "replay/quote.h"
#include "replay/strategy/together.h"
#include "replay/workload.h"
#include "sql/shape.h"

#include <string.h>

enum {
    FEWEST_TOGETHER = 3, /* fewer take no more statements alone */
    MOST_IN_BUNDLE = 64,
    BUNDLE_BYTES = 256 * 1024, /* BigQuery and Snowflake take a statement of 1 MB */
    MOST_LABELLED = 1024,      /* a gathered span names each of its batches */
    MOST_REFUSALS = 40,        /* enough to find two batches among thousands by halving */
};

typedef enum {
    WROTE_SOME,
    TAKES_TURN, /* the next batch must go alone */
    REFUSED,    /* these batches touch each other, or one of them fails */
} Outcome;

/* One try to write the first batches of a window together. */
typedef struct {
    const Run *run;
    Arena *arena;
    Window window; /* this and the next are cut to what was tried */
    int64_t count;
    Outcome outcome;
} Attempt;

/* A batch's query, made before the batches ahead of it are written. */
typedef struct {
    Window batch;
    Moment moment;
    Rendered rendered;
    const char *query; /* NULL where it has to wait for its turn */
} Preview;

static Window part_of(const Run *run, Window span, int64_t from, int64_t count)
{
    Period size = run->config.batch_size;
    return (Window){period_shift(size, span.start, from), period_shift(size, span.start, from + count)};
}

/* With its inputs cut to `filter`, or with NULL to the batch. Whatever is wrong with the model shows again in the
 * batch's own turn. */
static bool preview(const Attempt *attempt, Arena *arena, int64_t index, const Window *filter, Preview *out, Error *err)
{
    out->batch = part_of(attempt->run, attempt->window, index, 1);
    out->moment =
        step_moment(attempt->run, arena, (Step){.batch = &out->batch, .filter = filter ? filter : &out->batch});
    out->moment.ahead = true;
    out->moment.this_exists |= index > 0;
    bool ok = moment_query(&out->moment, &out->query, &out->rendered, err);
    if (!ok || out->rendered.sql_header || !session_is_fresh(out->moment.session)) {
        out->query = NULL;
    }
    return ok || error_is_refusal(err);
}

/* Whether each later batch renders as the first does. The second is the first to find the table there. */
static bool all_render_alike(const Attempt *attempt, const Preview *first, bool *alike, Error *err)
{
    bool may_differ = true;
    *alike = true;
    for (int64_t i = 1; *alike && may_differ && i < attempt->count; i++) {
        Arena arena = {0};
        Preview later;
        bool ok = preview(attempt, &arena, i, &attempt->window, &later, err);
        *alike = ok && text_equal(later.query, first->query);
        may_differ = *alike && later.rendered.saw_batch;
        arena_release(&arena);
        if (!ok) {
            return false;
        }
    }
    return true;
}

/* The query of the whole window, and what holds for each of its batches. */
static bool prove(const Attempt *attempt, Preview *whole, Independence *proof, Error *err)
{
    bool alike = false;
    *proof = (Independence){0};
    if (!preview(attempt, attempt->arena, 0, &attempt->window, whole, err) ||
        (whole->query && !all_render_alike(attempt, whole, &alike, err))) {
        return false;
    }
    return !alike || moment_prove(&whole->moment, &whole->rendered, attempt->run->config.batch_size, proof, err) ||
           error_is_refusal(err);
}

/* The epoch of each row's batch, found by halving with dbt's own filter. */
static const char *batch_epoch(const Run *run, Sql sql, Window window, int64_t count)
{
    if (count == 1) {
        return arena_printf(sql.arena, "%lld", (long long)floor_divide(window.start, SECOND));
    }
    Window early = part_of(run, window, 0, count / 2);
    return arena_printf(sql.arena, "case when %s then %s else %s end",
                        warehouse_filter(sql, run->table->warehouse, run->config.event_time, early),
                        batch_epoch(run, sql, early, count / 2),
                        batch_epoch(run, sql, (Window){early.end, window.end}, count - count / 2));
}

static bool takes_span(const Run *run, Sql sql, const Independence *proof)
{
    if (plan_edit(run->plan, EDIT_TRIMMED, run->model)) {
        return false;
    }
    return run->gather ? proof->independent && independence_time(sql, proof, run->config.event_time)
                       : together_takes_span(sql, run->table->warehouse, &run->config, proof);
}

static bool gather(const Run *run, const ModelWrite *write, bool *written, Error *err)
{
    *written = strategy_write(run->table, write, err);
    return *written || error_is_refusal(err) || err->remedy == REMEDY_ASK_LESS;
}

static bool write_span(Attempt *attempt, Preview *whole, const Independence *proof, bool *written, Error *err)
{
    const Run *run = attempt->run;
    Sql sql = db_sql(run->session->db, attempt->arena);
    const char *epoch = run->gather ? batch_epoch(run, sql, attempt->window, attempt->count) : NULL;
    ModelWrite write = step_write(run, &whole->moment, step_narrowed(run, &whole->moment, whole->query, epoch));
    write.proof = proof;
    write.self_contained = true;
    return quote_query(run, &whole->moment, &whole->rendered, err) &&
           (run->gather ? gather(run, &write, written, err) : together_write_span(run->table, &write, written, err));
}

/* The queries of the first batches, as far as they have one shape. */
static bool bundle(const Attempt *attempt, Strings *queries, Error *err)
{
    const Lexicon *lexicon = &db_dialect(attempt->run->session->db)->lexicon;
    const char *shape = NULL;
    size_t bytes = 0;
    bool ok = true;
    for (int64_t i = 0; ok && queries->count == (size_t)i && i < attempt->count && i < MOST_IN_BUNDLE; i++) {
        Arena arena = {0};
        Preview next;
        ok = preview(attempt, &arena, i, NULL, &next, err);
        const char *own = ok && next.query ? sql_shape(attempt->arena, lexicon, next.query) : NULL;
        shape = shape ? shape : own;
        bytes += own ? strlen(next.query) : 0;
        if (own && text_equal(own, shape) && bytes <= BUNDLE_BYTES) {
            strings_addf(attempt->arena, queries, "%s", step_narrowed(attempt->run, &next.moment, next.query, NULL));
            ok = quote_query(attempt->run, &next.moment, &next.rendered, err);
        }
        arena_release(&arena);
    }
    return ok;
}

static bool write_bundle(Attempt *attempt, Preview *whole, const Independence *proof, Strings queries, bool *written,
                         Error *err)
{
    const Run *run = attempt->run;
    ModelWrite write = step_write(run, &whole->moment, queries.items[0]);
    write.proof = proof;
    write.self_contained = true;
    if (!run->gather) {
        return together_write_each(run->table, &write, queries, written, err);
    }
    write.query = strings_join(attempt->arena, queries, "\nunion all ");
    return gather(run, &write, written, err);
}

/* Batches that are in no span each read their inputs anew, however many a statement holds. */
static bool check_limit(const Run *run, int64_t unspanned, Error *err)
{
    if (unspanned <= REPLAY_BATCH_LIMIT) {
        return true;
    }
    Arena arena = {0};
    error_set(err, ERROR_INPUT, "the replay would run %s of %s one by one, and the limit is %s",
              text_count(&arena, plan_batches(run->plan, run->model), "batch"), run->model->label,
              text_number(&arena, REPLAY_BATCH_LIMIT));
    arena_release(&arena);
    return error_hint(err, "Replay less of the past with --history, such as --history 14d.");
}

/* Where these batches make no span, those of later runs will not either. A gathering has only one run. */
static bool check_whole_plan(const Run *run, Error *err)
{
    return run->gather || check_limit(run, plan_batches(run->plan, run->model), err);
}

static bool try_together(Attempt *attempt, Error *err)
{
    const Run *run = attempt->run;
    Preview whole;
    Independence proof;
    Strings queries = {0};
    bool written = false;
    attempt->outcome = TAKES_TURN;
    if (!prove(attempt, &whole, &proof, err)) {
        return false;
    }
    bool spans = takes_span(run, db_sql(run->session->db, attempt->arena), &proof);
    if (!spans && whole.query && !bundle(attempt, &queries, err)) {
        return false;
    }
    if (!spans && queries.count < FEWEST_TOGETHER) {
        return !run->table->exists || check_whole_plan(run, err);
    }
    if (!step_describe_unbuilt(run, &whole.moment, &whole.rendered, err)) {
        return false;
    }
    if (!spans) {
        attempt->count = (int64_t)queries.count;
        attempt->window = part_of(run, attempt->window, 0, attempt->count);
    }
    bool ok = spans ? write_span(attempt, &whole, &proof, &written, err)
                    : check_whole_plan(run, err) && write_bundle(attempt, &whole, &proof, queries, &written, err);
    attempt->outcome = written ? WROTE_SOME : REFUSED;
    run->log->spans |= spans && written;
    quote_unlisted(run, 1); /* the question whether the batches touch */
    return ok;
}

static bool attempt_step(Attempt *attempt, bool (*body)(Attempt *, Error *), Error *err)
{
    Arena arena = {0};
    Error later;
    attempt->arena = &arena;
    bool ok = step_begin(attempt->run, err) && body(attempt, err);
    ok = session_end_step(attempt->run->session, ok ? err : &later) && ok;
    arena_release(&arena);
    attempt->arena = NULL;
    return ok;
}

/* Where each row stays in its own batch, a gathering needs only the batches of the times that it wants. */
static bool cut_to_wanted(Attempt *attempt, Error *err)
{
    const Run *run = attempt->run;
    Period size = run->config.batch_size;
    Window wanted = {period_shift(size, run->gather->window.start, 0), period_shift(size, run->gather->window.end, 1)};
    wanted.start = wanted.start > attempt->window.start ? wanted.start : attempt->window.start;
    wanted.end = wanted.end < attempt->window.end ? wanted.end : attempt->window.end;
    Preview whole;
    Independence proof;
    if (!prove(attempt, &whole, &proof, err)) {
        return false;
    }
    if (wanted.start < wanted.end &&
        independence_time(db_sql(run->session->db, attempt->arena), &proof, run->config.event_time)) {
        attempt->window = wanted;
        attempt->count = batch_count(size, wanted);
    }
    return true;
}

static bool run_alone(const Run *run, Window span, int64_t index, Error *err)
{
    Window batch = part_of(run, span, index, 1);
    bool gauged = run->gauged && batch_count(run->config.batch_size, span) - index <= MOST_GAUGED_BATCHES;
    return check_limit(run, ++run->log->unspanned, err) &&
           step_run(run, (Step){&batch, &batch, index == 0, batch.end >= span.end, .gauged = gauged}, err);
}

bool batches_run(const Run *run, Window span, Error *err)
{
    Attempt all = {run, .count = batch_count(run->config.batch_size, span)};
    if (!all.count) { /* before `begin`, dbt still runs one batch, which ends before it starts */
        return step_run(run, (Step){&span, &span, .first = true, .last = true}, err);
    }
    all.window = part_of(run, span, 0, all.count);
    bool shortens = !run->replay->request->no_shortcuts;
    if (shortens && run->gather && run->gather->window.start < run->gather->window.end && !step_has_hooks(run, true) &&
        !attempt_step(&all, cut_to_wanted, err)) {
        return false;
    }
    shortens = shortens && (run->gather || together_is_possible(run->table->warehouse, &run->config));
    int64_t hooked_before = step_has_hooks(run, true);
    int64_t end = all.count - (run->gauged ? MOST_GAUGED_BATCHES : step_has_hooks(run, false));
    int64_t most = all.count;
    int refusals = 0;
    for (int64_t done = 0; done < all.count;) {
        most = run->gather && most > MOST_LABELLED ? MOST_LABELLED : most;
        Attempt attempt = {run, .count = most < end - done ? most : end - done, .outcome = TAKES_TURN};
        attempt.window = part_of(run, all.window, done, attempt.count);
        bool tries = shortens && refusals < MOST_REFUSALS && done >= hooked_before && attempt.count >= FEWEST_TOGETHER;
        if ((tries && !attempt_step(&attempt, try_together, err)) ||
            (attempt.outcome == TAKES_TURN && !run_alone(run, all.window, done, err))) {
            return false;
        }
        if (attempt.outcome == REFUSED) {
            refusals++;
            most = attempt.count / 2;
            continue;
        }
        step_show_progress(run, attempt.outcome == WROTE_SOME ? attempt.count : 0);
        done += attempt.outcome == WROTE_SOME ? attempt.count : 1;
        most = most < all.count ? 2 * most : most;
    }
    return true;
}
