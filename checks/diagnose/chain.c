#include "checks/diagnose/chain.h"

static bool is_above(const Diagnosed *parent, const Diagnosed *child)
{
    return version_input(&child->tested->microbatch, parent->tested->microbatch.vertex) != NULL;
}

static bool has_mends_above(Chain chain, const Diagnosed *child)
{
    for (size_t i = 0; i < chain.count; i++) {
        if (chain.items[i].mends.count && is_above(&chain.items[i], child)) {
            return true;
        }
    }
    return false;
}

/* Of each fix's plan, what concerns its own model. The rest only stood in for the parents. */
static Plan with_all_mends(Arena *arena, Plan plan, Chain chain)
{
    for (size_t i = 0; i < chain.count; i++) {
        const Vertex *model = chain.items[i].tested->microbatch.vertex;
        for (size_t k = 0; k < chain.items[i].mends.count; k++) {
            const Mend *mend = &chain.items[i].mends.items[k];
            for (size_t e = 0; e < mend->edits.count; e++) {
                const Edit *edit = &mend->edits.items[e];
                const Edit *other = edit->kind == EDIT_LOOKBACK ? plan_edit(&plan, EDIT_LOOKBACK, model) : NULL;
                plan = other && other->number > edit->number ? plan : plan_with(arena, plan, *edit);
            }
            for (size_t e = 0; e < mend->backfills.count; e++) {
                plan = plan_with_backfill(arena, plan, model, mend->backfills.items[e]);
            }
        }
    }
    return plan;
}

static bool is_cause(const Finding *finding)
{
    return finding->severity == SEVERITY_ERROR && finding->rows > 0;
}

/* Whether the model that an `upstream` finding names has a proven fix for every cause of its own difference. */
static bool is_mended_above(Chain chain, const Finding *finding)
{
    for (size_t i = 0; i < chain.count; i++) {
        const Diagnosed *parent = &chain.items[i];
        bool mended = parent->mends.count && text_equal(parent->tested->microbatch.vertex->label, finding->subject);
        for (size_t k = 0; mended && k < parent->report->findings.count; k++) {
            const Finding *own = &parent->report->findings.items[k];
            mended = !is_cause(own) || own->fix.verified;
        }
        if (mended) {
            return true;
        }
    }
    return false;
}

static const char *fix_of(Arena *arena, const Diagnosed *parent)
{
    Strings codes = {0};
    for (size_t i = 0; i < parent->mends.count; i++) {
        const char *code = parent->report->findings.items[parent->mends.items[i].finding].code;
        if (!strings_contain(codes, code)) {
            LIST_PUSH(arena, &codes, code);
        }
    }
    return arena_printf(arena, "for %s to %s", strings_join(arena, codes, " and "),
                        parent->tested->microbatch.vertex->label);
}

/* What was played is every fix above the model at once, so that is what is proven. */
static void pass_fixes_down(Arena *arena, Chain chain, const Diagnosed *child, Finding *finding)
{
    Strings fixes = {0};
    for (size_t i = 0; i < chain.count; i++) {
        if (chain.items[i].mends.count && is_above(&chain.items[i], child)) {
            LIST_PUSH(arena, &fixes, fix_of(arena, &chain.items[i]));
        }
    }
    finding->fix.text =
        arena_printf(arena, "Apply the fix %s. %s these rows too.", strings_join(arena, fixes, ", and "),
                     fixes.count > 1 ? "Together they fix" : "It fixes");
    finding->fix.verified = true;
}

static bool only_legacy_is_at_fault(const ModelReport *model)
{
    bool any = false;
    for (size_t i = 0; i < model->findings.count; i++) {
        if (is_cause(&model->findings.items[i]) && model->findings.items[i].side != SIDE_LEGACY) {
            return false;
        }
        any = any || is_cause(&model->findings.items[i]);
    }
    return any;
}

/* Where the rewrite of a parent corrects the old one, its children inherit the correction and no fault. */
static void pass_blame_down(Arena *arena, Chain chain, const Diagnosed *child)
{
    for (size_t i = 0; i < child->report->findings.count; i++) {
        Finding *finding = &child->report->findings.items[i];
        for (size_t k = 0; text_equal(finding->code, "upstream") && k < chain.count; k++) {
            const Diagnosed *parent = &chain.items[k];
            if (text_equal(parent->tested->microbatch.vertex->label, finding->subject) && is_above(parent, child) &&
                only_legacy_is_at_fault(parent->report)) {
                finding->side = SIDE_LEGACY;
                finding->fix.text = arena_printf(arena,
                                                 "The fault is in the old %s, and its rewrite corrects it. Let these "
                                                 "rows through with --accept upstream.",
                                                 finding->subject);
            }
        }
    }
}

static void withdraw_proofs(Arena *arena, Chain chain, const Diagnosed *child, const char *outcome)
{
    for (size_t i = 0; i < chain.count; i++) {
        const Diagnosed *model = &chain.items[i];
        for (size_t k = 0; (model == child || is_above(model, child)) && k < model->mends.count; k++) {
            Fix *fix = &model->report->findings.items[model->mends.items[k].finding].fix;
            if (fix->verified) {
                fix->text = arena_printf(arena, "%s That fixes these rows, but with every fix in place %s.", fix->text,
                                         outcome);
                fix->verified = false;
                fix->proven_alone = true;
            }
        }
    }
}

static bool judge(Replay *replay, const Playback *mended, Chain chain, const Diagnosed *child, Error *err)
{
    Arena *arena = replay->arena;
    const Vertex *model = child->tested->microbatch.vertex;
    if (journal_log(&mended->journal, model)->failed) {
        withdraw_proofs(arena, chain, child, arena_printf(arena, "%s fails", model->label));
        return true;
    }
    ComparePlan plan = *child->plan;
    ModelReport after = {0};
    plan.microbatch = playback_table(replay, mended, model);
    plan.options.samples = 0;
    if (!compare_run(arena, replay->db, &plan, &after, err)) {
        return err->kind == ERROR_SQL;
    }
    Findings findings = child->report->findings;
    int64_t left = after.comparison->only_in_legacy + after.comparison->only_in_microbatch;
    int64_t expected = 0;
    bool parents_mended = true;
    for (size_t i = 0; i < findings.count; i++) {
        const Finding *finding = &findings.items[i];
        bool inherited = is_cause(finding) && text_equal(finding->code, "upstream");
        bool mends = inherited ? is_mended_above(chain, finding) : finding->fix.verified;
        expected += is_cause(finding) && !mends ? finding->rows : 0;
        parents_mended = parents_mended && (!inherited || mends);
    }
    for (size_t i = 0; left <= expected && i < findings.count; i++) {
        if (text_equal(findings.items[i].code, "upstream") && is_mended_above(chain, &findings.items[i])) {
            pass_fixes_down(arena, chain, child, &findings.items[i]);
        }
    }
    if (left > expected && parents_mended) {
        withdraw_proofs(arena, chain, child,
                        arena_printf(arena, "%s differs in %s", model->label, text_count(arena, left, "row")));
    }
    return true;
}

bool chain_prove(Replay *replay, const Playback *played, Chain chain, Error *err)
{
    PlayRequest request = {with_all_mends(replay->arena, played->plan, chain), .label = "mended", .origin = played};
    for (size_t i = 0; i < chain.count; i++) {
        pass_blame_down(replay->arena, chain, &chain.items[i]);
        if (has_mends_above(chain, &chain.items[i])) {
            LIST_PUSH(replay->arena, &request.goals, chain.items[i].tested->microbatch.vertex);
        }
    }
    if (!request.goals.count) {
        return true;
    }
    Playback *mended = NULL;
    bool ok = play(replay, &request, &mended, err);
    for (size_t i = 0; (ok || err->kind == ERROR_BUDGET) && i < chain.count; i++) {
        const Diagnosed *child = &chain.items[i];
        ok = ok && (!has_mends_above(chain, child) || judge(replay, mended, chain, child, err));
        if (!ok && has_mends_above(chain, child)) {
            withdraw_proofs(replay->arena, chain, child,
                            arena_printf(replay->arena, "%s was not tried, since %s",
                                         child->tested->microbatch.vertex->label, err->message));
        }
    }
    return (ok || err->kind == ERROR_BUDGET) && playback_drop(replay, mended, NULL, err);
}
