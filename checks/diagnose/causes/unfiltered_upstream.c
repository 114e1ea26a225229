#include "checks/diagnose/causes/list.h"

/* An event_time belongs to the input, so dbt cuts it for every microbatch model that reads it. */
static void add_other_readers(Arena *arena, const Vertex *model, const Node *input, Strings *names)
{
    Nodes nodes = model->home->project->nodes;
    for (size_t i = 0; i < nodes.count; i++) {
        const Node *other = nodes.items[i];
        bool concerned = other->enabled && other != model->node && !strings_contain(*names, other->name) &&
                         text_equal(config_text(other, "incremental_strategy"), "microbatch");
        for (size_t k = 0; concerned && k < other->parents.count; k++) {
            if (other->parents.items[k] == input) {
                LIST_PUSH(arena, names, other->name);
            }
        }
    }
}

void cause_unfiltered_upstream(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const char *event_time = suspect->variant.config.event_time;
    Rendered rendered = suspect_rendered(diagnosis, suspect, &suspect->variant);
    const Version *version = suspect->variant.version;
    const InputUse *first = NULL;
    Strings labels = {0};
    Strings settings = {0};
    Strings others = {0};
    Variant filtered = suspect->variant;
    bool can_declare = true; /* each has a column that the model's event time comes from, and did not opt out */
    const char *column = NULL;
    for (size_t i = 0; i < rendered.inputs.count; i++) {
        const InputUse *use = &rendered.inputs.items[i];
        const Input *input = version_input(version, graph_find_node(version->vertex, use->node));
        if (input && input->driving && !input->vertex->source.assumed_filtered &&
            (use->opted_out || !config_text(use->node, "event_time")) &&
            !strings_contain(labels, input->vertex->label)) {
            first = first ? first : use;
            column = column ? column : input->event_column;
            LIST_PUSH(lab->arena, &labels, input->vertex->label);
            strings_addf(lab->arena, &settings, "event_time: %s in the config of %s",
                         input->event_column ? input->event_column : "", input->vertex->label);
            add_other_readers(lab->arena, version->vertex, use->node, &others);
            can_declare = can_declare && !use->opted_out && input->event_column;
            filtered =
                variant_with(lab, filtered, (Edit){EDIT_FILTERED, .input = input->vertex, .text = input->event_column});
        }
    }
    if (!first) {
        return;
    }
    if (can_declare) { /* it may be of a type that dbt cannot filter */
        lab_replay(lab, &filtered);
        can_declare = !lab_forgive(lab);
    }
    filtered = can_declare ? filtered : variant_with(lab, suspect->variant, (Edit){EDIT_TRIMMED, .text = event_time});
    Finding *finding =
        finding_claim(diagnosis, suspect, "unfiltered_upstream", suspect_mended_by(diagnosis, suspect, &filtered));
    const Suspect faulty = *suspect;
    suspect_adopt(diagnosis, suspect, &filtered);
    if (!finding) {
        return;
    }
    const char *inputs = strings_join(lab->arena, labels, " and ");
    finding->file = first->file;
    finding->line = first->line;
    finding_because(
        diagnosis, finding,
        "%s %s, so dbt does not filter it to the batch, and batches of %s %s rows outside their own window%s.", inputs,
        first->opted_out ? "is read with .render()" : "has no event_time", suspect->name,
        can_declare ? "read" : "wrote", rendered.saw_batch ? ", though it uses model.batch" : "");
    finding_fact(diagnosis, finding, "inputs", datum_texts(labels));
    if (can_declare) {
        finding_fix(diagnosis, finding, "Set %s.%s", strings_join(lab->arena, settings, ", and "),
                    others.count ? lab_text(lab,
                                            " dbt then filters it in the batches of %s too, which was not tested. If "
                                            "such a model needs all of it, read it there with .render().",
                                            strings_join(lab->arena, others, " and "))
                                 : "");
        facts_add(lab->arena, &finding->fix.config, "upstream_event_time", datum_text(column));
        finding_proven(diagnosis, finding, &faulty, &filtered);
    } else {
        finding_fix(diagnosis, finding,
                    "Let dbt filter %s by the column that %s comes from, or keep each batch's result "
                    "between model.batch.event_time_start and event_time_end.",
                    inputs, event_time);
    }
}
