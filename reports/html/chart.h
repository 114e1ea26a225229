/* Charts as inline SVG that stretches to any width, under labels in HTML that keep their size. */
#ifndef REPORTS_HTML_CHART_H
#define REPORTS_HTML_CHART_H

#include "base/text.h"

typedef enum {
    SHAPE_BARS, /* side by side with the other bars, or stepped lines where there are too many */
    SHAPE_BARS_DOWN,
    SHAPE_LINE,
    SHAPE_BAND /* from `floors` to `values` */
} Shape;

typedef struct {
    const char *name;
    const char *class_name; /* gives its colour */
    Shape shape;
    double *values; /* one for each label */
    double *floors;
} Series;

/* A window that covers the slots from the first onwards. */
typedef struct {
    const char *label;
    const char *class_name;
    size_t slots_before;
    bool goes_on; /* past the last slot */
} Rule;

typedef struct {
    const char *title;
    const char *axis; /* what the labels are; or NULL */
    Strings labels;
    LIST(Series) series;
    bool *marked; /* one for each label; or NULL */
    const char *mark_name;
    LIST(Rule) rules;
    bool low; /* half as high */
} Chart;

/* Adds a series of zeroes, once the labels are all there, and returns its values. */
double *chart_add_series(Arena *arena, Chart *chart, const char *name, const char *class_name, Shape shape);
void chart_draw(Text *out, const Chart *chart);

#endif
