/* The models as a graph: coloured by verdict, with those at fault marked, and the paths by which they reach others. */
#include "reports/html/layout.h"
#include "reports/html/parts.h"

enum {
    OPEN_NODES = 24 /* with more, the parts in which all passed are folded */
};

typedef struct {
    Text *out;
    const Report *report;
    const Digest *digest;
    Models models;
} Drawing;

/* From 1, in the order of the faults; 0 for a model that is not at fault. */
static size_t fault_rank(const Drawing *drawing, const ModelReport *model)
{
    for (size_t i = 0; i < drawing->digest->blame.faults.count; i++) {
        if (drawing->digest->blame.faults.items[i].model == model) {
            return i + 1;
        }
    }
    return 0;
}

static const char *remark_on(const Drawing *drawing, const ModelReport *model)
{
    Arena *arena = drawing->out->arena;
    Strings codes = codes_worth_noting(arena, model);
    const char *label = standing_of(arena, model).label;
    if (blame_origins(arena, &drawing->digest->blame, model).count) {
        return arena_printf(arena, "%s · inherited", label);
    }
    if (codes.count && tone_of_model(model, drawing->report->fail_on) != TONE_GOOD) {
        return arena_printf(arena, "%s · %s", label, codes.items[0]);
    }
    return model->scope.count ? arena_printf(arena, "%s · narrowed", label) : label;
}

static void add_node(const Drawing *drawing, const Slot *slot)
{
    Text *out = drawing->out;
    Arena *arena = out->arena;
    const BlamedNode *node = &drawing->digest->blame.nodes[slot->node];
    const char *name = markup_escape(arena, drawing->report->lineage.items[slot->node].name);
    const char *place = arena_printf(arena, "style=\"left:%dpx;top:%dpx\" title=\"%s\"", slot->column * COLUMN_WIDTH,
                                     slot->middle - NODE_HEIGHT / 2, name);
    if (!node->model) {
        bool is_source_of_fault = node->passes_fault_on && !slot->before.count;
        text_addf(out, "<div class=\"node between %s\" %s><b>%s</b><span>%s</span></div>\n",
                  is_source_of_fault ? "bad" : "neutral", place, name, is_source_of_fault ? "changed" : "on the way");
        return;
    }
    size_t rank = fault_rank(drawing, node->model);
    text_addf(out, "<a class=\"node %s%s\" href=\"%s\" %s>%s<b>%s</b>",
              html_tone(tone_of_model(node->model, drawing->report->fail_on)),
              rank == 1 ? " at-fault first-fault"
              : rank    ? " at-fault"
                        : "",
              html_model_link(arena, drawing->models, node->model), place, rank == 1 ? "<i>start here</i>" : "", name);
    markup_element(out, "span", NULL, remark_on(drawing, node->model));
    text_add(out, "</a>\n");
}

static void add_step(Text *path, const Slot *from, const Slot *to)
{
    int start = from->column * COLUMN_WIDTH + NODE_WIDTH;
    int end = to->column * COLUMN_WIDTH;
    int bend = (start + end) / 2;
    text_addf(path, "M%d %dC%d %d %d %d %d %d", start, from->middle, bend, from->middle, bend, to->middle, end,
              to->middle);
    text_addf(path, to->is_lane ? "h%d" : "m-%d -4l5 4l-5 4", to->is_lane ? NODE_WIDTH : 5);
}

static void add_edges(const Drawing *drawing, const GraphPart *part)
{
    const BlamedNode *nodes = drawing->digest->blame.nodes;
    Text plain = {.arena = drawing->out->arena};
    Text carrying = {.arena = drawing->out->arena};
    for (size_t i = 0; i < part->slots.count; i++) {
        const Slot *slot = part->slots.items[i];
        for (size_t k = 0; k < slot->before.count; k++) {
            const Slot *from = slot->before.items[k];
            if (slot->is_lane || !nodes[from->node].passes_fault_on || !nodes[slot->node].takes_fault_in) {
                add_step(&plain, from, slot);
                continue;
            }
            add_step(&carrying, from, slot);
            for (; from->is_lane; from = from->before.items[0]) {
                add_step(&carrying, from->before.items[0], from);
            }
        }
    }
    text_addf(drawing->out,
              "<svg width=\"%d\" height=\"%d\" aria-hidden=\"true\"><path d=\"%s\"/><path class=\"carrying\" "
              "d=\"%s\"/></svg>\n",
              part->width, part->height, text_string(&plain), text_string(&carrying));
}

static void add_parts(const Drawing *drawing, GraphParts parts)
{
    text_add(drawing->out, "<div class=\"parts\">");
    for (size_t i = 0; i < parts.count; i++) {
        const GraphPart *part = &parts.items[i];
        text_addf(drawing->out, "<div class=\"part\" style=\"width:%dpx;height:%dpx\">", part->width, part->height);
        add_edges(drawing, part);
        for (size_t k = 0; k < part->slots.count; k++) {
            if (!part->slots.items[k]->is_lane) {
                add_node(drawing, part->slots.items[k]);
            }
        }
        text_add(drawing->out, "</div>\n");
    }
    text_add(drawing->out, "</div>\n");
}

/* *passed counts its models where they all did. */
static bool has_all_passed(const Drawing *drawing, const GraphPart *part, int64_t *passed)
{
    int64_t models = 0;
    for (size_t i = 0; i < part->slots.count; i++) {
        const Slot *slot = part->slots.items[i];
        const ModelReport *model = slot->is_lane ? NULL : drawing->digest->blame.nodes[slot->node].model;
        if (model && tone_of_model(model, drawing->report->fail_on) != TONE_GOOD) {
            return false;
        }
        models += model != NULL;
    }
    *passed += models;
    return true;
}

void html_graph(Text *out, const Report *report, const Digest *digest, Models models)
{
    Arena *arena = out->arena;
    Drawing drawing = {out, report, digest, models};
    GraphParts parts = layout_graph(arena, report);
    GraphParts shown = {0};
    GraphParts sound = {0};
    int64_t passed = 0;
    for (size_t i = 0; i < parts.count; i++) {
        GraphParts *list = has_all_passed(&drawing, &parts.items[i], &passed) ? &sound : &shown;
        LIST_PUSH(arena, list, parts.items[i]);
    }
    bool folds = shown.count && sound.count && report->lineage.count > OPEN_NODES;
    for (size_t i = 0; !folds && i < sound.count; i++) {
        LIST_PUSH(arena, &shown, sound.items[i]);
    }
    if (!shown.count) {
        return;
    }
    const char *blame = phrase_blame(arena, digest);
    text_add(out, "<nav class=\"panel graph\" aria-label=\"The models, each to the right of its parents\">");
    if (blame) {
        markup_element(out, "h2", NULL, blame);
    }
    add_parts(&drawing, shown);
    if (folds) {
        html_open_fold(out, "Passed, and not linked to these", text_count(arena, passed, "model"), false);
        add_parts(&drawing, sound);
        html_close_fold(out);
    }
    text_add(out, "</nav>\n");
}
