/* One replay from request to verdict:
 *
 *     graph -> schedules -> price -> for each: plan, play, compare, diagnose -> drills -> record -> gate -> doubts */
#include "checks/replay/replay.h"

#include "checks/diagnose/chain.h"
#include "checks/replay/doubts.h"
#include "checks/replay/drill_check.h"
#include "checks/replay/fingerprints.h"
#include "checks/replay/migration_cost.h"
#include "checks/replay/outage_tolerance.h"
#include "checks/replay/record.h"
#include "verdict/advice.h"
#include "verdict/doubts.h"

/* Where one model stands. */
typedef struct {
    const TestedModel *tested;
    const ModelCheck *check;
    const Trial *main;
    const Trial *shown; /* the first that failed, else the main one */
    const Trial *early; /* one that failed only at the very start of a batch; or NULL */
    StandIns stand_ins;
    const Drilled *outage; /* or NULL */
    const Error *problem;
    bool partly_tried; /* it failed, and the search for later rows that need a longer lookback did not end */
    bool broken;       /* the problem is that only its new side fails, or that the budget is spent */
    bool stopped;      /* by that problem, or by a later one */
    bool open;         /* it takes part in the round in hand */
} Standing;

typedef struct {
    Replay *replay;
    const ReplayCheck *check;
    Budget *budget;
    Schedules *schedules;
    LIST(Standing) standings;
    Fingerprints fingerprints;
} Proceedings;

/* A difference that has been found stands, whatever goes wrong later. */
static bool give_up(Replay *replay, Standing *standing, const Error *err)
{
    const Error *later = NULL;
    standing->partly_tried = standing->shown && standing->shown->fails;
    const Error **problem = standing->partly_tried ? &later : &standing->problem;
    standing->stopped = true;
    standing->open = false;
    if (err->kind != ERROR_BUDGET) {
        return problem_confine(replay->arena, err, problem);
    }
    Error *spent = ARENA_NEW(replay->arena, Error);
    *spent = *err;
    budget_hint(spent);
    *problem = spent;
    standing->broken = true;
    return true;
}

/* Builds every model that is still open, on both sides. */
static bool play_round(Proceedings *proceedings, Round *round, Error *err)
{
    Replay *replay = proceedings->replay;
    bool is_main = round->schedule->purpose == SCHEDULE_MAIN;
    PlayRequest request = {.has_experiments = proceedings->check->diagnose && is_main};
    if (!schedule_plan(replay, round->schedule->runs, &request.plan, err)) {
        return false;
    }
    Instant ordinary = migration_ordinary_run(&request.plan);
    request.gauged_run = is_main ? &ordinary : NULL;
    for (size_t i = 0; i < proceedings->standings.count; i++) {
        const Standing *standing = &proceedings->standings.items[i];
        if (standing->open) {
            LIST_PUSH(replay->arena, &request.goals, standing->tested->legacy.vertex);
            LIST_PUSH(replay->arena, &request.goals, standing->tested->microbatch.vertex);
        }
    }
    replay->progress.done = 0;
    replay->progress.total = play_steps(replay, &request);
    int64_t before = round->budget->meter.statements;
    bool ok = play(replay, &request, &round->played, err);
    round->outlook.models = (int64_t)request.goals.count / 2;
    round->outlook.needs_the_rest = round->outlook.models > 1;
    round->outlook.played = round->budget->meter.statements - before;
    for (size_t i = 0; !ok && err->kind == ERROR_BUDGET && i < proceedings->standings.count; i++) {
        if (proceedings->standings.items[i].open) {
            give_up(replay, &proceedings->standings.items[i], err);
        }
    }
    return ok || err->kind == ERROR_BUDGET;
}

static void weigh(Standing *standing, const Trial *trial)
{
    SchedulePurpose purpose = trial->round->schedule->purpose;
    const Trial *shown = standing->shown;
    standing->main = purpose == SCHEDULE_MAIN ? trial : standing->main;
    if (purpose == SCHEDULE_EARLY) {
        standing->early = trial->fails ? trial : NULL;
    } else if (!shown || (trial->fails && (!shown->fails || trial->lookback > shown->lookback))) {
        standing->shown = trial;
    } else if (trial->fails && trial->cut_short) {
        standing->partly_tried = true;
    }
}

static bool has_found_any(const Trial *trial)
{
    const Comparison *comparison = trial ? trial->report.comparison : NULL;
    return comparison && (comparison->only_in_legacy || comparison->only_in_microbatch ||
                          comparison->microbatch_stray.missing || comparison->microbatch_stray.extra);
}

/* The budget may have gone on the search for causes. What was found then stands. */
static bool check_sources(Proceedings *proceedings, Trial *const *trials, bool *changed, Error *err)
{
    bool found = false;
    for (size_t i = 0; i < proceedings->standings.count; i++) {
        found = found || has_found_any(trials[i]);
    }
    return !found || fingerprints_check(proceedings->replay, &proceedings->fingerprints, changed, err) ||
           (err->kind == ERROR_BUDGET && !*changed);
}

/* Where a source has changed meanwhile, or a model was first built too early, *again is set and nothing of the round
 * counts. */
static bool judge_round(Proceedings *proceedings, Round *round, bool *again, Error *err)
{
    Replay *replay = proceedings->replay;
    Chain chain = {0};
    Trial **trials = ARENA_ARRAY(replay->arena, Trial *, proceedings->standings.count);
    for (size_t i = 0; i < proceedings->standings.count; i++) {
        Standing *standing = &proceedings->standings.items[i];
        if (!standing->open) {
            continue;
        }
        round->outlook.models--;
        if (!round_has_built(round, standing->tested, &standing->broken, err) ||
            !trial_run(replay, round, standing->tested, standing->check, &trials[i], err)) {
            trials[i] = NULL;
            if (!give_up(replay, standing, err)) {
                return false;
            }
        } else if (trials[i]->began_too_early) {
            *again = true;
        } else if (trials[i]->report.comparison) {
            LIST_PUSH(replay->arena, &chain,
                      (Diagnosed){standing->tested, &trials[i]->report, &trials[i]->plan, trials[i]->mends});
        }
    }
    if (*again) {
        return playback_drop(replay, round->played, NULL, err);
    }
    budget_begin_diagnosis(round->budget, round->outlook);
    bool proven = chain_prove(replay, round->played, chain, err);
    budget_end_diagnosis(round->budget);
    if (!proven || !check_sources(proceedings, trials, again, err)) {
        return false;
    }
    bool shown = false;
    for (size_t i = 0; !*again && i < proceedings->standings.count; i++) {
        if (trials[i]) {
            weigh(&proceedings->standings.items[i], trials[i]);
            shown = shown || proceedings->standings.items[i].shown == trials[i];
        }
    }
    return shown || playback_drop(replay, round->played, NULL, err);
}

/* A model that has failed goes on only to rows that came later still, so that the lookback that it is given covers
 * them. */
static bool has_more_to_learn(const Standing *standing, const Schedule *schedule)
{
    const Trial *shown = standing->shown;
    return !shown || !shown->fails ||
           (schedule->purpose == SCHEDULE_EARLIER && shown->lookback &&
            (schedule->lateness >= shown->lookback || schedule->lateness > shown->round->schedule->lateness));
}

/* Gives how many models take part. */
static int64_t open_round(Proceedings *proceedings, const Schedule *schedule)
{
    int64_t models = 0;
    for (size_t i = 0; i < proceedings->standings.count; i++) {
        Standing *standing = &proceedings->standings.items[i];
        standing->open = !standing->stopped && has_more_to_learn(standing, schedule);
        models += standing->open;
    }
    return models;
}

/* What a plan that is only listed has come to so far. */
static int64_t statements_listed(const Proceedings *proceedings)
{
    const Strings *listing = proceedings->check->scratch.listing;
    return listing ? budget_listed(proceedings->budget, listing, &proceedings->replay->quote) : 0;
}

static bool try_round(Proceedings *proceedings, Round *round, Error *err)
{
    const Round unplayed = *round;
    for (bool again = true; again;) {
        again = false;
        *round = unplayed;
        if (!play_round(proceedings, round, err) || !judge_round(proceedings, round, &again, err)) {
            return false;
        }
    }
    return true;
}

static bool drill_untimed(Proceedings *proceedings, Error *err)
{
    Replay *replay = proceedings->replay;
    Drilling drilling = drilling_open(replay, proceedings->check, proceedings->schedules, proceedings->budget);
    LIST(Standing *) drilled = {0};
    for (size_t i = 0; i < proceedings->standings.count; i++) {
        Standing *standing = &proceedings->standings.items[i];
        if (!standing->problem && !standing->check->assume_on_time && untimed_has_inputs(standing->tested)) {
            drilling_add(&drilling, standing->tested, standing->check);
            LIST_PUSH(replay->arena, &drilled, standing);
        }
    }
    StandIns *stand_ins = ARENA_ARRAY(replay->arena, StandIns, drilled.count + 1);
    if (drilled.count && !drilling_play(&drilling, untimed_drill, stand_ins, err)) {
        return false;
    }
    for (size_t i = 0; i < drilled.count; i++) {
        drilled.items[i]->stand_ins = stand_ins[i];
    }
    return true;
}

/* It only informs, so it gets what a diagnosis would. Children come first, since their plays build their parents. */
static bool drill_outages(Proceedings *proceedings, Error *err)
{
    Replay *replay = proceedings->replay;
    LIST(Standing *) drilled = {0};
    int64_t thinning = 1;
    for (size_t i = proceedings->standings.count; i-- > 0;) {
        Standing *standing = &proceedings->standings.items[i];
        if (!standing->problem && standing->main && outage_tolerance_applies(standing->main)) {
            int64_t own = outage_tolerance_thinning(standing->main);
            thinning = own > thinning ? own : thinning;
            LIST_PUSH(replay->arena, &drilled, standing);
        }
    }
    if (!drilled.count) {
        return true;
    }
    const Round *main = drilled.items[0]->main->round;
    Field field;
    budget_begin_diagnosis(proceedings->budget, (Outlook){.played = main->outlook.played});
    field_open_after(&field, replay, proceedings->schedules, main->played, thinning);
    for (size_t i = 0; i < drilled.count; i++) {
        drilled.items[i]->outage = outage_tolerance_drill(&field, drilled.items[i]->tested, drilled.items[i]->check);
    }
    budget_end_diagnosis(proceedings->budget);
    *err = field.failed ? field.err : *err;
    return !field.failed || field.err.kind == ERROR_BUDGET;
}

static bool try_schedules(Proceedings *proceedings, Error *err)
{
    Replay *replay = proceedings->replay;
    for (size_t i = 0; i < proceedings->schedules->each.count; i++) {
        Round *round = ARENA_NEW(replay->arena, Round);
        *round = (Round){proceedings->schedules, &proceedings->schedules->each.items[i], .check = proceedings->check,
                         .budget = proceedings->budget, .outlook.round = i};
        int64_t listed = statements_listed(proceedings);
        int64_t models = open_round(proceedings, round->schedule);
        replay->quote.read = NO_SIZE;
        if ((i == 0 && proceedings->check->diagnose &&
             !fingerprints_take(replay, proceedings->schedules, &proceedings->fingerprints, err)) ||
            (models && !try_round(proceedings, round, err))) {
            return false;
        }
        if (proceedings->check->scratch.listing) {
            budget_add_round(proceedings->budget, i == 0, statements_listed(proceedings) - listed, models,
                             replay->quote.read);
        }
    }
    return drill_untimed(proceedings, err) && (!proceedings->check->diagnose || drill_outages(proceedings, err));
}

/* Goes through every schedule as --dry-run does, for the price alone. What is wrong with a model shows in the real
 * play. */
static bool rehearse(const Proceedings *real, Error *err)
{
    Arena *arena = real->replay->arena;
    ReplayCheck *check = ARENA_NEW(arena, ReplayCheck);
    *check = *real->check;
    check->scratch.listing = ARENA_NEW(arena, Strings);
    check->scratch.counts_only = true;
    Proceedings rehearsal = {.check = check, .budget = real->budget, .schedules = real->schedules};
    for (size_t i = 0; i < real->standings.count; i++) {
        LIST_PUSH(arena, &rehearsal.standings, real->standings.items[i]);
    }
    bool ok = replay_open_twin(real->replay, &check->scratch, &rehearsal.replay, err) && try_schedules(&rehearsal, err);
    real->replay->quote = rehearsal.replay->quote;
    Error later;
    return replay_close(rehearsal.replay, ok ? err : &later) && ok;
}

/* A dry run is how one learns the price, so a default limit only warns there. */
static bool price_and_try(Proceedings *proceedings, int64_t opening, Error *err)
{
    Replay *replay = proceedings->replay;
    Budget *budget = proceedings->budget;
    bool is_dry = proceedings->check->scratch.listing != NULL;
    described_forget(scratch_described(replay->scratch));
    if (is_dry ? !try_schedules(proceedings, err) : budget_has_limit(budget) && !rehearse(proceedings, err)) {
        return false;
    }
    budget->planning = budget_sent(budget) - opening;
    if (budget_approve(budget, db_dialect(replay->db), &replay->quote, err)) {
        return is_dry || try_schedules(proceedings, err);
    }
    if (!is_dry || budget->given.statements || budget->given.bytes) {
        return false;
    }
    strings_addf(replay->arena, &proceedings->check->models[0].report->notes, "Without --dry-run it is refused: %s.",
                 err->message);
    return true;
}

/* Whether a doubt that prevents a pass could hide anything from a model that has not changed itself. */
static bool doubts_matter(Replay *replay, const Standing *standing, bool *out, Error *err)
{
    const ModelReport *report = standing->check->report;
    Round *round = standing->shown->round;
    Lab lab = lab_open(replay, standing->tested, round->played);
    *out = false;
    for (size_t i = 0; !*out && i < report->scope.count; i++) {
        DoubtConcern concern = doubt_concern(&report->scope.items[i]);
        *out = report->scope.items[i].next_step &&
               (concern == DOUBT_OF_CHANGE ||
                (concern == DOUBT_OF_TIMING && strays_reach(&lab, &round->strays, &standing->tested->microbatch)));
    }
    *err = lab.err;
    return !lab.failed || lab_forgive(&lab);
}

static void record_cost(const Proceedings *proceedings, const Standing *standing, ModelReport *report)
{
    Replay *replay = proceedings->replay;
    if (report->replay->statements.count) {
        Price *price = ARENA_NEW(replay->arena, Price);
        *price = budget_price(proceedings->budget, &replay->quote, proceedings->check->diagnose);
        report->replay->price = price;
    }
    migration_cost_record(replay, standing->main, report);
    if (proceedings->budget->given.bytes && replay->quote.unsized) {
        strings_addf(replay->arena, &report->notes,
                     "--max-bytes could not be enforced, since the database gives no size for %s.",
                     replay->quote.unsized);
    }
    if (standing->partly_tried) {
        LIST_PUSH(replay->arena, &report->notes,
                  "Some earlier days had rows that arrived even later. Their replay could not be finished, so a longer "
                  "lookback may be needed.");
    }
}

static bool conclude(Proceedings *proceedings, const Standing *standing, Error *err)
{
    Replay *replay = proceedings->replay;
    ModelReport *report = standing->check->report;
    Strings changed = proceedings->fingerprints.changed;
    if (changed.count) {
        strings_addf(replay->arena, &report->notes,
                     "%s changed during the replay, so the runs were played again from a copy.",
                     strings_join(replay->arena, changed, " and "));
    }
    if (standing->problem) {
        record_problem(replay->arena, standing->problem, standing->broken, report);
    } else if (!record_trial(replay, standing->shown, standing->early, report, err) ||
               !doubts_collect(replay, standing->shown, standing->check, standing->stand_ins, err)) {
        return false;
    } else {
        untimed_record(replay->arena, standing->tested, standing->stand_ins, report);
        if (outage_tolerance_applies(standing->shown)) {
            outage_tolerance_record(replay->arena, standing->tested, standing->outage, report);
        }
        record_cost(proceedings, standing, report);
    }
    if (report->unchanged && !standing->broken) {
        doubt_unplayed_parents(replay, standing->tested, report);
    }
    advice_settle_lookback(replay->arena, report);
    gate_apply(replay->arena, standing->check->gate, report);
    const ScopeEntry *doubt = report->unchanged ? doubt_in_the_way(report) : NULL;
    bool matters = true;
    if (doubt && !doubts_matter(replay, standing, &matters, err)) {
        return false;
    }
    if (!matters) {
        doubts_leave_unchecked(replay->arena, report, doubt->text, doubt->next_step);
    }
    doubts_apply(replay->arena, report);
    return true;
}

static bool proceed(Proceedings *proceedings, Error *err)
{
    Replay *replay = proceedings->replay;
    int64_t opening = budget_sent(proceedings->budget);
    if (!replay_prepare(replay, err)) {
        return false;
    }
    if (proceedings->check->drills.count) {
        return drill_check(replay, proceedings->check, proceedings->budget, err);
    }
    for (size_t i = 0; i < replay->graph.tested.count; i++) {
        const TestedModel *tested = &replay->graph.tested.items[i];
        LIST_PUSH(replay->arena, &proceedings->standings,
                  (Standing){tested, &proceedings->check->models[i], .problem = tested->problem,
                             .broken = tested->broken, .stopped = tested->problem != NULL});
    }
    bool ok = !open_round(proceedings, &(Schedule){.purpose = SCHEDULE_MAIN}) ||
              (schedules_choose(replay, proceedings->schedules, err) && price_and_try(proceedings, opening, err));
    for (size_t i = 0; ok && i < proceedings->standings.count; i++) {
        ok = conclude(proceedings, &proceedings->standings.items[i], err);
    }
    return ok;
}

Ceiling replay_check(Replay *replay, const ReplayCheck *check)
{
    Budget *budget = ARENA_NEW(replay->arena, Budget);
    Proceedings proceedings = {replay, check, budget, .schedules = ARENA_NEW(replay->arena, Schedules)};
    Error err = {0};
    Error cleanup = {0};
    budget_open(budget, replay->arena, replay->db, check->ceiling);
    bool ok = replay_open(replay, &check->scratch, &err) && proceed(&proceedings, &err);
    bool closed = replay_close(replay, ok ? &err : &cleanup);
    db_use_meter(replay->db, NULL);
    budget_hint(&err);
    if (!ok && !closed) {
        /* What is left in the warehouse matters more than the usual next step. */
        err.hint[0] = '\0';
        error_hint(&err, "Also: %s. %s", cleanup.message, cleanup.hint);
    }
    for (size_t i = 0; i < replay->request->pairs.count; i++) {
        ModelReport *report = check->models[i].report;
        if (!ok || !closed) {
            model_report_fail(replay->arena, report, &err);
        }
        if (report->replay) {
            report->replay->statements_sent = budget->meter.statements;
        }
    }
    return (Ceiling){budget->meter.statements, budget->meter.bytes};
}
