/* What stands between the graph and the models: the decisions to make, the cost and the drills. */
#include "reports/cost.h"
#include "reports/drills.h"
#include "reports/html/parts.h"
#include "reports/plan.h"

enum {
    OPEN_DECISIONS = 8,
    LINKED_MODELS = 12,
};

static void add_links(Text *out, Models all, Models some)
{
    for (size_t i = 0; i < some.count && i < LINKED_MODELS; i++) {
        text_addf(out, "%s<a href=\"%s\">%s</a>", i ? ", " : "", html_model_link(out->arena, all, some.items[i]),
                  markup_escape(out->arena, some.items[i]->name));
    }
    if (some.count > LINKED_MODELS) {
        text_addf(out, " and %s more", text_number(out->arena, (int64_t)(some.count - LINKED_MODELS)));
    }
}

static void add_shared(Text *out, Models models, const SharedFinding *shared, Tone tone)
{
    Arena *arena = out->arena;
    const Finding *finding = &shared->finding;
    const char *heirs = phrase_heirs(arena, shared);
    text_addf(out, "<article class=\"decision %s\"><header>", html_tone(tone));
    html_badge(out, tone, finding->code);
    text_add(out, "<h3>");
    add_links(out, models, shared->models);
    text_add(out, "</h3>");
    if (finding->accepted) {
        markup_element(out, "span", "extent", arena_printf(arena, "accepted by %s", finding->accepted));
    }
    if (finding->file && shared->models.count == 1) {
        markup_element(out, "code", "place", phrase_place(arena, finding));
    }
    text_add(out, "</header>");
    markup_element(
        out, "p", NULL,
        arena_printf(arena, "%s%s%s", phrase_shared_message(arena, shared), heirs ? " " : "", heirs ? heirs : ""));
    if (finding->fix.text && (tone == TONE_BAD || shared->models.count == 1)) {
        html_fix(out, &finding->fix);
    }
    text_add(out, "</article>\n");
}

static void add_faults(Text *out, const Report *report, const Digest *digest, Models models)
{
    SharedErrors errors = report->migration ? (SharedErrors){0} : errors_by_reason(out->arena, report);
    for (size_t i = 0; i < errors.count; i++) {
        html_error(out, phrase_shared_error(out->arena, &errors.items[i]), errors.items[i].first->hint);
    }
    for (size_t i = 0; i < digest->faults.count; i++) {
        if (i == OPEN_DECISIONS) {
            html_open_fold(out, "More faults", text_number(out->arena, (int64_t)(digest->faults.count - i)), false);
        }
        add_shared(out, models, &digest->faults.items[i], TONE_BAD);
    }
    if (digest->faults.count > OPEN_DECISIONS) {
        html_close_fold(out);
    }
}

static void add_reservations(Text *out, const Digest *digest, Models models)
{
    Arena *arena = out->arena;
    if (digest->scopes.count) {
        html_open_fold(out, "Limits of this check", text_number(arena, (int64_t)digest->scopes.count),
                       digest->scopes.count <= OPEN_DECISIONS);
        for (size_t i = 0; i < digest->scopes.count; i++) {
            text_add(out, "<p class=\"note\">");
            add_links(out, models, digest->scopes.items[i].models);
            text_addf(out, ": %s</p>\n", markup_escape(arena, digest->scopes.items[i].text));
        }
        html_close_fold(out);
    }
    if (digest->warnings.count) {
        html_open_fold(out, "Warnings", text_number(arena, (int64_t)digest->warnings.count),
                       !digest->blame.faults.count);
        for (size_t i = 0; i < digest->warnings.count; i++) {
            add_shared(out, models, &digest->warnings.items[i], TONE_CAUTION);
        }
        html_close_fold(out);
    }
}

void html_decisions(Text *out, const Report *report, const Digest *digest, Models models)
{
    Text body = {.arena = out->arena};
    add_faults(&body, report, digest, models);
    add_reservations(&body, digest, models);
    if (body.length) {
        text_addf(out, "<section class=\"panel decisions\"><h2>To decide</h2>%s</section>\n", text_string(&body));
    }
}

void html_cost_and_drills(Text *out, const Report *report)
{
    Arena *arena = out->arena;
    EvidenceTable cost = table_of_all_costs(arena, report);
    EvidenceTable drills = table_of_all_drills(arena, report);
    if (evidence_rows(&cost)) {
        text_add(out, "<section class=\"panel costs\"><h2>Cost in production</h2>");
        markup_element(out, "p", "note", phrase_all_costs(arena, report));
        html_table(out, &cost);
        text_add(out, "</section>\n");
    }
    if (evidence_rows(&drills)) {
        text_add(out, "<section class=\"panel survival\"><h2>What each version survives</h2>");
        html_drill_table(out, &drills);
        text_add(out, "</section>\n");
    }
}
