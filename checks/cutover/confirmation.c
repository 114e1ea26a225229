/* The `verify` commands that pass once the cutover has gone well. */
#include "checks/cutover/cutover.h"

#include <string.h>

/* The command that verifies these tables. `flags` each follow a space. */
static const char *cutover_verify_command(const Cutover *cutover, const bool *chosen, const char *flags)
{
    return arena_printf(cutover->arena, "batchproof verify --select %s%s%s", cutover_selectors(cutover, chosen), flags,
                        cutover->request->verify_flags);
}

/* Far enough back for each backfill, and for some rows of a table that has stopped growing. */
static Instant first_to_verify(const OldTable *table)
{
    const Subject *subject = table->patient->subject;
    Windows batches = table->patient->treatment.batches;
    Window usual = subject_window(subject);
    Instant first = batches.count && batches.items[0].start < usual.start ? batches.items[0].start : usual.start;
    if (table->newest != NO_INSTANT && table->newest < first) {
        first = table->newest - (usual.end - usual.start);
    }
    return first;
}

/* NULL for a fault, which is not to be let through. */
static const char *code_to_accept(const Lapse *lapse)
{
    return lapse->expired                 ? "source_expired"
           : lapse->kind == LAPSE_GONE    ? "deleted_upstream"
           : lapse->kind == LAPSE_CHANGED ? "stale_update"
                                          : NULL;
}

static void add_acceptances(const OldTable *table, Instant from, Text *flags)
{
    Lapses lapses = table->patient->examination->lapses;
    Strings codes = {0};
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        const char *code = code_to_accept(lapse);
        if (code && lapse->window.end > from && lapse_stays(table, lapse) && !strings_contain(codes, code)) {
            LIST_PUSH(flags->arena, &codes, code);
        }
    }
    strings_sort(codes);
    for (size_t i = 0; i < codes.count; i++) {
        text_addf(flags, " --accept %s", codes.items[i]);
    }
}

/* `verify` refuses a flag for a column that none of its models has. */
static void add_comparison_flags(const Cutover *cutover, const Subject *subject, Text *flags)
{
    const CompareOptions *given = &cutover->request->verify.flags;
    for (size_t i = 0; i < given->ignored.count; i++) {
        if (columns_find(subject->columns, given->ignored.items[i])) {
            text_addf(flags, " --ignore-column %s", text_shell_word(cutover->arena, given->ignored.items[i]));
        }
    }
    for (size_t i = 0; i < cutover->request->tolerances.count; i++) {
        const char *setting = cutover->request->tolerances.items[i];
        if (columns_find(subject->columns, arena_strndup(cutover->arena, setting, strcspn(setting, "=")))) {
            text_addf(flags, " --tolerance %s", text_shell_word(cutover->arena, setting));
        }
    }
}

static Instant common_start(const Cutover *cutover, Period period)
{
    Instant from = INT64_MAX;
    for (size_t i = 0; i < cutover->tables.count; i++) {
        const OldTable *table = &cutover->tables.items[i];
        const Subject *subject = table->patient->subject;
        if (table->patient->examination && subject->period == period &&
            first_to_verify(table) < subject_window(subject).start && first_to_verify(table) < from) {
            from = period_shift(PERIOD_DAY, first_to_verify(table), 0);
        }
    }
    return from;
}

static const char *flags_for(const Cutover *cutover, const OldTable *table)
{
    const Subject *subject = table->patient->subject;
    Text flags = {.arena = cutover->arena};
    if (!table->patient->examination) {
        return "";
    }
    Instant from = common_start(cutover, subject->period);
    if (from != INT64_MAX) {
        text_addf(&flags, " --from %s", instant_date(cutover->arena, from));
    }
    add_acceptances(table, from != INT64_MAX ? from : subject_window(subject).start, &flags);
    add_comparison_flags(cutover, subject, &flags);
    return text_string(&flags);
}

/* One command for the tables that need the same flags. */
void cutover_add_confirmation(Cutover *cutover)
{
    Arena *arena = cutover->arena;
    size_t count = cutover->tables.count;
    Strings flags = {0};
    for (size_t i = 0; i < count; i++) {
        LIST_PUSH(arena, &flags, flags_for(cutover, &cutover->tables.items[i]));
    }
    for (size_t i = 0; i < count; i++) {
        if (strings_contain((Strings){flags.items, i, 0}, flags.items[i])) {
            continue;
        }
        bool *chosen = ARENA_ARRAY(arena, bool, count);
        for (size_t k = i; k < count; k++) {
            chosen[k] = text_equal(flags.items[k], flags.items[i]);
        }
        const char *why = arena_printf(
            arena, "%s%s%s",
            cutover->out->verify.count
                ? "Do the same for these models."
                : "Compare the tables with a rebuild. This prints the backfills that are still needed.",
            strstr(flags.items[i], " --accept ") ? " --accept allows the old rows that this runbook keeps on purpose."
                                                 : "",
            cutover->request->is_db_given && !cutover->out->verify.count
                ? " Add the same --db that you gave to migrate."
                : "");
        LIST_PUSH(arena, &cutover->out->verify,
                  (RunbookStep){cutover_verify_command(cutover, chosen, flags.items[i]), why,
                                .models = cutover_names(cutover, chosen)});
    }
}
