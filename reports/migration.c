#include "reports/migration.h"

#include "base/secret.h"
#include "reports/formats.h"

#include <string.h>

bool shows_rewrite(const ModelReport *model)
{
    const MoveRecord *move = model->migration;
    return move && (move->moved || (move->selected && model->verdict == VERDICT_PLANNED && !move->rejected));
}

Standing standing_in_migration(const ModelReport *model)
{
    const MoveRecord *move = model->migration;
    if (!move->selected) {
        return move->rejected                          ? (Standing){"in_the_way", "in the way", TONE_BAD, NULL}
               : model->verdict == VERDICT_NOT_CHECKED ? (Standing){"not_checked", "not checked", TONE_PLAIN, NULL}
                                                       : (Standing){"not_selected", "not selected", TONE_PLAIN, NULL};
    }
    return move->moved            ? (Standing){"moves", "moves", TONE_GOOD, "move"}
           : shows_rewrite(model) ? (Standing){"planned", "planned", TONE_PLAIN, NULL}
                                  : (Standing){"stays", "stays", TONE_BAD, "stay"};
}

typedef struct {
    int64_t selected;
    int64_t rewritten;
    int64_t changing; /* moved or below a move, with other results */
} Counts;

static Counts count_models(Arena *arena, const Report *report)
{
    Counts counts = {0};
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        counts.selected += model->migration->selected;
        counts.rewritten += shows_rewrite(model);
        counts.changing += phrase_result_change(arena, model) != NULL;
    }
    return counts;
}

const char *phrase_migration_headline(Arena *arena, const Report *report)
{
    Counts counts = count_models(arena, report);
    if (!counts.selected) {
        return "No model is left to move";
    }
    const char *verb = report->migration->planned ? "would be replayed" : counts.rewritten == 1 ? "moves" : "move";
    return arena_printf(arena, "%s of %s %s", text_number(arena, counts.rewritten),
                        text_count(arena, counts.selected, "model"), verb);
}

static const char *fate_of_files(Arena *arena, const Report *report)
{
    const MigrationRecord *migration = report->migration;
    if (migration->written) {
        return arena_printf(arena, "Wrote %s", text_count(arena, (int64_t)migration->files.count, "file"));
    }
    if (migration->planned && migration->files.count) {
        return "Nothing was run, so the diff is not proven";
    }
    return migration->files.count && !report->error ? "No file was changed; --write applies the diff"
                                                    : "No file was changed";
}

const char *phrase_migration_tally(Arena *arena, const Report *report)
{
    Counts counts = count_models(arena, report);
    int64_t staying = counts.selected - counts.rewritten;
    Text text = {.arena = arena};
    text_add(&text, phrase_migration_headline(arena, report));
    if (staying && counts.rewritten) {
        text_addf(&text, ", and %s %s", text_number(arena, staying), staying == 1 ? "stays" : "stay");
    }
    if (counts.changing) {
        text_addf(&text, ". Results change in %s", text_count(arena, counts.changing, "model"));
    }
    text_addf(&text, ". %s", fate_of_files(arena, report));
    return text_string(&text);
}

const char *phrase_result_change(Arena *arena, const ModelReport *model)
{
    const Comparison *comparison = model->comparison;
    if (model->migration->rejected || model->verdict != VERDICT_DIFFERENT || !comparison) {
        return NULL;
    }
    Strings means = {0};
    for (size_t i = 0; i < model->findings.count; i++) {
        const char *accepted = model->findings.items[i].accepted;
        if (accepted && !strings_contain(means, accepted)) {
            LIST_PUSH(arena, &means, accepted);
        }
    }
    if (!comparison->only_in_legacy && !comparison->only_in_microbatch) {
        return arena_printf(arena, "Results may change, as %s allows.", strings_join(arena, means, " and "));
    }
    bool is_right =
        comparison->has_full_refresh && !comparison->microbatch_stray.missing && !comparison->microbatch_stray.extra;
    return arena_printf(arena, "Results change, as %s allows. In the replay it lost %s and gained %s.%s",
                        strings_join(arena, means, " and "), text_count(arena, comparison->only_in_legacy, "row"),
                        text_number(arena, comparison->only_in_microbatch),
                        is_right ? " It then equals a full refresh." : "");
}

Strings phrase_move_remarks(Arena *arena, const ModelReport *model)
{
    const MoveRecord *move = model->migration;
    const char *change = phrase_result_change(arena, model);
    Strings remarks = {0};
    if (change) {
        LIST_PUSH(arena, &remarks, change);
    }
    for (size_t i = 0; i < move->fixes.count; i++) {
        LIST_PUSH(arena, &remarks, move->fixes.items[i]);
    }
    if (model->replay && move->rejected && !move->selected) {
        LIST_PUSH(arena, &remarks,
                  "This is what its parent's move would do to it. The diff does not include that move.");
    } else if (model->replay && !move->rejected && move->obstacles.count) {
        LIST_PUSH(arena, &remarks, "Its last replay used the unchanged model, with its parents moved to microbatch.");
    }
    return remarks;
}

RunbookPart runbook_part(const Runbook *runbook, size_t index)
{
    const RunbookPart parts[RUNBOOK_PARTS] = {{"cutover", "Cutover", runbook->cutover},
                                              {"verify", "Verify", runbook->verify},
                                              {"way_back", "The way back, if you need it", runbook->way_back}};
    return parts[index];
}

static const char *harm_of(Arena *arena, const RunbookStep *step)
{
    Strings harms = {0};
    if (step->rows_lost > 0) {
        strings_addf(arena, &harms, "loses %s", text_count(arena, step->rows_lost, "row"));
    }
    if (step->rows_overwritten > 0) {
        strings_addf(arena, &harms, "overwrites or removes %s%s", step->overwrites_at_most ? "up to " : "",
                     text_count(arena, step->rows_overwritten, "row"));
    }
    if (step->rows_lost == UNCOUNTED) {
        LIST_PUSH(arena, &harms, "the rows that it loses could not be counted");
    } else if (step->rows_overwritten == UNCOUNTED) {
        LIST_PUSH(arena, &harms, "not all rows that it overwrites could be counted");
    }
    return harms.count ? strings_join(arena, harms, "; ") : "loses no row";
}

const char *phrase_runbook_step(Arena *arena, const RunbookStep *step)
{
    if (!step->batches && step->rows_lost <= 0 && step->rows_overwritten <= 0 &&
        !(step->command && strstr(step->command, " --full-refresh"))) {
        return step->why;
    }
    const char *loss = harm_of(arena, step);
    return step->batches
               ? arena_printf(arena, "%s (%s; %s)", step->why, text_count(arena, step->batches, "batch"), loss)
               : arena_printf(arena, "%s (%s)", step->why, loss);
}

const char *report_diff(Arena *arena, const Report *report)
{
    return report->migration ? secret_hide(arena, report->migration->diff) : "";
}
