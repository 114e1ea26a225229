#include "checks/verify/losses.h"

static Total total_of(const Losses *losses, size_t shared)
{
    Columns held = losses->plan->legacy_columns;
    return losses->totals[columns_find(held, losses->plan->shared.items[shared].legacy.name) - held.items];
}

/* As floats, which do not overflow. */
static Strings amounts(const Losses *losses, Total wanted)
{
    Sql sql = losses->sql;
    Strings found = {0};
    for (size_t i = 0; i < losses->plan->shared.count; i++) {
        if (total_of(losses, i) == wanted && kind_is_number(losses->plan->shared.items[i].common.kind)) {
            strings_addf(sql.arena, &found, "coalesce(%s, 0)", sql_to_float(sql, arena_printf(sql.arena, "c%zu", i)));
        }
    }
    return found;
}

/* Holds the table's rows against the rebuild's by an aggregate, so that a copy on one side does not count. */
static const char *sides(Arena *arena, const char *aggregate, const char *value, const char *comparison,
                         const char *partition)
{
    return arena_printf(arena,
                        "%s(case when bp_surplus > 0 then %s end) over (partition by %s) %s "
                        "%s(case when bp_surplus < 0 then %s end) over (partition by %s)",
                        aggregate, value, partition, comparison, aggregate, value, partition);
}

const char *loss_shrinks(const Losses *losses, const char *partition)
{
    Arena *arena = losses->sql.arena;
    const ComparePlan *plan = losses->plan;
    Strings weights = amounts(losses, TOTAL_COUNT);
    weights = weights.count ? weights : amounts(losses, TOTAL_SUM);
    Strings signs = {0};
    if (weights.count) {
        const char *weight = arena_printf(arena, "abs(%s)", strings_join(arena, weights, ") + abs("));
        LIST_PUSH(arena, &signs, sides(arena, plan->key.count ? "max" : "sum", weight, ">", partition));
    }
    for (size_t i = 0; i < plan->shared.count; i++) {
        if (total_of(losses, i) == TOTAL_LEAST && kind_is_time(plan->shared.items[i].common.kind)) {
            LIST_PUSH(arena, &signs, sides(arena, "min", arena_printf(arena, "c%zu", i), "<", partition));
        }
    }
    return signs.count ? strings_join(arena, signs, " or ") : "1 = 0";
}

/* In halves, since engines limit the depth of an expression. */
static const char *filled(const Losses *losses, size_t first, size_t count)
{
    Arena *arena = losses->sql.arena;
    if (count > 1) {
        return arena_printf(arena, "(%s + %s)", filled(losses, first, count / 2),
                            filled(losses, first + count / 2, count - count / 2));
    }
    return arena_printf(arena, "case when c%zu is null then 0 else 1 end", first);
}

const char *loss_empties(const Losses *losses, const char *partition)
{
    return sides(losses->sql.arena, "max", filled(losses, 0, losses->plan->shared.count), ">", partition);
}

const char *loss_is_none(const Losses *losses, const char *partition)
{
    Arena *arena = losses->sql.arena;
    const Strings kinds[] = {amounts(losses, TOTAL_COUNT), amounts(losses, TOTAL_SUM)};
    Strings gaps = {0};
    Strings sizes = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (size_t k = 0; k < kinds[i].count; k++) {
            strings_addf(arena, &gaps, "abs(sum(bp_surplus * %s) over (partition by %s))", kinds[i].items[k],
                         partition);
            strings_addf(arena, &sizes, "abs(%s)", kinds[i].items[k]);
        }
    }
    return gaps.count ? arena_printf(arena, "%s < 1e-14 * sum(%s) over (partition by %s)",
                                     strings_join(arena, gaps, " + "), strings_join(arena, sizes, " + "), partition)
                      : "1 = 0";
}
