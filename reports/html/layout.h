/* Where each node and edge of a lineage is drawn: parents to the left, and each connected part by itself. */
#ifndef REPORTS_HTML_LAYOUT_H
#define REPORTS_HTML_LAYOUT_H

#include "verdict/record.h"

/* In CSS pixels. The style sheet gives a node the same size. */
enum {
    NODE_WIDTH = 196,
    NODE_HEIGHT = 52,
    COLUMN_WIDTH = NODE_WIDTH + 44,
};

/* A node, or the lane on which its edges cross a later column. */
typedef struct Slot {
    size_t node; /* in the report's lineage */
    bool is_lane;
    int column;
    int middle;                 /* from the top */
    LIST(struct Slot *) before; /* in the column to its left */
    struct Slot *onward;        /* its lane in the next column, or NULL */
} Slot;

typedef struct {
    LIST(Slot *) slots; /* by column, and then from the top */
    int width;
    int height;
} GraphPart;
typedef LIST(GraphPart) GraphParts;

GraphParts layout_graph(Arena *arena, const Report *report);

#endif
