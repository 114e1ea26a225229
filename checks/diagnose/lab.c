#include "checks/diagnose/lab.h"

#include "replay/hooks.h"
#include "sql/redirect.h"

static Variant as_played(const Version *version, const Playback *played)
{
    return variant_under((Variant){.version = version, .parents = played}, played->plan);
}

static Built built_of(const Lab *lab, const Playback *playback, const Vertex *model)
{
    const char *table = playback_table(lab->replay, playback, model);
    return (Built){table ? table : "", playback->tables[model->index].relation, playback,
                   journal_log(&playback->journal, model)->as_one_batch};
}

static Built remember(Lab *lab, const Vertex *model, Plan plan, const Playback *parents, Built built)
{
    LIST_PUSH(lab->arena, &lab->experiments, (Experiment){model, plan, parents, built});
    return built;
}

Lab lab_open(Replay *replay, const TestedModel *tested, const Playback *played)
{
    Lab lab = {.arena = replay->arena,
               .sql = db_sql(replay->db, replay->arena),
               .db = replay->db,
               .replay = replay,
               .warehouse = replay->request->warehouse,
               .tested = tested,
               .event_time = tested->event_time,
               .played = played,
               .runs = plan_runs(replay->arena, &played->plan),
               .last_run = plan_last_run(&played->plan),
               .cutover = plan_cutover(&played->plan),
               .legacy = as_played(&tested->legacy, played),
               .microbatch = as_played(&tested->microbatch, played)};
    const Vertex *models[] = {tested->legacy.vertex, tested->microbatch.vertex};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        remember(&lab, models[i], played->plan, NULL, built_of(&lab, played, models[i]));
    }
    return lab;
}

Lab lab_open_reading(Arena *arena, Db *db)
{
    return (Lab){.arena = arena, .sql = db_sql(db, arena), .db = db};
}

bool lab_check(Lab *lab, bool ok)
{
    lab->failed = lab->failed || !ok;
    return ok;
}

bool lab_forgive(Lab *lab)
{
    bool refused = lab->failed && error_is_refusal(&lab->err);
    lab->failed = lab->failed && !refused;
    return refused;
}

static Rows query_on(Lab *lab, Db *db, const char *query)
{
    Rows rows = {0};
    bool ok = !lab->failed && lab_check(lab, db_query_read_only(db, lab->arena, query, &rows, &lab->err));
    return ok ? rows : (Rows){0};
}

Rows lab_query(Lab *lab, const char *query)
{
    return query_on(lab, lab->db, query);
}

Rows lab_query_as(Lab *lab, const Version *version, const char *query)
{
    return query_on(lab, replay_session(lab->replay, version->vertex)->db, query);
}

int64_t lab_integer(Lab *lab, const char *query)
{
    Rows rows = lab_query(lab, query);
    return rows.count ? rows_integer(&rows, 0, 0) : 0;
}

Built lab_table(Lab *lab, const char *label, const char *query)
{
    Replay *replay = lab->replay;
    Built table = {.relation = scratch_name(replay->scratch, label)};
    table.sql = sql_relation(lab->sql, &table.relation);
    if (!lab->failed) {
        lab_check(lab, scratch_create(replay->scratch, replay->db, &table.relation, query, &lab->err));
    }
    return table;
}

void lab_drop(Lab *lab, const Built *table)
{
    if (!lab->failed) {
        lab_check(lab, scratch_drop(lab->replay->scratch, lab->replay->db, &table->relation, &lab->err));
    }
}

Variant lab_as_written(const Lab *lab, const Version *version)
{
    return version == lab->legacy.version ? lab->legacy : lab->microbatch;
}

Variant variant_under(Variant variant, Plan plan)
{
    variant.plan = plan;
    variant.config = plan_config(&plan, variant.version->vertex, variant.version->vertex->config);
    return variant;
}

Variant variant_with_other(Lab *lab, Variant variant, Edit edit)
{
    return variant_under(variant, plan_with(lab->arena, variant.plan, edit));
}

Variant variant_with(Lab *lab, Variant variant, Edit edit)
{
    edit.model = variant.version->vertex;
    return variant_with_other(lab, variant, edit);
}

Window variant_span(const Variant *variant, Instant now, bool first_build)
{
    return plan_span(&variant->plan, variant->version->vertex, &variant->config, now, first_build);
}

/* Whether *out is settled: it was built before, or nothing can be built. */
static bool recall(const Lab *lab, const Vertex *model, const Plan *plan, const Playback *parents, Built *out)
{
    *out = (Built){.sql = ""};
    for (size_t i = 0; i < lab->experiments.count; i++) {
        const Experiment *known = &lab->experiments.items[i];
        if (known->model == model && known->parents == parents && plan_equal(&known->plan, plan)) {
            *out = known->built;
            return true;
        }
    }
    return lab->failed;
}

static Built build(Lab *lab, const Vertex *model, PlayRequest request, bool keeps_parents)
{
    Playback *playback = NULL;
    Built built;
    request.goals = (Goals){&model, 1, 0};
    request.origin = request.parents ? NULL : lab->played;
    if (recall(lab, model, &request.plan, request.parents, &built) ||
        !lab_check(lab, play(lab->replay, &request, &playback, &lab->err) &&
                            (keeps_parents || playback_drop(lab->replay, playback, model, &lab->err)) &&
                            playback_check(playback, model, &lab->err))) {
        return built;
    }
    return remember(lab, model, request.plan, request.parents, built_of(lab, playback, model));
}

Built lab_replay(Lab *lab, const Variant *variant)
{
    return build(lab, variant->version->vertex, (PlayRequest){variant->plan, .label = "experiment"}, false);
}

Built lab_replay_with_parents(Lab *lab, const Variant *variant)
{
    return build(lab, variant->version->vertex, (PlayRequest){variant->plan, .label = "experiment"}, true);
}

static Plan one_run(Lab *lab, Plan plan, Instant at)
{
    return plan_with_runs(lab->arena, plan, (Instants){&at, 1, 0}, NO_INSTANT);
}

static Built build_alone(Lab *lab, Variant variant, const char *label)
{
    PlayRequest request = {one_run(lab, variant.plan, lab->last_run), .parents = variant.parents, .label = label};
    return build(lab, variant.version->vertex, request, true);
}

Built lab_full_refresh(Lab *lab, const Variant *variant)
{
    return build_alone(lab, variant_with(lab, *variant, (Edit){.kind = EDIT_FULL_REFRESH}), "full_refresh");
}

Built lab_unbatched(Lab *lab, const Variant *variant, const Window *cut)
{
    Variant unedited = lab_as_written(lab, variant->version);
    bool is_full_refresh = !cut && !lab->legacy.config.microbatch && lab->legacy.parents == lab->played &&
                           plan_equal(&variant->plan, &unedited.plan);
    Variant whole = variant_with(lab, *variant, (Edit){EDIT_UNBATCHED, .window = cut ? *cut : (Window){0}});
    Plan plan = one_run(lab, whole.plan, lab->last_run);
    Built built;
    if (recall(lab, variant->version->vertex, &plan, variant->parents, &built)) {
        return built;
    }
    if (is_full_refresh && (variant->version == lab->legacy.version || lab_same_query(lab))) {
        return remember(lab, variant->version->vertex, plan, variant->parents, lab->full_refresh);
    }
    return build_alone(lab, whole, "unbatched");
}

Built lab_batch_by_batch(Lab *lab, const Variant *variant, Window wanted)
{
    Variant refreshed = variant_with(lab, *variant, (Edit){.kind = EDIT_FULL_REFRESH});
    return build_alone(lab, variant_with(lab, refreshed, (Edit){EDIT_GATHER, .window = wanted}), "batches");
}

Built lab_history(Lab *lab, const Variant *variant, const char *condition)
{
    Variant whole = variant_with(lab, *variant, (Edit){.kind = EDIT_UNBATCHED});
    Variant gathered = variant_with(lab, whole, (Edit){EDIT_GATHER, .text = condition});
    PlayRequest request = {plan_with_runs(lab->arena, gathered.plan, lab->runs, NO_INSTANT), .label = "history"};
    return build(lab, variant->version->vertex, request, false);
}

static const Playback *parents_at(Lab *lab, const Variant *variant, Instant now)
{
    const Vertex *model = variant->version->vertex;
    PlayRequest request = {one_run(lab, variant->plan, now), .label = "parent"};
    Playback *playback = NULL;
    Built known;
    if (now == lab->last_run || recall(lab, NULL, &request.plan, variant->parents, &known)) {
        return now == lab->last_run || !known.playback ? variant->parents : known.playback;
    }
    for (size_t i = 0; i < model->parents.count; i++) {
        LIST_PUSH(lab->arena, &request.goals, plan_stand_in(&request.plan, model->parents.items[i].vertex, now));
    }
    bool ok = play(lab->replay, &request, &playback, &lab->err);
    for (size_t i = 0; ok && i < request.goals.count; i++) {
        ok = playback_check(playback, request.goals.items[i], &lab->err);
    }
    return lab_check(lab, ok)
               ? remember(lab, NULL, request.plan, variant->parents, (Built){.playback = playback}).playback
               : variant->parents;
}

Moment lab_moment(Lab *lab, const Variant *variant, Instant now)
{
    Plan *plan = ARENA_NEW(lab->arena, Plan);
    *plan = one_run(lab, variant->plan, now);
    return playback_moment(lab->replay, parents_at(lab, variant, now), plan, variant->version->vertex, now);
}

static bool model_query(Lab *lab, Moment *moment, Rendered *rendered, const char **out, Error *err)
{
    Error later;
    Rendered own;
    Rows ignored;
    rendered = rendered ? rendered : &own;
    session_begin_step(moment->session);
    bool ok = moment_query(moment, out, rendered, err) &&
              (!rendered->sql_header || hooks_run_script(moment, lab->arena, rendered->sql_header, &ignored, err));
    if (!session_end_step(moment->session, ok ? err : &later) || !ok) {
        return false;
    }
    *out = lab_text(lab, "(%s)", sql_one_line(lab->arena, &lab->sql.dialect->lexicon, *out));
    return true;
}

const char *lab_model_query(Lab *lab, Moment moment, Rendered *rendered)
{
    const char *query = NULL;
    if (!lab->failed && lab_check(lab, model_query(lab, &moment, rendered, &query, &lab->err))) {
        return query;
    }
    if (rendered) {
        *rendered = (Rendered){.sql = ""};
    }
    return "";
}

const char *lab_input(Lab *lab, const Variant *variant, const Vertex *input)
{
    Moment moment = lab_moment(lab, variant, lab->last_run);
    const char *from = NULL;
    return !lab->failed && lab_check(lab, moment_input(&moment, input, &from, &lab->err)) ? from : "";
}

bool lab_same_query(Lab *lab)
{
    const Variant *variants[] = {&lab->legacy, &lab->microbatch};
    const char *queries[2] = {0};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        const ModelConfig *config = &variants[i]->config;
        Moment moment = lab_moment(lab, variants[i], lab->last_run);
        Error needs_a_batch;
        if (config->pre_hooks.count || config->post_hooks.count || config->sql_header ||
            !model_query(lab, &moment, NULL, &queries[i], &needs_a_batch)) {
            return false;
        }
    }
    return text_equal(queries[0], queries[1]);
}

bool lab_reads_clock(Lab *lab, const Variant *variant)
{
    Variant later = variant_with_other(lab, *variant, (Edit){EDIT_CLOCK_LEAD, .number = DAY + SECOND});
    Window whole = variant->config.microbatch ? variant_span(variant, lab->last_run, true) : (Window){0};
    Moment first = lab_moment(lab, variant, lab->last_run);
    Moment second = lab_moment(lab, &later, lab->last_run);
    first.batch = second.batch = variant->config.microbatch ? &whole : NULL;
    second.invocation_id = "another";
    return !text_equal(lab_model_query(lab, first, NULL), lab_model_query(lab, second, NULL));
}
