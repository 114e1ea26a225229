#include "convert/effects.h"

#include "convert/draft.h"

static const char *find_fingerprint(const Effects *effects, const Node *node, bool *is_drafted)
{
    for (size_t i = 0; i < effects->drafted.count; i++) {
        if (text_equal(effects->drafted.items[i].id, node->id)) {
            *is_drafted = true;
            return effects->drafted.items[i].fingerprint;
        }
    }
    return NULL;
}

/* Empty where it does not render. */
static const char *fingerprint_of(Arena *arena, const Effects *effects, const Project *project, const Node *model)
{
    AuditRequest request = {
        .project = project, .model = model, .warehouse = effects->request->warehouse, .now = effects->request->now};
    Reading *reading = NULL;
    Error ignored;
    return reading_outline(arena, audit_read_request(arena, &request), true, &reading, &ignored)
               ? batch_fingerprint(reading, (GivenTimes){0})
               : "";
}

static bool check_batches(Arena *arena, const Effects *effects, const Node *before, const Node *after, Error *err)
{
    bool is_drafted = false;
    const char *expected = find_fingerprint(effects, before, &is_drafted);
    if (is_drafted != (node_is_microbatch(after) && !node_is_microbatch(before)) ||
        (after->problem && !before->problem) ||
        !text_equal(config_text(after, "event_time"), given_event_time(effects->given, before))) {
        error_set(err, ERROR_INPUT, "the edits do not give %s the config that it should have",
                  node_label(arena, before));
        return error_hint(err,
                          "A macro or a YAML anchor may set it. Make that change by hand; `audit` shows the proposal.");
    }
    if (!node_is_microbatch(after) ||
        text_equal(fingerprint_of(arena, effects, effects->after, after),
                   is_drafted ? expected : fingerprint_of(arena, effects, effects->before, before))) {
        return true;
    }
    if (is_drafted) {
        error_set(err, ERROR_INPUT, "its SQL depends on the config that the conversion changes");
        return error_hint(err, "Rewrite it by hand, and check it with `batchproof replay OLD NEW`.");
    }
    error_set(err, ERROR_INPUT,
              "the edits would change the batches of the microbatch model %s, which shares a macro or an input",
              before->name);
    return error_hint(
        err, "Give one of the two its own copy of the macro, or add .render() to that input; then convert again.");
}

bool effects_check(const Effects *effects, Error *err)
{
    bool ok = effects->before->nodes.count == effects->after->nodes.count ||
              error_set(err, ERROR_INPUT, "the edits add or remove a model");
    for (size_t i = 0; ok && i < effects->before->nodes.count; i++) {
        const Node *before = effects->before->nodes.items[i];
        const Node *after = effects->after->nodes.items[i];
        after =
            !before->enabled || text_equal(after->id, before->id) ? after : project_node(effects->after, before->id);
        Arena scratch = {0};
        ok = !before->enabled || (after ? check_batches(&scratch, effects, before, after, err)
                                        : error_set(err, ERROR_INPUT, "the edits remove %s", before->name));
        arena_release(&scratch);
    }
    return ok;
}
