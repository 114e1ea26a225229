#include "reports/html/parts.h"
#include "reports/verify.h"

#include <stdlib.h>
#include <string.h>

enum {
    RECENT_DAYS = 92, /* up to the last with rows. Of the days before, only those that differ are shown */
    MOST_DAYS = 400
};

typedef struct {
    const char *day;
    bool differs;
} Heading;
typedef LIST(Heading) Headings;

static int by_day(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b); /* each begins with its day */
}

static Strings choose_days(Arena *arena, Models models)
{
    Headings all = {0};
    for (size_t i = 0; i < models.count; i++) {
        const VerifyRecord *verified = models.items[i]->verified;
        for (size_t k = 0; verified && k < verified->days.count; k++) {
            LIST_PUSH(arena, &all,
                      (Heading){verified->days.items[k].day, verified_day_differs(&verified->days.items[k])});
        }
    }
    if (all.count) {
        qsort(all.items, all.count, sizeof(Heading), by_day);
    }
    Strings days = {0};
    for (size_t i = all.count; i-- > 0 && days.count < MOST_DAYS;) {
        bool is_new = !days.count || !text_equal(days.items[days.count - 1], all.items[i].day);
        if (is_new && (days.count < RECENT_DAYS || all.items[i].differs)) {
            LIST_PUSH(arena, &days, all.items[i].day);
        }
    }
    strings_sort(days);
    return days;
}

static bool is_accepted(const ModelReport *model, const char *day)
{
    for (size_t i = 0; i < model->findings.count; i++) {
        const Finding *finding = &model->findings.items[i];
        for (size_t k = 0; !finding->accepted && k < finding->periods.count; k++) {
            if (!finding->periods.items[k].accepted && text_starts_with(finding->periods.items[k].label, day)) {
                return false;
            }
        }
    }
    return true;
}

static void add_cell(Text *out, const ModelReport *model, const char *heading)
{
    Arena *arena = out->arena;
    const VerifyRecord *verified = model->verified;
    const VerifiedDay *day = bsearch(&heading, verified->days.items, verified->days.count, sizeof(VerifiedDay), by_day);
    if (!day) {
        text_add(out, "<td></td>");
        return;
    }
    bool differs = verified_day_differs(day);
    const char *state = day->pending                  ? "pending"
                        : !differs                    ? "right"
                        : is_accepted(model, heading) ? "accepted"
                                                      : "wrong";
    const char *detail = differs ? phrase_differences(arena, day->tally) : text_count(arena, day->tally.rows, "row");
    const char *label = arena_printf(arena, "%s: %s, %s%s%s", heading, state, detail, day->causes.count ? ": " : "",
                                     strings_join(arena, day->causes, ", "));
    text_addf(out, "<td><i class=\"day %s%s\" role=\"img\" title=\"%s\"></i></td>", state,
              !differs && !day->tally.rows ? " empty" : "", markup_escape(arena, label));
}

static void add_headings(Text *out, Strings days)
{
    enum {
        MONTH_LENGTH = sizeof("2025-03") - 1
    };
    text_add(out, "<thead><tr><td rowspan=\"2\"></td>");
    for (size_t first = 0, end = 0; first < days.count; first = end) {
        while (end < days.count && strncmp(days.items[end], days.items[first], MONTH_LENGTH) == 0) {
            end++;
        }
        text_addf(out, "<th class=\"month\" colspan=\"%zu\">%.*s</th>", end - first, end - first > 2 ? MONTH_LENGTH : 0,
                  days.items[first]);
    }
    text_add(out, "</tr><tr>");
    for (size_t i = 0; i < days.count; i++) {
        text_addf(out, "<th scope=\"col\" title=\"%s\">%s</th>", days.items[i], days.items[i] + MONTH_LENGTH + 1);
    }
    text_add(out, "</tr></thead>\n");
}

static void add_row(Text *out, const Report *report, Models models, size_t index, Strings days)
{
    const ModelReport *model = models.items[index];
    text_addf(out, "<tr><th scope=\"row\"><a href=\"#model-%zu\">%s</a></th>", index,
              markup_escape(out->arena, model->name));
    if (model->verified && model->verified->days.count) {
        for (size_t i = 0; i < days.count; i++) {
            add_cell(out, model, days.items[i]);
        }
    } else {
        text_addf(out, "<td class=\"whole\" colspan=\"%zu\">", days.count);
        html_badge(out, tone_of_model(model, report->fail_on),
                   arena_printf(out->arena, "%s%s", phrase_key(out->arena, verdict_name(model->verdict)),
                                model->verified ? ", as a whole" : ""));
        text_add(out, "</td>");
    }
    text_add(out, "</tr>\n");
}

void html_calendar(Text *out, const Report *report, Models models)
{
    Strings days = choose_days(out->arena, models);
    if (!days.count) {
        return;
    }
    text_add(out, "<section class=\"panel calendar\"><h2>Each day against a rebuild</h2>"
                  "<div class=\"days\" tabindex=\"0\" role=\"group\" aria-label=\"Models against days\"><table>");
    add_headings(out, days);
    text_add(out, "<tbody>");
    for (size_t i = 0; i < report->models.count; i++) { /* parents first, so that a hole can be followed down */
        size_t index = 0;
        while (models.items[index] != &report->models.items[i]) {
            index++;
        }
        add_row(out, report, models, index, days);
    }
    text_add(out, "</tbody></table></div><p class=\"legend\">"
                  "<span><i class=\"day right\"></i>right</span><span><i class=\"day wrong\"></i>wrong</span>"
                  "<span><i class=\"day accepted\"></i>wrong and accepted</span>"
                  "<span><i class=\"day pending\"></i>pending: the next run builds it</span>"
                  "<span><i class=\"day right empty\"></i>no rows on either side</span></p></section>\n");
}
