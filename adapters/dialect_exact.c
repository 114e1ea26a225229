/* Arithmetic that does not round, in any dialect. */
#include "adapters/spelling.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIGITS = 15, /* that a double keeps of any decimal */
    WIDEST_DECIMAL = 38
};

/* digits * 10^exponent */
typedef struct {
    const char *digits;
    int exponent;
} Decimal;

static Decimal decimal_of(Arena *arena, double number)
{
    const char *scientific = arena_printf(arena, "%.*e", DIGITS - 1, number);
    char *digits = arena_printf(arena, "%c%.*s", scientific[0], DIGITS - 1, scientific + 2);
    int count = DIGITS;
    while (count > 1 && digits[count - 1] == '0') {
        digits[--count] = '\0';
    }
    return (Decimal){digits, (int)strtol(strchr(scientific, 'e') + 1, NULL, 10) - (count - 1)};
}

static const char *zeros(Arena *arena, int count)
{
    return count > 0 ? arena_printf(arena, "%0*d", count, 0) : "";
}

const char *sql_widen(Sql sql, const char *number, ColumnKind kind)
{
    return spell(sql.arena, sql.dialect->spelling->value.wide[kind], number);
}

/* Most engines read a literal with an exponent as a float. */
const char *sql_exact_literal(Sql sql, double number)
{
    Arena *arena = sql.arena;
    Decimal decimal = decimal_of(arena, number);
    int whole = (int)strlen(decimal.digits) + decimal.exponent;
    if (whole >= WIDEST_DECIMAL || -decimal.exponent >= WIDEST_DECIMAL) {
        return arena_printf(arena, "%.*g", DIGITS, number);
    }
    const char *plain = decimal.exponent >= 0
                            ? arena_printf(arena, "%s%s", decimal.digits, zeros(arena, decimal.exponent))
                        : whole > 0 ? arena_printf(arena, "%.*s.%s", whole, decimal.digits, decimal.digits + whole)
                                    : arena_printf(arena, "0.%s%s", zeros(arena, -whole), decimal.digits);
    return spell(arena, sql.dialect->spelling->value.exact_literal, plain);
}

const char *sql_exact_share(Sql sql, const char *number, double share)
{
    const char *pattern = sql.dialect->spelling->value.share;
    Decimal decimal = decimal_of(sql.arena, share);
    return spell(sql.arena, pattern ? pattern : "($1) * $2", number, sql_exact_literal(sql, share), decimal.digits,
                 arena_printf(sql.arena, "1%s", zeros(sql.arena, -decimal.exponent)));
}
