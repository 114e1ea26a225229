/* Gives both versions the same parents, one changed parent at a time. What that mends is the parent's doing, and the
 * later causes judge the model on what is left. */
#include "checks/diagnose/causes/list.h"

typedef struct {
    Edit edit;
    bool strayed;
} Undoing;
typedef LIST(Undoing) Undoings;

/* A parent that the other side lacks has no other version, and is held against its own query. The SQL of an ephemeral
 * parent is the model's own. */
static Undoings undoings_of(Diagnosis *diagnosis, const Version *version, bool swaps)
{
    Lab *lab = diagnosis->lab;
    Undoings undoings = {0};
    bool any = false;
    for (size_t i = 0; i < version->inputs.count; i++) {
        const Vertex *parent = version->inputs.items[i].vertex;
        Undoing undoing = {{EDIT_OTHER_VERSION, parent, .text = NULL}, true};
        if (swaps && parent->twin && vertex_change(parent) && parent->form != FORM_EPHEMERAL) {
            undoing.strayed = strays_include(lab, diagnosis->search->strays, parent);
        } else if (!parent->twin && parent->side != SIDE_BOTH && parent->form == FORM_INCREMENTAL) {
            undoing.edit.kind = EDIT_UNBATCHED;
        } else {
            continue;
        }
        any = any || undoing.strayed;
        LIST_PUSH(lab->arena, &undoings, undoing);
    }
    return any ? undoings : (Undoings){0};
}

static const Vertex *culprit(const Edit *edit)
{
    return edit->kind == EDIT_OTHER_VERSION ? vertex_change(edit->model) : edit->model;
}

/* `swapped` are all the parents that the two sides had in common when these rows first agreed. */
static void explain(Diagnosis *diagnosis, Finding *finding, const Edit *edit, Strings parents, Strings swapped)
{
    Lab *lab = diagnosis->lab;
    const char *names = strings_join(lab->arena, parents, " or ");
    Instant since = parents.count == 1 && culprit(edit) == edit->model
                        ? strays_since(diagnosis->search->strays, edit->model)
                        : NO_INSTANT;
    finding->subject = parents.items[0];
    finding->side = edit->kind == EDIT_UNBATCHED ? edit->model->side : SIDE_MICROBATCH;
    const Vertex *model = culprit(edit);
    finding->file = vertex_file(lab->arena, finding->side == model->side || !model->twin ? model : model->twin);
    finding_fact(diagnosis, finding, "model", datum_text(parents.items[0]));
    if (since != NO_INSTANT) {
        finding_fact(diagnosis, finding, "differs_since", datum_text(instant_iso(lab->arena, since)));
    }
    if (edit->kind == EDIT_UNBATCHED) {
        finding_because(diagnosis, finding,
                        "the upstream model %s holds other rows than its query gives. When it is rebuilt at each run, "
                        "the difference goes away.",
                        names);
    } else {
        finding_because(diagnosis, finding,
                        "the upstream model %s %s. With the same %s on both sides, the difference goes away.", names,
                        since == NO_INSTANT ? "has changed"
                                            : lab_text(lab, "differs between the versions, starting with the run at %s",
                                                       instant_brief(lab->arena, since)),
                        strings_join(lab->arena, swapped, " and "));
    }
    finding->fix.text =
        lab_text(lab, "Start with %s. If its change is meant, let these rows through with --accept upstream.", names);
}

/* An old parent may lack a column that its new child needs. Its rows are then named together with the next one's. */
static void claim_each(Diagnosis *diagnosis, const Suspect *suspect, Undoings undoings, const char *all_undone)
{
    Lab *lab = diagnosis->lab;
    size_t last = undoings.count - 1;
    while (!undoings.items[last].strayed) {
        last--;
    }
    const char *in_all = suspect_excess(diagnosis, suspect, suspect_count(diagnosis, suspect, suspect->table),
                                        suspect_count(diagnosis, suspect, all_undone));
    if (!ledger_count(&diagnosis->ledger, in_all)) { /* no parent is to blame, so none need be tried alone */
        return;
    }
    Variant variant = lab_as_written(lab, suspect->variant.version);
    const char *before = suspect->table;
    Strings parents = {0};
    Strings swapped = {0};
    for (size_t i = 0; i <= last && diagnosis->ledger.open; i++) {
        const Edit *edit = &undoings.items[i].edit;
        variant = variant_with_other(lab, variant, *edit);
        if (!undoings.items[i].strayed) {
            continue;
        }
        const char *label = culprit(edit)->label;
        if (!parents.count || !strings_contain(parents, label)) {
            LIST_PUSH(lab->arena, &parents, label);
        }
        if (!strings_contain(swapped, label)) {
            LIST_PUSH(lab->arena, &swapped, label);
        }
        if (i < last && culprit(&undoings.items[i + 1].edit) == culprit(edit)) {
            continue; /* one ephemeral model in two parents is one cause */
        }
        const char *after = i == last ? all_undone : lab_replay(lab, &variant).sql;
        if (i < last && lab_forgive(lab)) {
            continue;
        }
        const char *held = suspect_count(diagnosis, suspect, before);
        const char *moved = suspect_excess(diagnosis, suspect, held, suspect_count(diagnosis, suspect, after));
        Finding *finding = finding_claim(diagnosis, NULL, "upstream", moved);
        if (finding) {
            explain(diagnosis, finding, edit, parents, swapped);
        }
        before = after;
        parents = (Strings){0};
    }
}

/* False where the model cannot be built on those parents. */
static bool undo(Diagnosis *diagnosis, Suspect *suspect, bool swaps)
{
    Lab *lab = diagnosis->lab;
    Variant *judged = suspect->shape == SIDE_LEGACY ? &lab->legacy : &lab->microbatch;
    Undoings undoings = undoings_of(diagnosis, judged->version, swaps);
    Variant undone = *judged;
    for (size_t i = 0; i < undoings.count; i++) {
        undone = variant_with_other(lab, undone, undoings.items[i].edit);
    }
    Built built = undoings.count ? lab_replay_with_parents(lab, &undone) : (Built){0};
    if (!undoings.count || lab->failed) {
        return !lab_forgive(lab);
    }
    if (diagnosis->severity == SEVERITY_ERROR) {
        claim_each(diagnosis, suspect, undoings, built.sql);
        suspect->table = built.sql;
    }
    undone.parents = built.playback;
    *judged = suspect->variant = undone;
    suspect->mended = built.sql;
    suspect->played = built.playback;
    return true;
}

void cause_upstream(Diagnosis *diagnosis)
{
    Lab *lab = diagnosis->lab;
    if (!diagnosis->ledger.open || lab->legacy.parents != lab->played || lab->microbatch.parents != lab->played) {
        return;
    }
    bool same_parents = undo(diagnosis, &diagnosis->microbatch, true);
    if (diagnosis->severity == SEVERITY_ERROR) {
        same_parents = undo(diagnosis, &diagnosis->legacy, !same_parents) || same_parents;
    }
    diagnosis->parents_differ = !same_parents;
}
