#include "cli/migration/migration.h"
#include "cli/output.h"
#include "dbt/reach.h"
#include "model/reading.h"
#include "verdict/status.h"

typedef LIST(Mover *) Movers;

static Severity fail_on(const Migration *migration)
{
    return migration->invocation->report.fail_on;
}

static bool passes(const Migration *migration, const Task *task)
{
    return model_report_status(&task->report, fail_on(migration)) == STATUS_PASS;
}

bool finding_is_unbatched(const Finding *finding)
{
    bool is_at_some_hours = finding->side == SIDE_MICROBATCH && finding->severity == SEVERITY_WARNING;
    return (finding->side == SIDE_MICROBATCH || finding->side == SIDE_BOTH) && !is_at_some_hours &&
           (text_equal(finding->code, "begin") || text_equal(finding->code, "null_event_time") ||
            text_equal(finding->code, "future_event_time"));
}

/* A replay passes rows that lie in no batch where the old model's own runs lose them too, or a cutover keeps them. But
 * a real table was once built whole, so it may have them. */
static bool stops_a_move(const Migration *migration, const Finding *finding)
{
    return finding_fails(finding, fail_on(migration)) || (finding_is_unbatched(finding) && !finding->accepted);
}

static bool may_move(const Migration *migration, const Task *task)
{
    bool may = passes(migration, task);
    for (size_t i = 0; i < task->report.findings.count; i++) {
        may &= !stops_a_move(migration, &task->report.findings.items[i]);
    }
    return may;
}

static bool is_inherited(const Finding *finding)
{
    return text_equal(finding->code, "upstream");
}

static const char *name_of(const Migration *migration, const Mover *mover)
{
    return node_versioned_label(migration->arena, mover->candidate.model);
}

static void take_out(const Migration *migration, Mover *mover, Finding obstacle)
{
    if (!mover->obstacles.count) {
        output_remarkf(migration->invocation, "%s stays as it is.\n", name_of(migration, mover));
    }
    LIST_PUSH(migration->arena, &mover->obstacles, obstacle);
}

/* ---- A model that is at fault itself ---- */

static bool has_own_fault(const Migration *migration, const ModelReport *report)
{
    bool inherits = false;
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = &report->findings.items[i];
        if (stops_a_move(migration, finding) && !is_inherited(finding)) {
            return true;
        }
        inherits |= finding_fails(finding, fail_on(migration));
    }
    return !inherits;
}

/* The gate lets no difference through unasked, not even one that corrects the old model. */
static Finding as_obstacle(Arena *arena, Finding finding)
{
    if (finding.side == SIDE_LEGACY && finding_is_rows(&finding) && !is_inherited(&finding)) {
        finding.fix = (Fix){.text = arena_printf(arena,
                                                 "The old model is at fault, and the rewrite corrects it. That changes "
                                                 "results, so move it with --accept %s.",
                                                 finding.code)};
    }
    if (finding_is_unbatched(&finding)) {
        finding.severity = SEVERITY_ERROR;
        finding.fix.text = arena_printf(arena, "%s If a first build may lack these rows, add --accept %s.",
                                        finding.fix.text ? finding.fix.text : "", finding.code);
    }
    return finding;
}

static const char *rewrite_advice(const Migration *migration, const Mover *mover)
{
    return arena_printf(migration->arena,
                        "The model stays as it is. `batchproof convert %s` prints the rewrite, to finish by hand.",
                        text_shell_word(migration->arena, name_of(migration, mover)));
}

static void take_out_for_own_faults(const Migration *migration, Mover *mover, const ModelReport *report)
{
    Arena *arena = migration->arena;
    for (size_t i = 0; i < report->findings.count; i++) {
        if (stops_a_move(migration, &report->findings.items[i])) {
            take_out(migration, mover, as_obstacle(arena, report->findings.items[i]));
        }
    }
    if (report->only_rewrite_fails) {
        take_out(migration, mover,
                 (Finding){.code = "migrate.not_proven",
                           .message = arena_printf(
                               arena, "The old model runs, but its rewrite fails in the replay: %s.", report->error),
                           .file = report->file,
                           .fix.text = rewrite_advice(migration, mover)});
    } else if (report->error || !mover->obstacles.count) {
        take_out(migration, mover,
                 (Finding){.code = "migrate.not_proven",
                           .message = arena_printf(arena, "The replay did not prove the rewrite: %s.",
                                                   report->error ? report->error : "the tables differ"),
                           .file = report->file,
                           .fix.text = report->hint});
    }
}

/* ---- A model that suffers from another's move ---- */

static bool reads(const Migration *migration, const Node *model, const Mover *other)
{
    const Project *project = migration->workspace.project;
    return reach_is_below(project, project_node(project, model->id), other->candidate.model);
}

static bool is_named(const Migration *migration, const ModelReport *report, const Mover *mover)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = &report->findings.items[i];
        if (finding_fails(finding, fail_on(migration)) && is_inherited(finding) &&
            (text_equal(finding->subject, name_of(migration, mover)) ||
             text_equal(finding->subject, mover->candidate.model->name))) {
            return true;
        }
    }
    return false;
}

static Movers nearest(const Migration *migration, Movers above)
{
    Movers found = {0};
    for (size_t i = 0; i < above.count; i++) {
        bool is_hidden = false;
        for (size_t k = 0; !is_hidden && k < above.count; k++) {
            is_hidden = k != i && reads(migration, above.items[k]->candidate.model, above.items[i]);
        }
        if (!is_hidden) {
            LIST_PUSH(migration->arena, &found, above.items[i]);
        }
    }
    return found;
}

static bool annotates_a_parent(const Migration *migration, const Mover *mover, const Node *model)
{
    Nodes above = reach_ancestry(migration->arena, migration->conversion->project, model->parents);
    for (size_t i = 0; i < mover->rewrite->move.parents.count; i++) {
        for (size_t k = 0; k < above.count; k++) {
            if (text_equal(mover->rewrite->move.parents.items[i].parent,
                           node_label(migration->arena, above.items[k]))) {
                return true;
            }
        }
    }
    return false;
}

/* The best evidence first. The last resort is every move, so that a failure never goes without a decision. */
static Movers culprits(const Migration *migration, const Task *task, Movers moving)
{
    Arena *arena = migration->arena;
    Movers named = {0};
    Movers above = {0};
    Movers beside = {0};
    for (size_t i = 0; i < moving.count; i++) {
        Mover *mover = moving.items[i];
        if (reads(migration, task->after, mover)) {
            Movers *suspects = is_named(migration, &task->report, mover) ? &named : &above;
            LIST_PUSH(arena, suspects, mover);
        } else if (annotates_a_parent(migration, mover, task->after)) {
            LIST_PUSH(arena, &beside, mover);
        }
    }
    return named.count ? named : above.count ? nearest(migration, above) : beside.count ? beside : moving;
}

static const char *harm_to(Arena *arena, const ModelReport *child)
{
    const Comparison *comparison = child->comparison;
    if (child->error) {
        return arena_printf(arena, "could not be shown to stay the same: %s", child->error);
    }
    if (comparison && (comparison->only_in_legacy || comparison->only_in_microbatch)) {
        return arena_printf(arena, "would change: it loses %s and gains %s, where a changed row counts as both",
                            text_count(arena, comparison->only_in_legacy, "row"),
                            text_number(arena, comparison->only_in_microbatch));
    }
    return "would fail its replay";
}

static bool inherits_a_correction(const ModelReport *child)
{
    bool any = false;
    for (size_t i = 0; i < child->findings.count; i++) {
        const Finding *finding = &child->findings.items[i];
        if (finding_fails(finding, SEVERITY_ERROR) && (!is_inherited(finding) || finding->side != SIDE_LEGACY)) {
            return false;
        }
        any |= finding_fails(finding, SEVERITY_ERROR);
    }
    return any;
}

static Fix way_past(const Migration *migration, const Mover *parent, const Task *child)
{
    Arena *arena = migration->arena;
    const char *name = child->report.name;
    const Mover *selected = migration_mover(migration, child->after);
    const char *otherwise = child->report.error ? "" : " If that change is meant, add --accept upstream.";
    if (inherits_a_correction(&child->report)) {
        return (Fix){
            .text = arena_printf(
                arena,
                "The rewrite corrects the old model, and %s inherits that. If that is meant, add --accept upstream.",
                name)};
    }
    if (node_is_microbatch(child->after)) {
        return (Fix){.text = child->report.hint
                                 ? child->report.hint
                                 : arena_printf(arena, "Start with the findings of %s.%s", name, otherwise)};
    }
    if (selected) {
        return (Fix){.text = arena_printf(arena, "Move %s too. It has obstacles of its own, so start with those.%s",
                                          name, otherwise)};
    }
    Fix fix = {.text = arena_printf(arena, "Move %s too.%s", name, otherwise)};
    strings_addf(arena, &fix.commands, "batchproof migrate --select %s",
                 text_shell_word(arena, arena_printf(arena, "%s+", name_of(migration, parent))));
    return fix;
}

static void take_out_for_child(Migration *migration, const Task *child, Movers moving)
{
    Arena *arena = migration->arena;
    Movers parents = culprits(migration, child, moving);
    LIST_PUSH(arena, &migration->blockers, child->before);
    for (size_t i = 0; i < parents.count; i++) {
        take_out(migration, parents.items[i],
                 (Finding){.code = "migrate.breaks_child",
                           .subject = child->report.name,
                           .message = arena_printf(arena, "If it moved, %s %s.", child->report.name,
                                                   harm_to(arena, &child->report)),
                           .file = child->report.file,
                           .fix = way_past(migration, parents.items[i], child)});
    }
}

/* ---- A round's decisions ---- */

static bool is_below_any(const Migration *migration, const Task *task, Tasks others)
{
    for (size_t i = 0; i < others.count; i++) {
        if (reach_is_below(migration->conversion->project, task->after, others.items[i]->after)) {
            return true;
        }
    }
    return false;
}

static bool is_among(Movers movers, const Mover *wanted)
{
    for (size_t i = 0; i < movers.count; i++) {
        if (movers.items[i] == wanted) {
            return true;
        }
    }
    return false;
}

/* That nothing has failed is no proof. */
static bool take_out_unreplayed(const Migration *migration, Movers moving)
{
    bool any = false;
    for (size_t i = 0; i < moving.count; i++) {
        const Task *task = NULL;
        const GroupReplay *replay = migration_last_replay(migration, moving.items[i]->candidate.model, &task);
        if (!replay || !replay->current || task->report.verdict == VERDICT_NOT_CHECKED) {
            take_out(migration, moving.items[i],
                     (Finding){.code = "migrate.not_proven", .message = "Its rewrite could not be replayed."});
            any = true;
        }
    }
    return any;
}

/* A model below a failure gets its fixes, and is judged in the next round. */
bool migration_decide(Migration *migration)
{
    Movers moving = {0};
    Tasks unsettled = {0};
    for (size_t i = 0; i < migration->movers.count; i++) {
        if (mover_moves(&migration->movers.items[i])) {
            LIST_PUSH(migration->arena, &moving, &migration->movers.items[i]);
        }
    }
    for (size_t i = 0; moving.count && i < migration->tasks.count; i++) {
        Task *task = migration->tasks.items[i];
        Mover *mover = migration_mover(migration, task->after);
        bool is_rewritten = is_among(moving, mover);
        bool is_fixed = is_rewritten && mover_take_fixes(migration, mover, &task->report);
        if (!is_fixed && (is_rewritten ? may_move(migration, task) : passes(migration, task))) {
            continue;
        }
        bool waits = is_fixed || is_below_any(migration, task, unsettled);
        if (!waits && is_rewritten && has_own_fault(migration, &task->report)) {
            take_out_for_own_faults(migration, mover, &task->report);
            task->report.hint = task->report.only_rewrite_fails ? rewrite_advice(migration, mover) : task->report.hint;
        } else if (!waits) {
            take_out_for_child(migration, task, moving);
        }
        LIST_PUSH(migration->arena, &unsettled, task);
    }
    return unsettled.count > 0 || take_out_unreplayed(migration, moving);
}
