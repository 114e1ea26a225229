#include "checks/diagnose/causes/list.h"

typedef LIST(const InputUse *) InputUses;

static InputUses filtered_joins(Arena *arena, const Version *version, const Rendered *rendered)
{
    InputUses uses = {0};
    Strings seen = {0};
    for (size_t i = 0; i < rendered->inputs.count; i++) {
        const InputUse *use = &rendered->inputs.items[i];
        const Input *input = version_input(version, graph_find_node(version->vertex, use->node));
        if (input && !input->driving && !use->opted_out && config_text(use->node, "event_time") &&
            !strings_contain(seen, use->node->id)) {
            LIST_PUSH(arena, &seen, use->node->id);
            LIST_PUSH(arena, &uses, use);
        }
    }
    return uses;
}

/* With all of `uses` read whole, but for the one of index `except`. */
static Variant unfiltering(Lab *lab, Variant variant, InputUses uses, size_t except)
{
    for (size_t i = 0; i < uses.count; i++) {
        if (i != except) {
            const Vertex *input = graph_find_node(variant.version->vertex, uses.items[i]->node);
            variant = variant_with(lab, variant, (Edit){EDIT_UNFILTERED, .input = input});
        }
    }
    return variant;
}

static const char *count_in_batches(Diagnosis *diagnosis, const Suspect *suspect, Variant variant)
{
    Suspect trial = *suspect;
    trial.variant = variant;
    return suspect_batches(diagnosis, &trial).count;
}

/* Those whose filter makes a difference when the others have none. */
static InputUses at_fault(Diagnosis *diagnosis, const Suspect *suspect, InputUses uses)
{
    Lab *lab = diagnosis->lab;
    InputUses faulty = {0};
    const char *whole = count_in_batches(diagnosis, suspect, unfiltering(lab, suspect->variant, uses, uses.count));
    for (size_t i = 0; i < uses.count; i++) {
        const char *cut = count_in_batches(diagnosis, suspect, unfiltering(lab, suspect->variant, uses, i));
        if (ledger_count(&diagnosis->ledger, suspect_excess(diagnosis, suspect, cut, whole))) {
            LIST_PUSH(lab->arena, &faulty, uses.items[i]);
        }
    }
    return faulty;
}

void cause_filtered_join(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Rendered rendered = suspect_rendered(diagnosis, suspect, &suspect->variant);
    InputUses uses = filtered_joins(lab->arena, suspect->variant.version, &rendered);
    if (!uses.count || !ledger_count(&diagnosis->ledger, suspect_batching_blame(diagnosis, suspect))) {
        return;
    }
    uses = at_fault(diagnosis, suspect, uses);
    if (!uses.count) {
        return;
    }
    Variant whole = unfiltering(lab, suspect->variant, uses, uses.count);
    Finding *finding =
        finding_claim(diagnosis, suspect, "filtered_join", suspect_mended_by(diagnosis, suspect, &whole));
    const Suspect faulty = *suspect;
    suspect_adopt(diagnosis, suspect, &whole);
    if (!finding) {
        return;
    }
    Strings labels = {0};
    Strings calls = {0};
    for (size_t i = 0; i < uses.count; i++) {
        const Node *node = uses.items[i]->node;
        LIST_PUSH(lab->arena, &labels, node_label(lab->arena, node));
        LIST_PUSH(lab->arena, &calls,
                  node->source_name ? lab_text(lab, "{{ source('%s', '%s').render() }}", node->source_name, node->name)
                                    : lab_text(lab, "{{ ref('%s').render() }}", node->name));
    }
    finding->file = uses.items[0]->file;
    finding->line = uses.items[0]->line;
    finding_because(diagnosis, finding,
                    "the joined %s %s an event_time, so each batch of %s saw only the part that falls in its window.",
                    strings_join(lab->arena, labels, " and "), labels.count > 1 ? "declare" : "declares",
                    suspect->name);
    finding_fact(diagnosis, finding, "inputs", datum_texts(labels));
    finding_changed_columns(diagnosis, finding);
    finding_fix(diagnosis, finding, "Read it whole: %s.", strings_join(lab->arena, calls, " and "));
    finding_proven(diagnosis, finding, &faulty, &whole);
}
