#include "reports/verify.h"

const char *phrase_differences(Arena *arena, RowTally tally)
{
    /* Where a key has moved to another day, only one half of its change lies here. */
    int64_t changed = tally.changed < tally.extra ? tally.changed : tally.extra;
    const int64_t counts[] = {tally.missing - changed, tally.extra - changed, changed};
    static const char *const WORDS[] = {"missing", "extra", "changed"};
    Strings parts = {0};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (counts[i]) {
            strings_addf(arena, &parts, "%s %s",
                         parts.count ? text_number(arena, counts[i]) : text_count(arena, counts[i], "row"), WORDS[i]);
        }
    }
    return strings_join(arena, parts, ", ");
}

const char *phrase_verified_outcome(Arena *arena, const VerifyRecord *verified)
{
    int64_t wrong = 0;
    for (size_t i = 0; i < verified->days.count; i++) {
        wrong += verified_day_differs(&verified->days.items[i]) && !verified->days.items[i].pending;
    }
    const char *days = text_count(arena, (int64_t)verified->days.count, "day");
    if (verified->total.missing || verified->total.extra) {
        return arena_printf(arena, "%s%s", phrase_differences(arena, verified->total),
                            wrong ? arena_printf(arena, ", on %s of %s", text_number(arena, wrong), days) : "");
    }
    return arena_printf(arena, "%s%s%s%s", text_count(arena, verified->total.rows, "row"),
                        verified->event_time ? " in " : "", verified->event_time ? days : "",
                        verified->pending_rows
                            ? arena_printf(arena, ", apart from %s pending", text_number(arena, verified->pending_rows))
                            : "");
}

const char *phrase_verified_extent(Arena *arena, const VerifyRecord *verified)
{
    Text text = {.arena = arena};
    text_addf(&text, "%s has %s", verified->table, text_count(arena, verified->total.rows, "row"));
    if (verified->event_time) {
        text_addf(&text, " with %s from %s", verified->event_time, instant_brief(arena, verified->window.start));
        text_add(&text, verified->window.end < INT64_MAX
                            ? arena_printf(arena, " until %s", instant_brief(arena, verified->window.end))
                            : " on");
    }
    text_addf(&text, ", and a rebuild %s.", text_number(arena, verified->total.expected));
    if (verified->pending_rows) {
        text_addf(&text, " The next ordinary run will rebuild %s, which %s counted as pending and not as wrong.",
                  text_count(arena, verified->pending_rows, "differing row"),
                  verified->pending_rows == 1 ? "is" : "are");
    }
    return text_string(&text);
}

bool verified_day_differs(const VerifiedDay *day)
{
    return day->tally.missing || day->tally.extra;
}

EvidenceTable table_of_verified_days(Arena *arena, const VerifyRecord *verified, size_t limit, size_t *total)
{
    EvidenceTable table = {.columns = strings_split(arena, "day,rows,expected,missing,extra,changed,cause", ',')};
    *total = 0;
    for (int pending = 0; pending < 2; pending++) {
        for (size_t i = 0; i < verified->days.count; i++) {
            const VerifiedDay *day = &verified->days.items[i];
            if (day->pending != pending || !verified_day_differs(day) || (*total)++ >= limit) {
                continue;
            }
            const int64_t counts[] = {day->tally.rows, day->tally.expected, day->tally.missing, day->tally.extra,
                                      day->tally.changed};
            LIST_PUSH(arena, &table.cells, datum_text(day->day));
            for (size_t k = 0; k < COUNT_OF(counts); k++) {
                LIST_PUSH(arena, &table.cells, datum_integer(counts[k]));
            }
            LIST_PUSH(arena, &table.cells, day->pending ? datum_text("pending") : datum_texts(day->causes));
        }
    }
    return table;
}

bool repair_is_shown(const RepairPlan *plan)
{
    return plan && (plan->steps.count || plan->left.count);
}

const char *phrase_repair(Arena *arena, const RepairPlan *plan)
{
    int64_t batches = 0;
    for (size_t i = 0; i < plan->steps.count; i++) {
        batches += plan->steps.items[i].batches;
    }
    return arena_printf(arena, "Repair plan: %s%s%s",
                        plan->steps.count ? text_count(arena, (int64_t)plan->steps.count, "step") : "no step",
                        batches ? ", " : "", batches ? text_count(arena, batches, "batch") : "");
}

const char *phrase_repair_step(Arena *arena, const RepairStep *step)
{
    return step->batches ? arena_printf(arena, "%s (%s)", step->why, text_count(arena, step->batches, "batch"))
                         : step->why;
}
