#include "checks/replay/untimed.h"

#include <string.h>

static bool is_untimed(const Input *input)
{
    return input->driving && input->vertex->source.arrival == ARRIVAL_ASSUMED;
}

bool untimed_has_inputs(const TestedModel *tested)
{
    for (size_t i = 0; i < tested->microbatch.inputs.count; i++) {
        if (is_untimed(&tested->microbatch.inputs.items[i])) {
            return true;
        }
    }
    return false;
}

/* Nothing tells what id or stamp a late row would have. */
static const char *filter_flaw(const Drillee *drillee, const char *version, const Vertex *model)
{
    return drill_text(drillee, "the %s %s chooses new rows by something other than their event time", version,
                      model->label);
}

/* A pass needs the old model to be no stronger in production than it was in the drill, and the rewrite no weaker. */
static const char *flaw_in_pass(const Drillee *drillee, const Drilled *drilled)
{
    const DrillRecord *late = &drilled->record;
    Reach old = drillee->legacy.reach;
    Reach rewrite = drillee->microbatch.reach;
    bool rewrite_never_lost = late->microbatch.kind == SURVIVAL_AT_LEAST;
    if (rewrite.otherwise_filtered && (rewrite.otherwise_filtered->changed || !old.otherwise_filtered)) {
        return filter_flaw(drillee, "new", rewrite.otherwise_filtered);
    }
    if (rewrite_never_lost && rewrite.lateness == NO_BOUND) {
        return NULL;
    }
    if (old.otherwise_filtered) {
        return filter_flaw(drillee, "old", old.otherwise_filtered);
    }
    if (old.branches) {
        return "the old filter changes with the day or the hour, and how far back it then reads is not known";
    }
    if (drilled->old_still_reads) {
        return drill_text(drillee,
                          "the old model still takes in rows that are %s late, though any lateness over %s "
                          "changes its table",
                          survival_of_limit(drillee, drilled->old_still_reads, false).text, late->legacy.text);
    }
    if (late->legacy.kind == SURVIVAL_AT_LEAST && rewrite.lateness < old.lateness) {
        return drill_text(drillee,
                          "the runs show no more than %s of lateness, and the old model may survive more "
                          "than the rewrite",
                          survival_of_limit(drillee, late->legacy.amount, false).text);
    }
    if (old.calendar > (rewrite_never_lost ? rewrite.lateness : late->microbatch.amount)) {
        return drill_text(drillee, "the old model follows the calendar, and at other times reads up to %s back",
                          survival_of_limit(drillee, old.calendar, false).text);
    }
    return NULL;
}

static const char *scope_of(const Drillee *drillee, const Vertex *input, const Drilled *drilled)
{
    const DrillRecord *late = &drilled->record;
    if (field_is_dry(drillee->field)) {
        return drill_text(drillee, "%s has no load time, so a drill will make some of its rows late", input->label);
    }
    return drill_text(drillee,
                      "%s has no load time, so a drill made some of its rows late: the old model survives %s, and the "
                      "rewrite %s",
                      input->label, late->legacy.text, late->microbatch.text);
}

static StandIn stand_in(Drillee *drillee, const Vertex *input)
{
    StandIn stand_in = {.input = input, .drilled = drills_run_late(drillee, input)};
    const DrillRecord *late = &stand_in.drilled.record;
    stand_in.flaw = late->not_drilled || stand_in.drilled.shortfall || field_is_dry(drillee->field)
                        ? late->not_drilled
                        : flaw_in_pass(drillee, &stand_in.drilled);
    stand_in.scope = stand_in.flaw ? NULL : scope_of(drillee, input, &stand_in.drilled);
    stand_in.warning = stand_in.drilled.caution ? drills_finding(drillee, &stand_in.drilled) : (Finding){0};
    return stand_in;
}

/* Each input alone, since a union may filter each in its own way. Children first: their plays build their parents. */
void untimed_drill(Drilling *drilling, void *stand_ins)
{
    for (size_t i = drilling->drillees.count; i-- > 0;) {
        Drillee *drillee = &drilling->drillees.items[i];
        StandIns *own = &((StandIns *)stand_ins)[i];
        Inputs inputs = drillee->tested->microbatch.inputs;
        own->count = 0;
        for (size_t k = 0; k < inputs.count; k++) {
            if (is_untimed(&inputs.items[k])) {
                LIST_PUSH(drilling->replay->arena, own, stand_in(drillee, inputs.items[k].vertex));
            }
        }
    }
}

const StandIn *stand_in_for(StandIns stand_ins, const Vertex *input)
{
    for (size_t i = 0; i < stand_ins.count; i++) {
        if (stand_ins.items[i].input == input || stand_ins.items[i].input->twin == input) {
            return &stand_ins.items[i];
        }
    }
    return NULL;
}

/* It counts no rows, so that --max-diff cannot let it through: how many will be late is not known. */
static Finding lookback_error(Arena *arena, const Vertex *rewrite, const StandIn *stand_in)
{
    const DrillRecord *late = &stand_in->drilled.record;
    const char *setting = strstr(rewrite->node->code, "lookback");
    Finding finding = {.code = "lookback",
                       .subject = "drilled",
                       .severity = SEVERITY_ERROR,
                       .side = SIDE_MICROBATCH,
                       .file = vertex_file(arena, rewrite),
                       .line = setting ? text_line_at(rewrite->node->code, (size_t)(setting - rewrite->node->code)) : 0,
                       .fix = stand_in->drilled.fix};
    finding.message = arena_printf(
        arena,
        "%s A drill made those rows late. %s has no load time, so it is not known whether real rows have been late.",
        stand_in->drilled.shortfall, stand_in->input->label);
    if (!finding.fix.verified) {
        finding.fix.text = arena_printf(arena,
                                        "%s To test with the real load times, pass --loaded-at %s=COLUMN. To take the "
                                        "risk, pass --accept lookback.",
                                        finding.fix.text, text_shell_word(arena, stand_in->input->label));
    }
    facts_add(arena, &finding.facts, "input", datum_text(stand_in->input->label));
    facts_add(arena, &finding.facts, "legacy_reach", datum_integer(late->legacy.amount));
    facts_add(arena, &finding.facts, "microbatch_reach", datum_integer(late->microbatch.amount));
    if (rewrite->config.microbatch) {
        facts_add(arena, &finding.facts, "lookback", datum_integer(rewrite->config.lookback));
    }
    return finding;
}

void untimed_record(Arena *arena, const TestedModel *tested, StandIns stand_ins, ModelReport *model)
{
    if (!stand_ins.count || model->verdict == VERDICT_PLANNED) {
        return;
    }
    const StandIn *worst = &stand_ins.items[0];
    for (size_t i = 1; i < stand_ins.count; i++) {
        worst = drilled_is_worse(&stand_ins.items[i].drilled, &worst->drilled) ? &stand_ins.items[i] : worst;
    }
    LIST_PUSH(arena, &model->drills, worst->drilled.record);
    if (worst->drilled.shortfall) {
        LIST_PUSH(arena, &model->findings, lookback_error(arena, tested->microbatch.vertex, worst));
        model->verdict = VERDICT_DIFFERENT;
    } else if (worst->warning.code) {
        LIST_PUSH(arena, &model->findings, worst->warning);
    }
}
