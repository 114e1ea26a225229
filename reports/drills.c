#include "reports/drills.h"

#define DRILL_HEADINGS "trouble,old model,rewrite," ADVICE_HEADING

size_t count_shortfalls(const ModelReport *model)
{
    size_t count = 0;
    for (size_t i = 0; i < model->drills.count; i++) {
        count += model->drills.items[i].advice != NULL;
    }
    return count;
}

size_t count_models_behind(const Report *report)
{
    size_t count = 0;
    for (size_t i = 0; i < report->models.count; i++) {
        count += count_shortfalls(&report->models.items[i]) > 0;
    }
    return count;
}

bool differs_only_in_drill(const ModelReport *model)
{
    const Comparison *comparison = model->comparison;
    return model->verdict == VERDICT_DIFFERENT && count_shortfalls(model) && comparison &&
           !comparison->only_in_legacy && !comparison->only_in_microbatch && !comparison->schemas_differ;
}

const char *phrase_drills(Arena *arena, const ModelReport *model)
{
    EvidenceTable table = table_of_drills(arena, model);
    const char *played = text_count(arena, (int64_t)evidence_rows(&table), "drill");
    size_t shortfalls = count_shortfalls(model);
    return shortfalls ? arena_printf(arena, "the rewrite survives less in %zu of %s", shortfalls, played)
                      : arena_printf(arena, "the rewrite survives as much in %s", played);
}

/* With the model's name first, where the table has a column for it. */
static void add_drill_rows(Arena *arena, EvidenceTable *table, const ModelReport *model, bool named)
{
    for (size_t i = 0; i < model->drills.count; i++) {
        const DrillRecord *drill = &model->drills.items[i];
        const char *cells[] = {model->name, drill->title, drill->legacy.text, drill->microbatch.text,
                               drill->advice ? drill->advice : ""};
        for (size_t k = !named; !drill->not_drilled && k < table->columns.count + !named && k < COUNT_OF(cells); k++) {
            LIST_PUSH(arena, &table->cells, datum_text(cells[k]));
        }
    }
}

EvidenceTable table_of_drills(Arena *arena, const ModelReport *model)
{
    EvidenceTable table = {.columns = strings_split(arena, DRILL_HEADINGS, ',')};
    table.columns.count -= !count_shortfalls(model);
    add_drill_rows(arena, &table, model, false);
    return table;
}

EvidenceTable table_of_all_drills(Arena *arena, const Report *report)
{
    EvidenceTable table = {.columns = strings_split(arena, "model," DRILL_HEADINGS, ',')};
    table.columns.count -= !count_models_behind(report);
    for (int behind = 1; behind >= 0; behind--) {
        for (size_t i = 0; i < report->models.count; i++) {
            if ((count_shortfalls(&report->models.items[i]) > 0) == behind) {
                add_drill_rows(arena, &table, &report->models.items[i], true);
            }
        }
    }
    return table;
}

Strings phrase_drill_gaps(Arena *arena, const ModelReport *model)
{
    Strings gaps = {0};
    Strings titles = {0};
    for (size_t i = 0; i < model->drills.count; i++) {
        const DrillRecord *drill = &model->drills.items[i];
        if (drill->failure) {
            strings_addf(arena, &gaps, "Why the run fails (%s): %s.", drill->title, drill->failure);
        }
        if (drill->left_out) {
            strings_addf(arena, &gaps, "Left out (%s): %s.", drill->title, drill->left_out);
        }
        if (!drill->not_drilled) {
            continue;
        }
        LIST_PUSH(arena, &titles, drill->title);
        if (i + 1 == model->drills.count || !text_equal(drill[1].not_drilled, drill->not_drilled)) {
            strings_addf(arena, &gaps, "Not drilled (%s): %s.", strings_join(arena, titles, ", "), drill->not_drilled);
            titles.count = 0;
        }
    }
    return gaps;
}
