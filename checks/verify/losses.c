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

static Strings all_amounts(const Losses *losses)
{
    Strings all = amounts(losses, TOTAL_COUNT);
    Strings sums = amounts(losses, TOTAL_SUM);
    for (size_t i = 0; i < sums.count; i++) {
        LIST_PUSH(losses->sql.arena, &all, sums.items[i]);
    }
    return all;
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

static const char *is_lower(const Losses *losses, const char *amount, const char *partition)
{
    return sides(losses->sql.arena, losses->plan->key.count ? "max" : "sum", amount, ">", partition);
}

static const char *any_of(Arena *arena, Strings conditions)
{
    return conditions.count ? strings_join(arena, conditions, " or ") : "1 = 0";
}

const char *loss_shrinks(const Losses *losses, const char *partition)
{
    Arena *arena = losses->sql.arena;
    const ComparePlan *plan = losses->plan;
    Strings counts = amounts(losses, TOTAL_COUNT);
    Strings weights = counts.count ? counts : amounts(losses, TOTAL_SUM);
    Strings signs = {0};
    bool has_others = false;
    if (weights.count) {
        LIST_PUSH(
            arena, &signs,
            is_lower(losses, arena_printf(arena, "abs(%s)", strings_join(arena, weights, ") + abs(")), partition));
    }
    for (size_t i = 0; i < plan->shared.count; i++) {
        Total total = total_of(losses, i);
        ColumnKind kind = plan->shared.items[i].common.kind;
        const char *value = arena_printf(arena, "c%zu", i);
        bool is_ordered = kind_is_time(kind) || (kind_is_number(kind) && !counts.count);
        if (is_ordered && total == TOTAL_LEAST) {
            LIST_PUSH(arena, &signs, sides(arena, "min", value, "<", partition));
        } else if (is_ordered && total == TOTAL_GREATEST && !counts.count) {
            LIST_PUSH(arena, &signs, sides(arena, "max", value, ">", partition));
        }
        has_others |= total == TOTAL_OTHER;
    }
    return !signs.count && has_others ? "1 = 1" : any_of(arena, signs);
}

const char *loss_lowers(const Losses *losses, const char *partition)
{
    Arena *arena = losses->sql.arena;
    Strings all = all_amounts(losses);
    Strings signs = {0};
    for (size_t i = 0; i < all.count; i++) {
        LIST_PUSH(arena, &signs, is_lower(losses, arena_printf(arena, "abs(%s)", all.items[i]), partition));
    }
    return any_of(arena, signs);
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
    const ComparePlan *plan = losses->plan;
    bool by_time = !plan->key.count; /* rows with an id of their own are no groups */
    for (size_t i = 0; i < plan->key.count; i++) {
        by_time |= text_equal(plan->shared.items[plan->key.items[i]].legacy.name, plan->legacy_time.name);
    }
    Strings all = all_amounts(losses);
    Strings gaps = {0};
    Strings sizes = {0};
    for (size_t i = 0; by_time && i < all.count; i++) {
        strings_addf(arena, &gaps, "abs(sum(bp_surplus * %s) over (partition by %s))", all.items[i], partition);
        strings_addf(arena, &sizes, "abs(%s)", all.items[i]);
    }
    return gaps.count ? arena_printf(arena, "%s < 1e-14 * sum(%s) over (partition by %s)",
                                     strings_join(arena, gaps, " + "), strings_join(arena, sizes, " + "), partition)
                      : "1 = 0";
}
