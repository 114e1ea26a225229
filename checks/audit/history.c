#include "checks/audit/history.h"

bool history_is_safe(const History *history)
{
    return history->basis == HISTORY_COUNTED && !history->lost.rows;
}

Loss history_lost_by_backfill(Arena *arena, const History *history, Window window, bool deletes)
{
    Loss loss = {0};
    for (size_t i = 0; i < history->hours.count; i++) {
        const HeldHour *held = &history->hours.items[i];
        int64_t rows =
            held->lost[LOSS_LOWER_TOTALS] + (deletes ? held->lost[LOSS_EXPIRED] + held->lost[LOSS_REMOVED] : 0);
        if (rows && held->hour != NO_INSTANT && held->hour >= window.start && held->hour < window.end) {
            loss.rows += rows;
            windows_add(arena, &loss.days, window_in_periods(PERIOD_DAY, (Window){held->hour, held->hour + HOUR}));
        }
    }
    return loss;
}

static const char *reason_for(Arena *arena, const History *history, LossKind kind)
{
    switch (kind) {
    case LOSS_NO_TIME:
        return "with a NULL event time, which no batch reads";
    case LOSS_EXPIRED:
        return "older than its inputs";
    case LOSS_REMOVED:
        return "that its inputs no longer give";
    case LOSS_BEFORE_BEGIN:
        return arena_printf(arena, "from before begin=%s", instant_brief(arena, history->begin));
    case LOSS_LOWER_TOTALS:
        return "whose totals would come back lower";
    default:
        return "that the sources have lost, and that are gone once its parents are rebuilt too";
    }
}

const char *history_describe(Arena *arena, const History *history)
{
    if (history->basis == HISTORY_UNKNOWN || history->basis == HISTORY_NO_TABLE) {
        return arena_printf(
            arena, "A full refresh loses every row that the sources no longer hold. Those rows were not counted%s.",
            history->basis == HISTORY_NO_TABLE ? arena_printf(arena, ", as there is no table %s", history->table) : "");
    }
    bool exact = history->basis == HISTORY_COUNTED;
    if (!history->lost.rows) {
        return exact ? arena_printf(arena, "A full refresh would lose none of the %s of %s.",
                                    text_count(arena, history->table_rows, "row"), history->table)
                     : "Its inputs still have rows of each of the table's days. Whether a full refresh would lose "
                       "single rows was not measured.";
    }
    bool by_batches = history->kinds[LOSS_NO_TIME].rows || history->kinds[LOSS_BEFORE_BEGIN].rows;
    Strings parts = {0};
    for (LossKind kind = 0; kind < LOSS_KINDS; kind++) {
        const Loss *loss = &history->kinds[kind];
        if (loss->rows) {
            strings_addf(
                arena, &parts, "%s %s%s", text_count(arena, loss->rows, "row"), reason_for(arena, history, kind),
                loss->days.count ? arena_printf(arena, " (%s)", windows_text(arena, loss->days, PERIOD_DAY)) : "");
        }
    }
    return arena_printf(arena, "A full refresh%s would lose %s%s of the %s of %s: %s.",
                        by_batches ? " on microbatch" : "", exact ? "" : "at least ",
                        text_number(arena, history->lost.rows), text_count(arena, history->table_rows, "row"),
                        history->table, strings_join(arena, parts, "; "));
}

const char *history_how_to_count(const History *history)
{
    static const char *const WAYS[] = {
        [HISTORY_UNKNOWN] = "Count them first, with `batchproof audit --db` or `batchproof verify --from`.",
        [HISTORY_NO_TABLE] = "Count them first: audit with the --target that has the table.",
        [HISTORY_BY_DAYS] = "Count them first, with `batchproof verify --from`.",
        [HISTORY_COUNTED] = ""};
    return WAYS[history->basis];
}
