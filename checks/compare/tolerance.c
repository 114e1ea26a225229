#include "checks/compare/tolerance.h"

#include "checks/compare/sql.h"

/* The difference of two floats within this cannot overflow. */
#define LARGEST_FLOAT "1e300"

bool tolerance_set(SharedColumn *column, const Tolerance *tolerance, bool is_event_time, Error *err)
{
    ColumnKind kind = column->common.kind;
    if (tolerance->of_times && !kind_is_time(kind) && kind != KIND_UNTYPED) {
        error_set(err, ERROR_INPUT, "--tolerance %s: only a column of dates or timestamps can differ by a duration",
                  tolerance->column);
        return error_hint(err, kind_is_number(kind) && !is_event_time
                                   ? "For numbers, give an amount or a share, such as 0.01 or 0.1%%."
                                   : "Cast it in the model or in a view, or leave it out with --ignore-column.");
    }
    if (!tolerance->of_times && (is_event_time || (!kind_is_number(kind) && kind != KIND_UNTYPED))) {
        error_set(err, ERROR_INPUT, "--tolerance %s: only a column of numbers can differ by an amount or a share",
                  tolerance->column);
        return error_hint(err, kind_is_time(kind) || kind == KIND_UNTYPED
                                   ? "For times, give a duration, such as 2s."
                                   : "To leave the column out, use --ignore-column.");
    }
    double amount = tolerance->of_times ? 0 : tolerance->amount;
    column->tolerance = tolerance->relative ? 0 : amount;
    column->relative_tolerance = tolerance->relative ? amount : 0;
    column->time_tolerance = tolerance->of_times ? tolerance->duration : 0;
    return true;
}

bool tolerance_applies(const SharedColumn *column)
{
    return column->tolerance > 0 || column->relative_tolerance > 0 || column->time_tolerance > 0;
}

const char *tolerance_text(Arena *arena, const SharedColumn *column)
{
    if (column->time_tolerance > 0) {
        return duration_text_exact(arena, column->time_tolerance);
    }
    return column->relative_tolerance > 0
               ? arena_printf(arena, "%.15g%% of the larger value", column->relative_tolerance * 100)
               : arena_printf(arena, "%.15g", column->tolerance);
}

/* The lesser and the greater of two values. */
typedef struct {
    const char *low;
    const char *high;
} Ends;

static Ends ends_of(Arena *arena, const char *value, const char *window)
{
    return (Ends){arena_printf(arena, "min(%s) over (%s)", value, window),
                  arena_printf(arena, "max(%s) over (%s)", value, window)};
}

/* Under a share below 1, only values of one sign can be close. That also keeps their difference from overflowing. */
static const char *by_sign(Arena *arena, Ends ends, const char *positive, const char *negative)
{
    return arena_printf(arena, "case when %s > 0 then %s when %s < 0 then %s end", ends.low, positive, ends.high,
                        negative);
}

static const char *exact_numbers_close(Sql sql, const SharedColumn *column, Ends ends)
{
    Arena *arena = sql.arena;
    const char *low = sql_widen(sql, ends.low, column->common.kind);
    const char *high = sql_widen(sql, ends.high, column->common.kind);
    double share = column->relative_tolerance;
    if (share <= 0) {
        return arena_printf(arena, "%s - %s <= %s", high, low, sql_exact_literal(sql, column->tolerance));
    }
    const char *close =
        by_sign(arena, ends, arena_printf(arena, "%s - %s <= %s", high, low, sql_exact_share(sql, high, share)),
                arena_printf(arena, "%s - %s >= %s", low, high, sql_exact_share(sql, low, share)));
    if (column->common.kind != KIND_DECIMAL) {
        return close;
    }
    /* A decimal can be NaN or infinite, and so then is any share of it. */
    return arena_printf(arena, "%s * 0 = 0 and %s * 0 = 0 and %s", low, high, close);
}

static const char *floats_close(Sql sql, const SharedColumn *column, Ends ends)
{
    Arena *arena = sql.arena;
    const char *low = sql_to_float(sql, ends.low);
    const char *high = sql_to_float(sql, ends.high);
    double share = column->relative_tolerance * FLOAT_SLACK;
    if (share <= 0) {
        return arena_printf(arena,
                            "case when %s > -" LARGEST_FLOAT " and %s < " LARGEST_FLOAT " then %s - %s <= %.15g end",
                            low, high, high, low, column->tolerance * FLOAT_SLACK);
    }
    /* A product could underflow, and would be infinite beside an infinity. The quotient is then NaN. */
    return by_sign(arena, ends, arena_printf(arena, "(%s - %s) / nullif(%s, 0) <= %.15g", high, low, high, share),
                   arena_printf(arena, "(%s - %s) / nullif(%s, 0) <= %.15g", low, high, low, share));
}

static const char *numbers_close(Sql sql, const SharedColumn *column, Ends ends)
{
    if (column->common.kind != KIND_UNTYPED) {
        return (column->common.kind == KIND_FLOAT ? floats_close : exact_numbers_close)(sql, column, ends);
    }
    /* Text sorts after numbers, and would count as 0 in a subtraction. */
    return arena_printf(sql.arena,
                        "case when typeof(%s) = 'integer' and typeof(%s) = 'integer' then %s\n"
                        "      when typeof(%s) in ('integer', 'real') then %s end",
                        ends.low, ends.high, exact_numbers_close(sql, column, ends), ends.high,
                        floats_close(sql, column, ends));
}

static const char *times_close(Sql sql, const SharedColumn *column, const char *name, const char *window)
{
    const char *time = sql_microseconds(sql, name, &column->common);
    Ends ends = ends_of(sql.arena, time, window);
    return arena_printf(sql.arena, "count(%s) over (%s) = 2 and %s - %s <= %lld", time, window, ends.high, ends.low,
                        (long long)column->time_tolerance);
}

const char *tolerance_holds(Sql sql, const SharedColumn *column, const char *name, const char *window)
{
    Ends ends = ends_of(sql.arena, name, window);
    const char *close =
        column->time_tolerance > 0 ? times_close(sql, column, name, window) : numbers_close(sql, column, ends);
    return arena_printf(sql.arena, "(count(%s) over (%s) = 0 or count(%s) over (%s) = 2 and (%s = %s\n    or %s))",
                        name, window, name, window, ends.low, ends.high, close);
}

const char *tolerance_order(Sql sql, const SharedColumn *column, const char *name)
{
    if (column->time_tolerance > 0 && column->common.kind == KIND_UNTYPED) { /* its times have several spellings */
        return arena_printf(sql.arena, "%s, %s", sql_microseconds(sql, name, &column->common), name);
    }
    return name;
}
