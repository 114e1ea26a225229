#include "checks/replay/outage_tolerance.h"

enum {
    MOST_ROWS_WHOLE = 100000,
    ROWS_KEPT = 20000
};

bool outage_tolerance_applies(const Trial *trial)
{
    return trial->report.comparison && trial->tested->microbatch.vertex->config.microbatch;
}

int64_t outage_tolerance_thinning(const Trial *trial)
{
    int64_t rows = trial->report.comparison->legacy_rows;
    return rows > MOST_ROWS_WHOLE ? rows / ROWS_KEPT : 1;
}

const Drilled *outage_tolerance_drill(Field *field, const TestedModel *tested, const ModelCheck *check)
{
    Drillee drillee = drillee_of(field, tested, check->comparison, false);
    Drilled *drilled = ARENA_NEW(field->arena, Drilled);
    *drilled = drills_run(&drillee, "outage");
    if (field->thinning && !drilled->record.not_drilled) {
        drilled->record.left_out =
            drill_text(&drillee, "That was tested on a sample of one row in %s. `batchproof drill` uses all rows.",
                       text_number(field->arena, field->thinning));
    }
    return drilled;
}

/* Where the drill found no limit, a lookback still sets one. NULL where nothing is known. */
static const char *sentence(Arena *arena, const TestedModel *tested, Side side, Survival survival, Finding *finding)
{
    const Version *version = side == SIDE_LEGACY ? &tested->legacy : &tested->microbatch;
    const ModelConfig *config = &version->vertex->config;
    const char *name = side_word(side);
    if (config->microbatch && survival.kind != SURVIVAL_LIMIT) {
        int64_t reach = reach_of(tested, version).pause;
        survival = reach < survival.amount ? survival
                                           : (Survival){SURVIVAL_LIMIT, reach,
                                                        .text = text_count(arena, reach, period_name(tested->period))};
    }
    if (!survival.kind) {
        return NULL;
    }
    facts_add(arena, &finding->facts, side_name(side), datum_text(survival.text));
    if (survival.kind == SURVIVAL_AT_LEAST) {
        return arena_printf(arena, "The %s model caught up after the longest pause tried, %s.", name,
                            text_count(arena, survival.amount, period_name(tested->period)));
    }
    if (config->microbatch && !config->lookback) {
        return arena_printf(
            arena,
            "With lookback=0 the %s model never returns to a batch, so it loses what arrives after a batch's last run.",
            name);
    }
    return arena_printf(arena, "The %s model survives %s between runs; a longer pause can leave a hole%s.", name,
                        survival.text, config->microbatch ? " until it is backfilled" : "");
}

void outage_tolerance_record(Arena *arena, const TestedModel *tested, const Drilled *drilled, ModelReport *model)
{
    DrillRecord outage = drilled ? drilled->record : (DrillRecord){0};
    Finding finding = {.code = "outage_tolerance", .severity = SEVERITY_INFO, .side = SIDE_BOTH};
    const char *microbatch = sentence(arena, tested, SIDE_MICROBATCH, outage.microbatch, &finding);
    const char *legacy = sentence(arena, tested, SIDE_LEGACY, outage.legacy, &finding);
    finding.message = legacy ? arena_printf(arena, "%s %s", microbatch, legacy) : microbatch;
    if (outage.left_out) {
        finding.message = arena_printf(arena, "%s %s", finding.message, outage.left_out);
    }
    LIST_PUSH(arena, &model->findings, finding);
}
