#include "reports/html/chart.h"

#include "reports/markup.h"
#include "reports/phrases.h"
#include "reports/shown.h"

#include <math.h>

/* In the drawing a slot is 1 wide, and the plot 100 high. */
enum {
    MOST_BARS = 100,   /* slots; beyond, bars would be thinner than a phone's pixels */
    MOST_FIGURES = 26, /* bars that have room for their value */
    MOST_LABELS = 24,
    LABEL_ROOM = 76, /* characters across the plot; a phone shows every other label */
    LABEL_LENGTH = 18
};
static const double BAR_SHARE = 0.76;
static const double WIDEST_BARS = 0.1;  /* of the plot, for one slot */
static const double LARGEST = 1e300;    /* leaves room to round an axis up */
static const double LEAST_HEIGHT = 1.5; /* so that one row among millions still shows */

typedef struct {
    double bottom;
    double top;
    double step;
} Scale;

double *chart_add_series(Arena *arena, Chart *chart, const char *name, const char *class_name, Shape shape)
{
    Series series = {name, class_name, shape, ARENA_ARRAY(arena, double, chart->labels.count),
                     ARENA_ARRAY(arena, double, chart->labels.count)};
    LIST_PUSH(arena, &chart->series, series);
    return series.values;
}

static double plotted(const Series *series, size_t slot)
{
    double value = isnormal(series->values[slot]) ? fmax(fmin(series->values[slot], LARGEST), -LARGEST) : 0;
    return series->shape == SHAPE_BARS_DOWN ? -value : value;
}

static Scale scale_of(const Chart *chart)
{
    double least = 0;
    double most = 0;
    bool whole = true;
    for (size_t i = 0; i < chart->series.count; i++) {
        for (size_t slot = 0; slot < chart->labels.count; slot++) {
            double value = plotted(&chart->series.items[i], slot);
            least = fmin(least, value);
            most = fmax(most, value);
            whole = whole && value == round(value);
        }
    }
    most = most == least ? 1 : most;
    double rough = (most / 2 - least / 2) / (chart->low ? 1 : 2);
    rough = whole ? fmax(rough, 1) : rough;
    double power = pow(10, floor(log10(rough)));
    double step = power;
    static const double MULTIPLES[] = {2, 5, 10};
    for (size_t i = 0; i < COUNT_OF(MULTIPLES) && step * 1.25 < rough; i++) {
        step = power * MULTIPLES[i];
    }
    return (Scale){floor(least / step) * step, ceil(most / step) * step, step};
}

static double depth(Scale scale, double value)
{
    return fmin(fmax(100 * (scale.top - value) / (scale.top - scale.bottom), 0), 100);
}

static double across(const Chart *chart, double slots)
{
    return 100 * slots / (double)chart->labels.count;
}

static const char *brief_number(Arena *arena, double value)
{
    static const struct {
        double size;
        const char *suffix;
    } UNITS[] = {{1e12, "T"}, {1e9, "B"}, {1e6, "M"}, {1e3, "k"}};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (fabs(value) >= UNITS[i].size * 0.9995) {
            return arena_printf(arena, "%.3g%s", value / UNITS[i].size, UNITS[i].suffix);
        }
    }
    return arena_printf(arena, "%.3g", value);
}

static size_t count_shape(const Chart *chart, size_t before, Shape shape)
{
    size_t count = 0;
    for (size_t i = 0; i < before; i++) {
        count += chart->series.items[i].shape == shape;
    }
    return count;
}

static double bar_width(const Chart *chart, size_t index)
{
    bool in_band = count_shape(chart, chart->series.count, SHAPE_BAND) > 0;
    double share = fmin(in_band ? BAR_SHARE / 2 : BAR_SHARE, WIDEST_BARS * (double)chart->labels.count);
    return share / (double)count_shape(chart, chart->series.count, chart->series.items[index].shape);
}

/* From the middle of the slot. */
static double bar_offset(const Chart *chart, size_t index)
{
    Shape shape = chart->series.items[index].shape;
    double place =
        (double)count_shape(chart, index, shape) - (double)count_shape(chart, chart->series.count, shape) / 2;
    return place * bar_width(chart, index);
}

static void draw_bars(Text *out, const Chart *chart, size_t index, Scale scale)
{
    const Series *series = &chart->series.items[index];
    double base = depth(scale, 0);
    double width = bar_width(chart, index);
    text_addf(out, "<path class=\"bars %s%s\" d=\"", series->class_name,
              chart->labels.count > MOST_BARS ? " thin" : "");
    for (size_t slot = 0; slot < chart->labels.count; slot++) {
        double value = plotted(series, slot);
        if (value != 0) {
            double height = fmax(fabs(depth(scale, value) - base), LEAST_HEIGHT);
            text_addf(out, "M%.3f %.2fv%.2fh%.3fV%.2fz", (double)slot + 0.5 + bar_offset(chart, index), base,
                      value > 0 ? -height : height, width * 0.94, base);
        }
    }
    text_add(out, "\"/>");
}

static void draw_steps(Text *out, const Chart *chart, const Series *series, Scale scale)
{
    bool band = series->shape == SHAPE_BAND;
    text_addf(out, "<path class=\"%s %s\" d=\"M0 %.2f", band ? "band" : "line", series->class_name,
              depth(scale, plotted(series, 0)));
    for (size_t slot = 0; slot < chart->labels.count; slot++) {
        text_addf(out, "V%.2fh1", depth(scale, plotted(series, slot)));
    }
    for (size_t slot = chart->labels.count; band && slot--;) {
        text_addf(out, "V%.2fh-1", depth(scale, series->floors[slot]));
    }
    text_add(out, "\"/>");
}

static void draw_marks(Text *out, const Chart *chart)
{
    Text columns = {.arena = out->arena};
    Text ticks = {.arena = out->arena};
    for (size_t slot = 0; chart->marked && slot < chart->labels.count; slot++) {
        if (chart->marked[slot]) {
            text_addf(&columns, "M%zu 0h1v100h-1z", slot);
            text_addf(&ticks, "M%zu.1 102.5h.8", slot);
        }
    }
    if (columns.length) {
        text_addf(out, "<path class=\"marked%s\" d=\"%s\"/><path class=\"tick\" d=\"%s\"/>",
                  chart->labels.count > MOST_BARS ? " thin" : "", text_string(&columns), text_string(&ticks));
    }
}

static void draw_picture(Text *out, const Chart *chart, Scale scale)
{
    text_addf(out, "<svg viewBox=\"0 0 %zu 100\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"%s\">",
              chart->labels.count, markup_escape(out->arena, chart->title));
    draw_marks(out, chart);
    for (size_t i = 0; i < chart->series.count; i++) {
        const Series *series = &chart->series.items[i];
        bool bars = series->shape == SHAPE_BARS || series->shape == SHAPE_BARS_DOWN;
        if (bars && (chart->labels.count <= MOST_BARS || chart->low)) {
            draw_bars(out, chart, i, scale);
        } else {
            draw_steps(out, chart, series, scale);
        }
    }
    text_add(out, "</svg>");
}

static void draw_grid(Text *out, const Chart *chart, Scale scale)
{
    bool mirrored = count_shape(chart, chart->series.count, SHAPE_BARS_DOWN) > 0;
    long lines = lround(scale.top / scale.step - scale.bottom / scale.step);
    for (long line = 0; line <= lines; line++) {
        double value = scale.bottom + (double)line * scale.step;
        text_addf(out, "<div class=\"grid\" style=\"top:%.2f%%\"><span>%s</span></div>", depth(scale, value),
                  brief_number(out->arena, mirrored ? fabs(value) : value));
    }
}

static void draw_figures(Text *out, const Chart *chart, Scale scale)
{
    if (chart->marked || chart->low || chart->labels.count * chart->series.count > MOST_FIGURES) {
        return;
    }
    for (size_t i = 0; i < chart->series.count; i++) {
        double middle = 0.5 + bar_offset(chart, i) + bar_width(chart, i) / 2;
        for (size_t slot = 0; slot < chart->labels.count; slot++) {
            double value = plotted(&chart->series.items[i], slot);
            if (value > 0) {
                text_addf(out, "<span class=\"figure\" style=\"left:%.2f%%;top:%.2f%%\">%s</span>",
                          across(chart, (double)slot + middle), depth(scale, value),
                          value < 10000 ? phrase_real(out->arena, value) : brief_number(out->arena, value));
            }
        }
    }
}

static void draw_rules(Text *out, const Chart *chart)
{
    for (size_t i = 0; i < chart->rules.count; i++) {
        const Rule *rule = &chart->rules.items[i];
        text_addf(out, "<div class=\"rule %s%s\" style=\"width:%.2f%%;--row:%zu\">", rule->class_name,
                  rule->goes_on ? " onward" : "", across(chart, (double)rule->slots_before), i + 1);
        markup_element(out, "span", NULL, rule->label);
        text_add(out, "</div>");
    }
}

static void draw_labels(Text *out, const Chart *chart)
{
    size_t longest = 1;
    const char **labels = ARENA_ARRAY(out->arena, const char *, chart->labels.count);
    for (size_t slot = 0; slot < chart->labels.count; slot++) {
        labels[slot] = shown_cut(out->arena, shown_line(out->arena, chart->labels.items[slot]), LABEL_LENGTH);
        longest = shown_length(labels[slot]) > longest ? shown_length(labels[slot]) : longest;
    }
    size_t room = LABEL_ROOM / (longest + 2) < MOST_LABELS ? LABEL_ROOM / (longest + 2) : MOST_LABELS;
    size_t stride = (chart->labels.count + room - 1) / room;
    bool crowded = chart->labels.count * 2 > room;
    text_addf(out, "<div class=\"labels%s\">", crowded ? " crowded" : "");
    for (size_t slot = (stride - 1) / 2; slot + stride / 3 < chart->labels.count; slot += stride) {
        text_addf(out, "<span style=\"left:%.2f%%\">%s</span>", across(chart, (double)slot + 0.5),
                  markup_escape(out->arena, labels[slot]));
    }
    text_add(out, "</div>");
}

static void draw_caption(Text *out, const Chart *chart)
{
    text_add(out, "<figcaption>");
    markup_element(out, "b", NULL, chart->title);
    for (size_t i = 0; chart->series.count > 1 && i < chart->series.count; i++) {
        const Series *series = &chart->series.items[i];
        markup_element(out, "span", arena_printf(out->arena, "key %s", series->class_name), series->name);
    }
    bool any_marked = false;
    for (size_t slot = 0; chart->marked && slot < chart->labels.count; slot++) {
        any_marked = any_marked || chart->marked[slot];
    }
    if (any_marked) {
        markup_element(out, "span", "key marked", chart->mark_name);
    }
    text_add(out, "</figcaption>");
}

/* What the script shows under the pointer: a line of names, then one for each slot, parted by tabs. */
static const char *readings(Arena *arena, const Chart *chart)
{
    Text lines = {.arena = arena};
    text_add(&lines, shown_line(arena, chart->axis ? chart->axis : ""));
    for (size_t i = 0; i < chart->series.count; i++) {
        text_addf(&lines, "\t%s", shown_line(arena, chart->series.items[i].name));
    }
    for (size_t slot = 0; slot < chart->labels.count; slot++) {
        text_addf(&lines, "\n%s", shown_line(arena, chart->labels.items[slot]));
        for (size_t i = 0; i < chart->series.count; i++) {
            const Series *series = &chart->series.items[i];
            text_add(&lines, "\t");
            if (series->shape == SHAPE_BAND) {
                text_addf(&lines, "%s to ", phrase_real(arena, series->floors[slot]));
            }
            text_add(&lines, phrase_real(arena, series->values[slot]));
        }
    }
    return text_string(&lines);
}

void chart_draw(Text *out, const Chart *chart)
{
    if (!chart->labels.count || !chart->series.count) {
        return;
    }
    Scale scale = scale_of(chart);
    text_addf(out, "<figure class=\"chart%s\" style=\"--rules:%zu\">", chart->low ? " low" : "", chart->rules.count);
    draw_caption(out, chart);
    text_addf(out, "<div class=\"plot\" data-readings=\"%s\">", markup_escape(out->arena, readings(out->arena, chart)));
    draw_grid(out, chart, scale);
    draw_picture(out, chart, scale);
    draw_figures(out, chart, scale);
    draw_rules(out, chart);
    text_add(out, "</div>");
    draw_labels(out, chart);
    if (chart->axis) {
        markup_element(out, "div", "axis", chart->axis);
    }
    text_add(out, "</figure>\n");
}
