#include "cli/replay_job.h"

#include "base/zone.h"
#include "checks/drills/drills.h"
#include "checks/replay/replay.h"
#include "cli/comparison_flags.h"
#include "cli/progress.h"

/* The experiments come after the planned steps, and their number is not known. */
static void show_progress(bool drills, int64_t done, int64_t total)
{
    bool planned = done <= total;
    const char *task = drills ? "Drilling" : planned ? "Replaying" : "Finding causes";
    progress_show((void *)task, planned ? done : done % (total + 1), total);
}

bool replay_job_schedule(Arena *arena, const Arguments *arguments, const Cron **out, Error *err)
{
    const char *text = option_text(arguments, OPTION_SCHEDULE);
    const char *named = option_text(arguments, OPTION_TIMEZONE);
    const char *zone = named ? zone_find(arena, named) : NULL;
    if (named && !text) {
        error_set(err, ERROR_INPUT, "--timezone is the zone of --schedule, which was not given");
        return error_hint(err, "Add --schedule, or write the run times with an offset.");
    }
    if (named && !zone) {
        error_set(err, ERROR_INPUT, "--timezone %s is not a time zone", named);
        return error_hint(err, "Name one as in --timezone Europe/Paris.");
    }
    return !text || cron_parse(arena, text, zone, out, err) || error_wrap(err, "--schedule");
}

static bool read_timing(Arena *arena, const Arguments *arguments, Timing *out, Error *err)
{
    *out = (Timing){.from = option_time(arguments, OPTION_FROM, 0),
                    .to = option_time(arguments, OPTION_TO, 0),
                    .cutover = option_time(arguments, OPTION_CUTOVER, 0),
                    .every = option_duration(arguments, OPTION_EVERY)};
    for (size_t i = 0; i < arguments->values[OPTION_AT].count; i++) {
        LIST_PUSH(arena, &out->at, option_time(arguments, OPTION_AT, i));
    }
    return replay_job_schedule(arena, arguments, &out->cron, err);
}

/* The models read the same sources, so what one's settings say of a source holds for all. */
static bool read_columns(Arena *arena, const ReplayJob *job, OptionId option, NamedColumns *out, Error *err)
{
    Strings values = {0};
    for (size_t i = 0; i < job->models.count; i++) {
        Strings own = job->models.items[i].arguments->values[option];
        for (size_t k = 0; k < own.count; k++) {
            if (i == 0 || !strings_contain(values, own.items[k])) {
                LIST_PUSH(arena, &values, own.items[k]);
            }
        }
    }
    return named_columns_parse(arena, values, option_name(option), out, err);
}

static bool read_request(Arena *arena, const ReplayJob *job, ReplayRequest *out, Error *err)
{
    const Arguments *arguments = job->models.items[0].arguments;
    Strings in_place = arguments->values[OPTION_IN_PLACE];
    *out = (ReplayRequest){.legacy = job->legacy_project,
                           .microbatch = job->microbatch_project,
                           .deferred = job->deferred,
                           .warehouse = job->warehouse,
                           .history = option_duration(arguments, OPTION_HISTORY),
                           .no_shortcuts = option_given(arguments, OPTION_NO_SHORTCUTS),
                           .shares_flags = job->shares_flags};
    for (size_t i = 0; i < job->models.count; i++) {
        const JobModel *model = &job->models.items[i];
        LIST_PUSH(arena, &out->pairs,
                  (ModelPair){model->legacy, model->microbatch, option_text(model->arguments, OPTION_EVENT_TIME)});
    }
    return read_timing(arena, arguments, &out->timing, err) &&
           read_columns(arena, job, OPTION_LOADED_AT, &out->loaded_at, err) &&
           read_columns(arena, job, OPTION_REMOVED_AT, &out->removed_at, err) &&
           (!in_place.count ||
            project_select(arena, job->microbatch_project, job->legacy_project, in_place, (Strings){0}, &out->in_place,
                           err) ||
            error_wrap(err, "--in-place"));
}

static int64_t tighter(int64_t a, int64_t b)
{
    return !a || (b && b < a) ? b : a;
}

/* Models that are played together have one bill. */
static Ceiling read_ceiling(const ReplayJob *job)
{
    Ceiling ceiling = job->left;
    for (size_t i = 0; i < job->models.count; i++) {
        const Arguments *arguments = job->models.items[i].arguments;
        ceiling.statements = tighter(ceiling.statements, option_integer(arguments, OPTION_MAX_STATEMENTS, 0));
        ceiling.bytes = tighter(ceiling.bytes, option_bytes(arguments, OPTION_MAX_BYTES));
    }
    return ceiling;
}

/* In the order of the report, whatever that of the flags. */
static Strings read_drills(Arena *arena, const Arguments *arguments)
{
    Strings all = drill_names(arena);
    Strings wanted = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (!option_given(arguments, OPTION_ONLY) || strings_contain(arguments->values[OPTION_ONLY], all.items[i])) {
            LIST_PUSH(arena, &wanted, all.items[i]);
        }
    }
    return wanted;
}

JobReceipt replay_job_run(Arena *arena, const ReplayJob *job)
{
    const Arguments *arguments = job->models.items[0].arguments;
    ModelCheck *models = ARENA_ARRAY(arena, ModelCheck, job->models.count);
    ReplayRequest *request = ARENA_NEW(arena, ReplayRequest);
    Error err = {0};
    bool ok = read_request(arena, job, request, &err);
    for (size_t i = 0; i < job->models.count; i++) {
        const JobModel *model = &job->models.items[i];
        ModelReport *report = model->report;
        report->file =
            report->file ? report->file : project_path(arena, job->microbatch_project, model->microbatch->path);
        models[i] = (ModelCheck){.assume_on_time = option_given(model->arguments, OPTION_ASSUME_ON_TIME),
                                 .gate = model->gate,
                                 .report = report};
        comparison_flags_guard_values(model->arguments, job->db);
        ok = ok && comparison_flags_read(arena, model->arguments, &models[i].comparison, &err);
    }
    for (size_t i = 0; !ok && i < job->models.count; i++) {
        model_report_fail(arena, models[i].report, &err);
    }
    Strings statements = {0};
    ReplayCheck check = {.models = models,
                         .scratch = {.schema = option_text(arguments, OPTION_SCRATCH_SCHEMA),
                                     .keep = option_given(arguments, OPTION_KEEP),
                                     .listing = option_given(arguments, OPTION_DRY_RUN) ? &statements : NULL},
                         .ceiling = read_ceiling(job),
                         .diagnose = !option_given(arguments, OPTION_NO_DIAGNOSE),
                         .drills = job->drills ? read_drills(arena, arguments) : (Strings){0}};
    Replay *replay = ARENA_NEW(arena, Replay);
    replay->arena = arena;
    replay->db = job->db;
    replay->request = request;
    replay->progress.show = job->shows_progress ? show_progress : NULL;
    Ceiling spent = ok ? replay_check(replay, &check) : (Ceiling){0};
    return (JobReceipt){spent, replay->scratch};
}

static int64_t less(int64_t limit, int64_t spent)
{
    return !limit ? 0 : limit > spent ? limit - spent : 1;
}

Ceiling ceiling_less(Ceiling limit, Ceiling spent)
{
    return (Ceiling){less(limit.statements, spent.statements), less(limit.bytes, spent.bytes)};
}
