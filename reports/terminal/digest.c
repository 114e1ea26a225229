/* Several models on one screen: a line each, and then what is at fault. */
#include "reports/digest.h"
#include "reports/drills.h"
#include "reports/terminal/parts.h"
#include "reports/verify.h"
#include "verdict/status.h"

#include <string.h>

enum {
    LISTED_FAULTS = 10,
    LISTED_WARNINGS = 5,
    NAMED_PENDING = 3,
};

bool screen_has_digest(const Screen *screen, const Report *report)
{
    bool compares = false;
    bool is_long = false;
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        if (model->verdict == VERDICT_PLANNED) {
            return false;
        }
        compares |= model->comparison && model->verdict != VERDICT_DRILLED;
        is_long |= model->verified || model->verdict == VERDICT_DRILLED;
    }
    return (compares && report->models.count > 1 && !screen->style.verbose) || (is_long && !screen->detailed);
}

static void add_models(Screen *screen, const Report *report, const Digest *digest)
{
    int64_t passed = 0;
    int64_t pending_rows = 0;
    Strings pending = {0};
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        bool keeps_tables = model->replay && model->replay->tables.count;
        Strings notes = model->verified ? model->notes : (Strings){0}; /* as that its parents are wrong */
        if (report->models.count > LISTED_MODELS && tone_of_model(model, report->fail_on) == TONE_GOOD &&
            !keeps_tables && !notes.count) {
            passed++;
            if (model->verified && model->verified->pending_rows) {
                pending_rows += model->verified->pending_rows;
                LIST_PUSH(screen->arena, &pending, model->name);
            }
            continue;
        }
        screen_heading(screen, model, report->fail_on, phrase_outcome_with_origin(screen->arena, digest, model));
        if (keeps_tables) {
            screen_kept_tables(screen, model->replay);
        }
        for (size_t k = 0; k < notes.count; k++) {
            screen_labelled(screen, 2, FAINT, "Note", notes.items[k]);
        }
    }
    if (passed) {
        Arena *arena = screen->arena;
        const char *apart = pending_rows
                                ? arena_printf(arena, ", with %s in %s", text_count(arena, pending_rows, "pending row"),
                                               phrase_some(arena, pending, NAMED_PENDING))
                                : "";
        screen_line(screen, 0, screen_colour(TONE_GOOD),
                    arena_printf(arena, "%s passed%s.", text_count(arena, passed, "model"), apart));
    }
    text_add(&screen->out, "\n");
}

static bool same_outcome(const DrillRecord *one, const DrillRecord *other)
{
    return text_equal(one->name, other->name) && text_equal(one->legacy.text, other->legacy.text) &&
           text_equal(one->microbatch.text, other->microbatch.text) && text_equal(one->advice, other->advice) &&
           text_equal(one->not_drilled, other->not_drilled);
}

static Models models_with_outcome(Arena *arena, const Report *report, const DrillRecord *drill)
{
    Models models = {0};
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        for (size_t k = 0; k < model->drills.count; k++) {
            if (same_outcome(&model->drills.items[k], drill)) {
                LIST_PUSH(arena, &models, model);
                break;
            }
        }
    }
    return models;
}

/* One row for each way in which rewrites survive less, with the models that share it; then what was not drilled. */
static void add_shortfalls(Screen *screen, const Report *report)
{
    Arena *arena = screen->arena;
    Strings gaps = {0};
    size_t lookbacks = 0;
    EvidenceTable table = {.columns = strings_split(arena, "trouble,old model,rewrite," ADVICE_HEADING ",models", ',')};
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        for (size_t k = 0; model->verdict == VERDICT_DRILLED && k < model->drills.count; k++) {
            const DrillRecord *drill = &model->drills.items[k];
            Models models =
                drill->advice || drill->not_drilled ? models_with_outcome(arena, report, drill) : (Models){0};
            if (!models.count || models.items[0] != model) {
                continue;
            }
            if (drill->not_drilled) {
                strings_addf(arena, &gaps, "Not drilled (%s): %s (%s).", drill->title, drill->not_drilled,
                             phrase_models(arena, models));
                continue;
            }
            lookbacks += strstr(drill->advice, "lookback=") != NULL;
            const char *cells[] = {drill->title, drill->legacy.text, drill->microbatch.text, drill->advice,
                                   phrase_models(arena, models)};
            for (size_t cell = 0; cell < COUNT_OF(cells); cell++) {
                LIST_PUSH(arena, &table.cells, datum_text(cells[cell]));
            }
        }
    }
    if (evidence_rows(&table)) {
        screen_prose(screen, 0, "Where the rewrite survives less:");
        screen_table(screen, &table, 0);
    }
    if (lookbacks > 1) {
        screen_prose(screen, 0, "If the table gives a model several lookbacks, take the largest.");
    }
    for (size_t i = 0; i < gaps.count; i++) {
        screen_prose(screen, 0, gaps.items[i]);
    }
    text_add(&screen->out, evidence_rows(&table) || gaps.count ? "\n" : "");
}

/* Whether the table of shortfalls says it for all its models. */
static bool is_tabled(const SharedFinding *warning)
{
    const char *code = warning->finding.code;
    size_t tabled = 0;
    for (size_t i = 0; text_starts_with(code, "drill.") && i < warning->models.count; i++) {
        const ModelReport *model = warning->models.items[i];
        for (size_t k = 0; model->verdict == VERDICT_DRILLED && k < model->drills.count; k++) {
            const DrillRecord *drill = &model->drills.items[k];
            tabled += drill->advice && text_equal(drill->name, code + strlen("drill."));
        }
    }
    return tabled == warning->models.count;
}

static void add_faults(Screen *screen, SharedFindings faults)
{
    Arena *arena = screen->arena;
    const char *last_title = NULL;
    for (size_t i = 0; i < faults.count && i < LISTED_FAULTS; i++) {
        const SharedFinding *fault = &faults.items[i];
        const char *title = arena_printf(arena, "At fault: %s", phrase_models(arena, fault->models));
        if (!text_equal(title, last_title)) {
            screen_line(screen, 0, BOLD, last_title = title);
        }
        Finding finding = fault->finding;
        finding.message = phrase_shared_message(arena, fault);
        screen_finding(screen, &finding);
        if (fault->heirs.count) {
            screen_prose(screen, 4, phrase_heirs(arena, fault));
        }
    }
    screen_remainder(screen, 2, LISTED_FAULTS, faults.count);
    text_add(&screen->out, faults.count ? "\n" : "");
}

static void add_reservations(Screen *screen, const Report *report, const Digest *digest)
{
    Arena *arena = screen->arena;
    const char *colour = screen_colour(TONE_CAUTION);
    SharedFindings warnings = {0};
    for (size_t i = 0; i < digest->warnings.count; i++) {
        if (!is_tabled(&digest->warnings.items[i])) {
            LIST_PUSH(arena, &warnings, digest->warnings.items[i]);
        }
    }
    for (size_t i = 0; i < warnings.count && i < LISTED_WARNINGS; i++) {
        const SharedFinding *warning = &warnings.items[i];
        const char *label =
            arena_printf(arena, "%s %s", warning->finding.accepted ? "accepted" : "warning", warning->finding.code);
        screen_labelled(screen, 0, colour, label,
                        arena_printf(arena, "%s. %s", phrase_models(arena, warning->models),
                                     phrase_shared_message(arena, warning)));
    }
    screen_remainder(screen, 0, LISTED_WARNINGS, warnings.count);
    for (size_t i = 0; i < digest->scopes.count; i++) {
        const SharedText *scope = &digest->scopes.items[i];
        const char *models =
            scope->models.count == report->models.count ? "every model" : phrase_models(arena, scope->models);
        screen_labelled(screen, 0, colour, "Scope", arena_printf(arena, "%s (%s)", scope->text, models));
    }
}

void screen_digest(Screen *screen, const Report *report)
{
    Digest digest = digest_of(screen->arena, report);
    screen->detailed = false;
    add_models(screen, report, &digest);
    add_shortfalls(screen, report);
    add_faults(screen, digest.faults);
    add_reservations(screen, report, &digest);
    screen_line(screen, 0, FAINT, "For each model in full, add --verbose or --html FILE.");
    text_add(&screen->out, repair_is_shown(report->repair) ? "\n" : "");
}
