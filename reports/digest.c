#include "reports/digest.h"

#include "verdict/status.h"

enum {
    NAMED_MODELS = 3
};

/* Faults need the same mend to be one. Warnings are one by their code. */
static bool says_the_same(Arena *arena, const Finding *one, const Finding *other, bool with_fix)
{
    if (!text_equal(one->code, other->code) || !text_equal(one->accepted, other->accepted)) {
        return false;
    }
    return !with_fix || (text_equal(one->fix.text, other->fix.text) && one->fix.verified == other->fix.verified &&
                         strings_equal(one->fix.commands, other->fix.commands) &&
                         text_equal(phrase_config(arena, one->fix.config, (Strings){0}),
                                    phrase_config(arena, other->fix.config, (Strings){0})));
}

static void add_model_once(Arena *arena, Models *models, const ModelReport *model)
{
    if (!models->count || models->items[models->count - 1] != model) {
        LIST_PUSH(arena, models, model);
    }
}

static SharedFinding *share(Arena *arena, SharedFindings *all, const ModelReport *model, const Finding *finding,
                            bool with_fix)
{
    size_t at = 0;
    while (at < all->count && !says_the_same(arena, &all->items[at].finding, finding, with_fix)) {
        at++;
    }
    if (at == all->count) {
        LIST_PUSH(arena, all, (SharedFinding){.finding = *finding});
    }
    add_model_once(arena, &all->items[at].models, model);
    return &all->items[at];
}

static void add_fault(Arena *arena, const Report *report, const Fault *fault, SharedFindings *faults)
{
    Findings findings = findings_by_severity(arena, fault->model);
    bool is_first = true;
    for (size_t i = 0; i < findings.count; i++) {
        const Finding *finding = &findings.items[i];
        if (!finding_fails(finding, report->fail_on) ||
            (!fault->model->migration && finding_is_inherited(report, finding))) {
            continue;
        }
        SharedFinding *shared = share(arena, faults, fault->model, finding, true);
        for (size_t k = 0; is_first && k < fault->heirs.count; k++) {
            if (!strings_contain(shared->heirs, fault->heirs.items[k])) {
                LIST_PUSH(arena, &shared->heirs, fault->heirs.items[k]);
            }
        }
        is_first = false;
    }
}

static void share_text(Arena *arena, SharedTexts *all, const ModelReport *model, const char *text)
{
    size_t at = 0;
    while (at < all->count && !text_equal(all->items[at].text, text)) {
        at++;
    }
    if (at == all->count) {
        LIST_PUSH(arena, all, (SharedText){.text = text});
    }
    add_model_once(arena, &all->items[at].models, model);
}

Digest digest_of(Arena *arena, const Report *report)
{
    Digest digest = {.blame = blame_of(arena, report)};
    for (size_t i = 0; i < digest.blame.faults.count; i++) {
        add_fault(arena, report, &digest.blame.faults.items[i], &digest.faults);
    }
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        Findings findings = findings_by_severity(arena, model);
        for (size_t k = 0; k < findings.count; k++) {
            const Finding *finding = &findings.items[k];
            if (finding->severity != SEVERITY_INFO && !finding->mended && !finding_fails(finding, report->fail_on)) {
                share(arena, &digest.warnings, model, finding, false);
            }
        }
        for (size_t k = 0; k < model->scope.count; k++) {
            share_text(arena, &digest.scopes, model, model->scope.items[k].text);
        }
    }
    return digest;
}

static Strings names_of_models(Arena *arena, Models models)
{
    Strings names = {0};
    for (size_t i = 0; i < models.count; i++) {
        LIST_PUSH(arena, &names, models.items[i]->name);
    }
    return names;
}

const char *phrase_models(Arena *arena, Models models)
{
    return phrase_some(arena, names_of_models(arena, models), NAMED_MODELS);
}

const char *phrase_blame(Arena *arena, const Digest *digest)
{
    Models at_fault = {0};
    Strings heirs = {0};
    for (size_t i = 0; i < digest->blame.faults.count; i++) {
        const Fault *fault = &digest->blame.faults.items[i];
        LIST_PUSH(arena, &at_fault, fault->model);
        for (size_t k = 0; k < fault->heirs.count; k++) {
            if (!strings_contain(heirs, fault->heirs.items[k])) {
                LIST_PUSH(arena, &heirs, fault->heirs.items[k]);
            }
        }
    }
    if (!heirs.count) {
        return NULL;
    }
    return arena_printf(arena, "%s %s at fault, and %s %s from upstream.", phrase_models(arena, at_fault),
                        at_fault.count == 1 ? "is" : "are", text_count(arena, (int64_t)heirs.count, "model"),
                        heirs.count == 1 ? "inherits wrong rows" : "inherit wrong rows");
}

const char *phrase_heirs(Arena *arena, const SharedFinding *shared)
{
    return shared->heirs.count
               ? arena_printf(arena, "It also changes %s.", phrase_some(arena, shared->heirs, NAMED_MODELS))
               : NULL;
}

const char *phrase_shared_message(Arena *arena, const SharedFinding *shared)
{
    return shared->models.count == 1
               ? shared->finding.message
               : arena_printf(arena, "In %s: %s", shared->models.items[0]->name, shared->finding.message);
}

const char *phrase_outcome_with_origin(Arena *arena, const Digest *digest, const ModelReport *model)
{
    Strings origins = blame_origins(arena, &digest->blame, model);
    const char *outcome = phrase_outcome(arena, model);
    return origins.count
               ? arena_printf(arena, "%s, inherited from %s", outcome, phrase_some(arena, origins, NAMED_MODELS))
               : outcome;
}
