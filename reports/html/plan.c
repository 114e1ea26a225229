#include "reports/plan.h"
#include "reports/html/parts.h"

enum {
    OPEN_ENTRIES = 5, /* of a panel; the others are folded */
    NAMES = 4
};

typedef struct {
    Text *out;
    const Report *report;
    Models models;
    SharedErrors errors;
} Page;

static void add_names(const Page *page, Strings names)
{
    Text *out = page->out;
    size_t shown = names.count <= NAMES + 1 ? names.count : NAMES;
    text_add(out, "<p class=\"note\">");
    for (size_t i = 0; i < shown; i++) {
        size_t at = 0;
        while (at + 1 < page->models.count && page->models.items[at]->name != names.items[i]) {
            at++;
        }
        text_addf(out, "%s<a href=\"#model-%zu\">%s</a>", i ? ", " : "", at, markup_escape(out->arena, names.items[i]));
    }
    if (shown < names.count) {
        text_addf(out, " and %s more", text_number(out->arena, (int64_t)(names.count - shown)));
    }
    text_add(out, "</p>");
}

/* `text` may be NULL. */
static void add_entry(const Page *page, const char *title, const char *aside, const char *text, Strings names)
{
    text_add(page->out, "<div class=\"entry\"><div>");
    markup_element(page->out, "b", NULL, title);
    markup_element(page->out, "span", "note", aside);
    text_add(page->out, "</div><div>");
    if (text) {
        markup_element(page->out, "p", NULL, text);
    }
    add_names(page, names);
    text_add(page->out, "</div></div>\n");
}

static void add_wave(const Page *page, size_t index)
{
    Arena *arena = page->out->arena;
    const Wave *wave = &page->report->plan->waves.items[index];
    add_entry(page, arena_printf(arena, "Wave %s", text_number(arena, wave->number)), phrase_wave(arena, wave), NULL,
              wave->models);
}

static void add_parent(const Page *page, size_t index)
{
    const WantedTime *wanted = &page->report->plan->parents.items[index];
    add_entry(page, wanted->time.parent, wanted->time.column,
              wanted->contested ? "Other models want another column of it." : NULL, wanted->models);
}

static void add_obstacle(const Page *page, size_t index)
{
    const CommonObstacle *obstacle = &page->report->plan->obstacles.items[index];
    add_entry(page, obstacle->code, text_count(page->out->arena, (int64_t)obstacle->models.count, "model"),
              phrase_next_step(obstacle), obstacle->models);
}

static void add_error(const Page *page, size_t index)
{
    Arena *arena = page->out->arena;
    const SharedError *error = &page->errors.items[index];
    add_entry(page, text_count(arena, (int64_t)error->models.count, "model"), "",
              arena_printf(arena, "%s. %s", error->first->error, error->first->hint ? error->first->hint : ""),
              error->models);
}

static void add_panel(const Page *page, const char *title, const char *advice, size_t count,
                      void (*add)(const Page *, size_t))
{
    Text *out = page->out;
    if (!count) {
        return;
    }
    text_add(out, "<section class=\"panel plan\">");
    markup_element(out, "h2", NULL, title);
    if (advice) {
        markup_element(out, "p", "callout caution", advice);
    }
    for (size_t i = 0; i < count; i++) {
        if (i == OPEN_ENTRIES) {
            html_open_fold(out, "The others", text_number(out->arena, (int64_t)(count - i)), false);
        }
        add(page, i);
    }
    if (count > OPEN_ENTRIES) {
        html_close_fold(out);
    }
    text_add(out, "</section>\n");
}

void html_plan(Text *out, const Report *report, Models models)
{
    const AuditPlan *plan = report->plan;
    Page page = {out, report, models, errors_by_reason(out->arena, report)};
    bool contested = plan->parents.count && plan->parents.items[0].contested;
    add_panel(&page, WAVES_TITLE, NULL, plan->waves.count, add_wave);
    add_panel(&page, PARENTS_TITLE, contested ? CONTESTED_ADVICE : NULL, plan->parents.count, add_parent);
    add_panel(&page, "Commonest obstacles", NULL, plan->obstacles.count, add_obstacle);
    add_panel(&page, "Could not be read", NULL, page.errors.count, add_error);
}
