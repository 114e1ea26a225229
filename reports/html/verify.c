#include "reports/verify.h"
#include "reports/html/chart.h"
#include "reports/html/parts.h"

static void add_day_chart(Text *out, const VerifyRecord *verified)
{
    Arena *arena = out->arena;
    Chart chart = {
        .title = "Rows per day", .marked = ARENA_ARRAY(arena, bool, verified->days.count), .mark_name = "day differs"};
    for (size_t i = 0; i < verified->days.count; i++) {
        LIST_PUSH(arena, &chart.labels, verified->days.items[i].day);
    }
    double *expected = chart_add_series(arena, &chart, "a rebuild", "microbatch", SHAPE_BARS);
    double *rows = chart_add_series(arena, &chart, "the table", "legacy", SHAPE_BARS);
    for (size_t i = 0; i < verified->days.count; i++) {
        const VerifiedDay *day = &verified->days.items[i];
        chart.marked[i] = verified_day_differs(day) && !day->pending;
        expected[i] = (double)day->tally.expected;
        rows[i] = (double)day->tally.rows;
    }
    chart_draw(out, &chart);
}

void html_verified_summary(Text *out, const VerifyRecord *verified)
{
    const RowTally *total = &verified->total;
    text_add(out, "<dl class=\"totals\">");
    html_total(out, "legacy", "In the table", total->rows);
    html_total(out, "microbatch", "In a rebuild", total->expected);
    html_total(out, total->missing ? "bad" : "neutral", "Missing", total->missing);
    html_total(out, total->extra ? "bad" : "neutral", "Extra", total->extra);
    html_total(out, total->changed ? "bad" : "neutral", "Of each, changed", total->changed);
    html_total(out, "neutral", "Pending", verified->pending_rows);
    text_add(out, "</dl>\n");
    markup_element(out, "p", "note", phrase_verified_extent(out->arena, verified));
    if (verified->days.count) {
        add_day_chart(out, verified);
    }
}

void html_verified_details(Text *out, const VerifyRecord *verified)
{
    size_t total = 0;
    EvidenceTable days = table_of_verified_days(out->arena, verified, SIZE_MAX, &total);
    if (total) {
        html_open_fold(out, "Days that differ", text_number(out->arena, (int64_t)total), false);
        html_table(out, &days);
        html_close_fold(out);
    }
    html_samples(out, &verified->details, (const char *const[]){"the table", "a rebuild"});
    html_sql(out, &verified->details);
}

void html_repair(Text *out, const RepairPlan *plan)
{
    if (!repair_is_shown(plan)) {
        return;
    }
    text_add(out, "<section class=\"panel repair\">");
    markup_element(out, "h2", NULL, phrase_repair(out->arena, plan));
    text_add(out, plan->steps.count ? "<ol>" : "");
    for (size_t i = 0; i < plan->steps.count; i++) {
        text_add(out, "<li>");
        markup_element(out, "p", NULL, phrase_repair_step(out->arena, &plan->steps.items[i]));
        html_code(out, plan->steps.items[i].command);
        text_add(out, "</li>");
    }
    text_add(out, plan->steps.count ? "</ol>" : "");
    if (plan->left.count) {
        text_add(out, "<div class=\"callout caution\"><h4>Not repaired</h4><ul>");
        for (size_t i = 0; i < plan->left.count; i++) {
            markup_element(out, "li", NULL, plan->left.items[i].why);
        }
        text_add(out, "</ul></div>");
    }
    text_add(out, "</section>\n");
}
