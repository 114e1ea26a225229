#include "reports/html/chart.h"
#include "reports/html/parts.h"
#include "reports/shown.h"

enum {
    LONGEST_GAP = 14, /* days; a longer one is closed up, so that one stray date does not squeeze the rest */
    VALUE_LENGTH = 400
};

typedef LIST(DayCount) Days;

void html_total(Text *out, const char *class_name, const char *title, int64_t rows)
{
    text_addf(out, "<div class=\"%s\"><dt>%s</dt><dd>%s</dd></div>", class_name, title, text_number(out->arena, rows));
}

static void add_totals(Text *out, const Comparison *comparison)
{
    text_add(out, "<dl class=\"totals\">");
    html_total(out, "legacy", "Old rows", comparison->legacy_rows);
    html_total(out, "microbatch", "New rows", comparison->microbatch_rows);
    if (comparison->has_full_refresh) {
        html_total(out, "neutral", "Full refresh rows", comparison->full_refresh_rows);
    }
    html_total(out, comparison->only_in_legacy ? "bad" : "neutral", "Only in old", comparison->only_in_legacy);
    html_total(out, comparison->only_in_microbatch ? "bad" : "neutral", "Only in new", comparison->only_in_microbatch);
    text_add(out, "</dl>\n");
}

static Days with_empty_days(Arena *arena, const Comparison *comparison)
{
    Days days = {0};
    Instant previous = NO_INSTANT;
    for (size_t i = 0; i < comparison->days.count; i++) {
        const DayCount *day = &comparison->days.items[i];
        Instant start = NO_INSTANT;
        Error no_date;
        if (!day->day || !instant_parse(day->day, &start, &no_date)) {
            start = NO_INSTANT;
        }
        if (previous != NO_INSTANT && start != NO_INSTANT && start - previous <= (LONGEST_GAP + 1) * DAY) {
            for (Instant empty = previous + DAY; empty < start; empty += DAY) {
                LIST_PUSH(arena, &days, (DayCount){.day = instant_date(arena, empty)});
            }
        }
        LIST_PUSH(arena, &days, *day);
        previous = start;
    }
    return days;
}

static void add_day_charts(Text *out, const Comparison *comparison)
{
    Arena *arena = out->arena;
    Days days = with_empty_days(arena, comparison);
    Chart counts = {
        .title = "Rows per day", .marked = ARENA_ARRAY(arena, bool, days.count), .mark_name = "day differs"};
    for (size_t i = 0; i < days.count; i++) {
        LIST_PUSH(arena, &counts.labels, phrase_day(&days.items[i]));
    }
    Chart surplus = {.title = "Rows that differ", .labels = counts.labels, .low = true};
    double *legacy = chart_add_series(arena, &counts, "old", "legacy", SHAPE_BARS);
    double *microbatch = chart_add_series(arena, &counts, "new", "microbatch", SHAPE_BARS);
    double *only_legacy = chart_add_series(arena, &surplus, "only in old", "legacy", SHAPE_BARS);
    double *only_microbatch = chart_add_series(arena, &surplus, "only in new", "microbatch", SHAPE_BARS_DOWN);
    for (size_t i = 0; i < days.count; i++) {
        const DayCount *day = &days.items[i];
        counts.marked[i] = day_differs(day);
        legacy[i] = (double)day->legacy;
        microbatch[i] = (double)day->microbatch;
        only_legacy[i] = (double)day->only_in_legacy;
        only_microbatch[i] = (double)day->only_in_microbatch;
    }
    chart_draw(out, &counts);
    if (comparison->only_in_legacy || comparison->only_in_microbatch) {
        chart_draw(out, &surplus);
    }
}

void html_comparison_summary(Text *out, const Comparison *comparison)
{
    add_totals(out, comparison);
    if (comparison->has_full_refresh) {
        markup_element(out, "p", "note", phrase_strays(out->arena, comparison));
    }
    add_day_charts(out, comparison);
}

static void add_sample_side(Text *out, const Comparison *comparison, const SampleRow *sample, Side side,
                            const char *name)
{
    Arena *arena = out->arena;
    const char **values = side == SIDE_LEGACY ? sample->legacy : sample->microbatch;
    const char **others = side == SIDE_LEGACY ? sample->microbatch : sample->legacy;
    if (!values) {
        return;
    }
    text_addf(out, "<tr><th><span class=\"key %s\">%s%s", side_name(side), others ? "" : "only in ", name);
    if (sample->copies > 1) {
        text_addf(out, " × %s", text_number(arena, sample->copies));
    }
    text_add(out, "</span></th>");
    for (size_t i = 0; i < comparison->sample_columns.count; i++) {
        bool changed = others && !text_equal(values[i], others[i]);
        const char *class_name = arena_printf(arena, "%s%s", changed ? "changed " : "", values[i] ? "value" : "null");
        markup_element(out, "td", class_name,
                       values[i] ? shown_cut(arena, shown_text(arena, values[i]), VALUE_LENGTH) : "NULL");
    }
    text_add(out, "</tr>\n");
}

void html_samples(Text *out, const Comparison *comparison, const char *const sides[2])
{
    if (!comparison->samples.count) {
        return;
    }
    html_open_fold(out, "Sample rows", text_number(out->arena, (int64_t)comparison->samples.count), true);
    text_add(out, "<div class=\"scroll\"><table class=\"samples\"><thead><tr><th>side</th>");
    for (size_t i = 0; i < comparison->sample_columns.count; i++) {
        markup_element(out, "th", NULL, comparison->sample_columns.items[i]);
    }
    text_add(out, "</tr></thead>");
    for (size_t i = 0; i < comparison->samples.count; i++) {
        text_add(out, "<tbody>");
        add_sample_side(out, comparison, &comparison->samples.items[i], SIDE_LEGACY, sides[0]);
        add_sample_side(out, comparison, &comparison->samples.items[i], SIDE_MICROBATCH, sides[1]);
        text_add(out, "</tbody>");
    }
    text_add(out, "</table></div>");
    html_close_fold(out);
}

static void add_columns(Text *out, const Comparison *comparison)
{
    Arena *arena = out->arena;
    EvidenceTable table = {.columns = strings_split(arena, "column,old type,new type", ',')};
    if (comparison->key.count) {
        strings_addf(arena, &table.columns, "changed rows, paired by %s", strings_join(arena, comparison->key, ", "));
    }
    bool any_changed = false;
    for (size_t i = 0; i < comparison->columns.count; i++) {
        const ColumnReport *column = &comparison->columns.items[i];
        LIST_PUSH(arena, &table.cells, datum_text(column->name));
        LIST_PUSH(arena, &table.cells, datum_text(column->legacy_type ? column->legacy_type : "(no such column)"));
        LIST_PUSH(arena, &table.cells,
                  datum_text(column->microbatch_type ? column->microbatch_type : "(no such column)"));
        if (comparison->key.count) {
            LIST_PUSH(arena, &table.cells, datum_integer(column->changed_rows));
        }
        any_changed = any_changed || column->changed_rows;
    }
    html_open_fold(out, "Columns", text_number(arena, (int64_t)comparison->columns.count),
                   comparison->schemas_differ || any_changed);
    html_table(out, &table);
    html_close_fold(out);
}

void html_comparison_details(Text *out, const Comparison *comparison)
{
    Arena *arena = out->arena;
    html_samples(out, comparison, (const char *const[]){side_word(SIDE_LEGACY), side_word(SIDE_MICROBATCH)});
    size_t total = 0;
    EvidenceTable days = table_of_differing_days(arena, comparison, SIZE_MAX, &total);
    if (total) {
        html_open_fold(out, "Days that differ", text_number(arena, (int64_t)total), false);
        html_table(out, &days);
        html_close_fold(out);
    }
    add_columns(out, comparison);
    html_sql(out, comparison);
}

void html_sql(Text *out, const Comparison *comparison)
{
    Arena *arena = out->arena;
    if (comparison->sql.count) {
        html_open_fold(out, "SQL that was run", text_number(arena, (int64_t)comparison->sql.count), false);
        for (size_t i = 0; i < comparison->sql.count; i++) {
            markup_element(out, "h4", NULL, comparison->sql.items[i].title);
            html_code(out, comparison->sql.items[i].sql);
        }
        html_close_fold(out);
    }
}
