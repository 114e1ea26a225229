#include "reports/html/layout.h"

#include <stdlib.h>

enum {
    NODE_ROOM = NODE_HEIGHT + 12,
    LANE_ROOM = 14,
};

static size_t root_of(size_t *roots, size_t node)
{
    while (roots[node] != node) {
        node = roots[node] = roots[roots[node]];
    }
    return node;
}

/* By a node's place, the first node of its connected part. */
static size_t *find_roots(Arena *arena, const Report *report)
{
    size_t *roots = ARENA_ARRAY(arena, size_t, report->lineage.count);
    for (size_t i = 0; i < report->lineage.count; i++) {
        roots[i] = i;
        for (size_t k = 0; k < report->lineage.items[i].parents.count; k++) {
            size_t own = root_of(roots, i);
            size_t parents = root_of(roots, report->lineage.items[i].parents.items[k]);
            roots[own > parents ? own : parents] = own > parents ? parents : own;
        }
    }
    return roots;
}

/* The parent itself, or its lane in that column. All its long edges share the lanes. */
static Slot *reach_column(Arena *arena, GraphPart *part, Slot *slot, int column)
{
    for (; slot->column < column; slot = slot->onward) {
        if (!slot->onward) {
            slot->onward = ARENA_NEW(arena, Slot);
            *slot->onward = (Slot){.node = slot->node, .is_lane = true, .column = slot->column + 1};
            LIST_PUSH(arena, &slot->onward->before, slot);
            LIST_PUSH(arena, &part->slots, slot->onward);
        }
    }
    return slot;
}

static int compare_columns(const void *one, const void *other)
{
    const Slot *a = *(Slot *const *)one;
    const Slot *b = *(Slot *const *)other;
    if (a->column != b->column) {
        return a->column - b->column;
    }
    return a->middle != b->middle ? a->middle - b->middle : (a->node > b->node) - (a->node < b->node);
}

/* Each goes level with what leads to it, or as near below that as there is room. */
static int place_column(Slot **slots, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t sum = 0;
        for (size_t k = 0; k < slots[i]->before.count; k++) {
            sum += slots[i]->before.items[k]->middle;
        }
        slots[i]->middle = slots[i]->before.count ? (int)(sum / (int64_t)slots[i]->before.count) : 0;
    }
    qsort(slots, count, sizeof(Slot *), compare_columns);
    int bottom = 0;
    for (size_t i = 0; i < count; i++) {
        int half = (slots[i]->is_lane ? LANE_ROOM : NODE_ROOM) / 2;
        slots[i]->middle = slots[i]->middle > bottom + half ? slots[i]->middle : bottom + half;
        bottom = slots[i]->middle + half;
    }
    return bottom;
}

static void place_part(GraphPart *part)
{
    Slot **slots = part->slots.items;
    qsort(slots, part->slots.count, sizeof(Slot *), compare_columns);
    for (size_t start = 0, end = 0; start < part->slots.count; start = end) {
        while (end < part->slots.count && slots[end]->column == slots[start]->column) {
            end++;
        }
        int bottom = place_column(slots + start, end - start);
        part->height = bottom > part->height ? bottom : part->height;
        part->width = slots[start]->column * COLUMN_WIDTH + NODE_WIDTH;
    }
}

GraphParts layout_graph(Arena *arena, const Report *report)
{
    size_t count = report->lineage.count;
    size_t *roots = find_roots(arena, report);
    Slot *slots = ARENA_ARRAY(arena, Slot, count);
    GraphPart *by_root = ARENA_ARRAY(arena, GraphPart, count);
    for (size_t i = 0; i < count; i++) {
        const LineageNode *node = &report->lineage.items[i];
        GraphPart *part = &by_root[root_of(roots, i)];
        slots[i].node = i;
        for (size_t k = 0; k < node->parents.count; k++) {
            int after = slots[node->parents.items[k]].column + 1;
            slots[i].column = after > slots[i].column ? after : slots[i].column;
        }
        for (size_t k = 0; k < node->parents.count; k++) {
            Slot *before = reach_column(arena, part, &slots[node->parents.items[k]], slots[i].column - 1);
            LIST_PUSH(arena, &slots[i].before, before);
        }
        LIST_PUSH(arena, &part->slots, &slots[i]);
    }
    GraphParts parts = {0};
    for (size_t i = 0; i < count; i++) {
        if (by_root[i].slots.count) {
            place_part(&by_root[i]);
            LIST_PUSH(arena, &parts, by_root[i]);
        }
    }
    return parts;
}
