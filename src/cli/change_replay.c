#include "cli/change_replay.h"

#include "base/cancel.h"
#include "base/thread.h"
#include "checks/audit/audit.h"
#include "checks/replay/doubts.h"
#include "cli/comparison_flags.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "dbt/changes.h"
#include "dbt/config.h"
#include "verdict/advice.h"

#include <stdatomic.h>

typedef struct {
    Invocation *invocation;
    ReplayKind kind;
    const ChangeSet *set;
    TaskGroups groups;
    Arena *arenas; /* these two have one for each group */
    JobReceipt *receipts;
    Ceiling left; /* under a limit there is one thread */
    size_t tasks;
    size_t threads;
    atomic_size_t next_group;
    atomic_size_t tasks_done;
} Crew;

/* A thread, with the connection on which it plays one group after another. */
typedef struct {
    Crew *crew;
    Db *db;
    Arena connection;
    pthread_t thread;
} Worker;

static void release_arena(void *arena)
{
    arena_release(arena);
}

/* Two versions that are not on microbatch may have no event_time, and days are compared by one. */
static bool borrow_event_time(Arena *arena, Task *task, const AuditRecord *audit, Error *err)
{
    if (!audit || option_given(&task->arguments, OPTION_EVENT_TIME) || config_text(task->after, "event_time") ||
        config_text(task->before, "event_time")) {
        return true;
    }
    for (size_t i = 0; i < audit->proposal.count; i++) {
        const Fact *fact = &audit->proposal.items[i];
        if (text_equal(fact->key, "event_time") && fact->value.text) {
            return option_add(arena, &task->arguments, OPTION_EVENT_TIME, fact->value.text, err);
        }
    }
    return true;
}

/* The replay writes both versions alike, so its verdict says nothing of these changes. */
static void flag_unreplayed_changes(Arena *arena, const ChangeSet *set, Task *task)
{
    Strings changes = changes_to_writing(arena, set->state, task->before, set->workspace.project, task->after,
                                         set->workspace.warehouse);
    for (size_t i = 0; i < set->state->environment_changes.count; i++) {
        LIST_PUSH(arena, &changes, set->state->environment_changes.items[i]);
    }
    for (size_t i = 0; i < changes.count; i++) {
        LIST_PUSH(arena, &task->report.findings, doubt_unreplayed_change(arena, changes.items[i], task->report.file));
    }
}

/* What was wrong with an unchanged model before is not this change's fault, so its audit is not reported. */
static bool audit_task(const Crew *crew, Arena *arena, Task *task, Db *db, Error *err)
{
    const Workspace *workspace = &crew->set->workspace;
    bool reported = crew->kind == REPLAY_AUDITED && !task->report.unchanged;
    ModelReport unreported = {0};
    AuditRequest audit = {.project = workspace->project,
                          .model = task->after,
                          .warehouse = workspace->warehouse,
                          .db = reported ? db : NULL,
                          .now = crew->invocation->report.started,
                          .loaded_at = task->arguments.values[OPTION_LOADED_AT],
                          .previous_project = crew->set->state,
                          .previous = task->before};
    if (audit_applies(task->after) && !audit_model(arena, &audit, reported ? &task->report : &unreported, err) &&
        reported) {
        return false;
    }
    return !task->before || borrow_event_time(arena, task, reported ? task->report.audit : unreported.audit, err);
}

static void finish_new_model(Arena *arena, Task *task)
{
    ModelReport *report = &task->report;
    report->verdict = report->audit ? report->audit->verdict : VERDICT_NOT_CHECKED;
    model_report_scope(arena, report, "new_model", "new since --state, so %s",
                       report->audit ? "audited and not replayed" : "it has no old version to replay");
    advice_settle_lookback(arena, report);
    gate_apply(arena, &task->gate, report);
}

static JobReceipt run_group(const Crew *crew, Arena *arena, Tasks tasks, Db *db)
{
    const ChangeSet *set = crew->set;
    ReplayJob job = {.db = db,
                     .warehouse = set->workspace.warehouse,
                     .legacy_project = set->state,
                     .microbatch_project = set->workspace.project,
                     .deferred = set->deferred,
                     .shares_flags = true,
                     .shows_progress = crew->threads == 1,
                     .drills = crew->kind == REPLAY_DRILLS,
                     .left = crew->left};
    for (size_t i = 0; i < tasks.count; i++) {
        Task *task = tasks.items[i];
        Error err = {0};
        comparison_flags_guard_values(&task->arguments, db);
        if (!cancel_check(&err) || !audit_task(crew, arena, task, db, &err)) {
            model_report_fail(arena, &task->report, &err);
        } else if (!task->before) {
            finish_new_model(arena, task);
        } else {
            flag_unreplayed_changes(arena, set, task);
            LIST_PUSH(arena, &job.models,
                      (JobModel){task->before, task->after, &task->arguments, &task->gate, &task->report});
        }
    }
    return job.models.count ? replay_job_run(arena, &job) : (JobReceipt){0};
}

/* An error that a doubt caused has no reason of its own: nothing went wrong, and nothing was shown. */
static const char *outcome_of(Arena *arena, const ModelReport *report)
{
    bool is_doubted = report->verdict == VERDICT_ERROR && report->error && !report->error_reason;
    return is_doubted ? "not proven" : text_replace(arena, verdict_name(report->verdict), "_", " ");
}

/* A CI job has no progress bar, and may be ended for its silence. */
static void announce(Crew *crew, Arena *arena, const Task *task)
{
    Invocation own = *crew->invocation; /* its arena is the main thread's */
    own.arena = arena;
    size_t done = atomic_fetch_add(&crew->tasks_done, 1) + 1;
    if (crew->tasks > 1) {
        progress_clear();
        output_remarkf(&own, "[%zu/%zu] %s: %s\n", done, crew->tasks, task->report.name,
                       outcome_of(arena, &task->report));
    }
}

static bool has_limit(const Crew *crew)
{
    return crew->left.statements || crew->left.bytes;
}

static void *work(void *context)
{
    const Worker *worker = context;
    Crew *crew = worker->crew;
    for (size_t i; (i = atomic_fetch_add(&crew->next_group, 1)) < crew->groups.count;) {
        Tasks tasks = crew->groups.items[i];
        if (!tasks.items[0]->report.error) { /* such a model is alone in its group */
            crew->receipts[i] = run_group(crew, &crew->arenas[i], tasks, worker->db);
        }
        if (has_limit(crew)) {
            crew->left = ceiling_less(crew->left, crew->receipts[i].spent);
        }
        for (size_t k = 0; k < tasks.count; k++) {
            announce(crew, &crew->arenas[i], tasks.items[k]);
        }
    }
    return NULL;
}

/* There are as many as get a connection, and all have theirs before any replay takes one to spare. */
static Worker *hire_workers(Crew *crew)
{
    int64_t in_profile = json_integer_value(json_object_get(crew->set->workspace.project->target.fields, "threads"));
    size_t wanted =
        (size_t)option_integer(&crew->invocation->arguments, OPTION_THREADS, in_profile > 0 ? in_profile : 1);
    wanted = has_limit(crew) ? 1 : wanted < crew->groups.count ? wanted : crew->groups.count;
    Worker *workers = ARENA_ARRAY(crew->invocation->arena, Worker, wanted + 1);
    workers[0] = (Worker){.crew = crew, .db = crew->set->workspace.db};
    for (crew->threads = 1; crew->threads < wanted; crew->threads++) {
        Worker *worker = &workers[crew->threads];
        Error unused;
        worker->crew = crew;
        if (!db_open_another(&worker->connection, workers[0].db, &worker->db, &unused) || !worker->db) {
            arena_release(&worker->connection);
            break;
        }
    }
    return workers;
}

/* A connection is given back as soon as there is no more work for it. */
static void *work_and_leave(void *context)
{
    work(context);
    arena_release(&((Worker *)context)->connection);
    return NULL;
}

/* This thread works too, so the groups get done even where no other can be started. */
static void run_groups(Crew *crew)
{
    Worker *workers = hire_workers(crew);
    size_t started = 1;
    while (started < crew->threads && thread_start(&workers[started].thread, work_and_leave, &workers[started]) == 0) {
        started++;
    }
    work(&workers[0]);
    for (size_t i = 1; i < crew->threads; i++) {
        if (i < started) {
            pthread_join(workers[i].thread, NULL);
        }
        arena_release(&workers[i].connection);
    }
}

JobReceipt *change_replay_groups(Invocation *invocation, ReplayKind kind, const ChangeSet *set, TaskGroups groups,
                                 Ceiling limit)
{
    Arena *arena = invocation->arena;
    Crew crew = {invocation, kind, set, groups, .left = limit};
    crew.arenas = ARENA_ARRAY(arena, Arena, groups.count);
    crew.receipts = ARENA_ARRAY(arena, JobReceipt, groups.count);
    for (size_t i = 0; i < groups.count; i++) {
        arena_defer(arena, release_arena, &crew.arenas[i]);
        crew.tasks += groups.items[i].count;
    }
    run_groups(&crew);
    return crew.receipts;
}

bool change_replay_run(Invocation *invocation, ReplayKind kind, Error *err)
{
    ChangeSet set;
    bool ok = change_set_find(invocation, &set, err);
    if (ok && set.tasks.count) {
        TaskGroups groups = task_groups(invocation->arena, &set, &invocation->arguments);
        change_replay_groups(invocation, kind, &set, groups, (Ceiling){0});
    }
    change_set_report(invocation, &set);
    return ok;
}
