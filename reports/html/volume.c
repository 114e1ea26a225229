#include "reports/html/chart.h"
#include "reports/html/parts.h"

enum {
    MOST_CHARTS = 12
};

static void add_group_chart(Text *out, const VolumeRecord *volume, const char *group)
{
    Arena *arena = out->arena;
    LIST(const VolumePeriod *) periods = {0};
    Chart chart = {.mark_name = "outside the range"};
    chart.title = arena_printf(arena, "%s per %s", text_equal(volume->measure, "rows") ? "Rows" : volume->measure,
                               volume->period);
    if (volume->grouped) {
        chart.title = arena_printf(arena, "%s: %s", chart.title, group ? group : "NULL");
    }
    for (size_t i = 0; i < volume->periods.count; i++) {
        const VolumePeriod *period = &volume->periods.items[i];
        if (text_equal(period->group, group)) {
            LIST_PUSH(arena, &periods, period);
            LIST_PUSH(arena, &chart.labels, phrase_period(arena, volume, period));
        }
    }
    chart.marked = ARENA_ARRAY(arena, bool, periods.count);
    double *high = chart_add_series(arena, &chart, "expected range", "range", SHAPE_BAND);
    double *low = chart.series.items[0].floors;
    double *actual = chart_add_series(arena, &chart, "actual", "first", SHAPE_BARS);
    double *expected = chart_add_series(arena, &chart, "expected", "expected", SHAPE_LINE);
    for (size_t i = 0; i < periods.count; i++) {
        const VolumePeriod *period = periods.items[i];
        chart.marked[i] = period->anomaly;
        high[i] = period->high;
        low[i] = period->low;
        actual[i] = period->rows;
        expected[i] = period->expected;
    }
    chart_draw(out, &chart);
}

/* Those with an anomaly first, and one more than there are charts. A group may be NULL. */
static Strings groups_to_draw(Arena *arena, const VolumeRecord *volume)
{
    Strings groups = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < volume->periods.count && groups.count <= MOST_CHARTS; i++) {
            const VolumePeriod *period = &volume->periods.items[i];
            if ((pass || period->anomaly) && !strings_contain(groups, period->group)) {
                LIST_PUSH(arena, &groups, period->group);
            }
        }
    }
    return groups;
}

void html_volume(Text *out, const VolumeRecord *volume)
{
    Arena *arena = out->arena;
    Strings groups = groups_to_draw(arena, volume);
    for (size_t i = 0; i < groups.count && i < MOST_CHARTS; i++) {
        add_group_chart(out, volume, groups.items[i]);
    }
    if (groups.count > MOST_CHARTS) {
        markup_element(out, "p", "note",
                       arena_printf(arena, "Only %d groups are drawn. The JSON report has them all.", MOST_CHARTS));
    }
    size_t total = 0;
    EvidenceTable anomalies = table_of_anomalies(arena, volume, SIZE_MAX, &total);
    if (total) {
        html_open_fold(out, "Outside the expected range", text_number(arena, (int64_t)total), true);
        html_table(out, &anomalies);
        html_close_fold(out);
    }
}
