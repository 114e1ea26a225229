/* Several models on one screen: a line each, and then what is at fault. */
#include "reports/digest.h"
#include "reports/terminal/parts.h"
#include "verdict/status.h"

enum {
    LISTED_MODELS = 12, /* with more, those that pass are only counted */
    LISTED_FAULTS = 10,
    LISTED_WARNINGS = 5,
};

bool screen_has_digest(const Screen *screen, const Report *report)
{
    bool compares = false;
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        if (model->verdict == VERDICT_PLANNED || model->verdict == VERDICT_DRILLED) {
            return false;
        }
        compares |= model->comparison != NULL;
    }
    return compares && report->models.count > 1 && !screen->style.verbose;
}

static void add_models(Screen *screen, const Report *report, const Digest *digest)
{
    int64_t passed = 0;
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        bool keeps_tables = model->replay && model->replay->tables.count;
        if (report->models.count > LISTED_MODELS && tone_of_model(model, report->fail_on) == TONE_GOOD &&
            !keeps_tables) {
            passed++;
            continue;
        }
        screen_heading(screen, model, report->fail_on, phrase_outcome_with_origin(screen->arena, digest, model));
        if (keeps_tables) {
            screen_kept_tables(screen, model->replay);
        }
    }
    if (passed) {
        screen_line(screen, 0, screen_colour(TONE_GOOD),
                    arena_printf(screen->arena, "%s passed.", text_count(screen->arena, passed, "model")));
    }
    text_add(&screen->out, "\n");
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
    for (size_t i = 0; i < digest->warnings.count && i < LISTED_WARNINGS; i++) {
        const SharedFinding *warning = &digest->warnings.items[i];
        const char *label =
            arena_printf(arena, "%s %s", warning->finding.accepted ? "accepted" : "warning", warning->finding.code);
        screen_labelled(screen, 0, colour, label,
                        arena_printf(arena, "%s. %s", phrase_models(arena, warning->models),
                                     phrase_shared_message(arena, warning)));
    }
    screen_remainder(screen, 0, LISTED_WARNINGS, digest->warnings.count);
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
    add_faults(screen, digest.faults);
    add_reservations(screen, report, &digest);
    screen_line(screen, 0, FAINT, "For each model's days, cost and notes, add --verbose or --html FILE.");
}
