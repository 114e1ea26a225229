/* Python's Decimal in its default context: 28 digits, halves rounded to even. Query results hold these. */
#ifndef JINJA_DECIMAL_H
#define JINJA_DECIMAL_H

#include "jinja/value.h"

/* Each takes Decimals and integers alike. */
int decimal_compare(Arena *arena, Value a, Value b);
MUST_CHECK bool decimal_arithmetic(Jinja *jinja, Arithmetic operation, Value left, Value right, Value *out);
Value decimal_negate(Arena *arena, Value value);
/* With exactly this many places, which may be negative. */
MUST_CHECK bool decimal_round(Jinja *jinja, Value value, int64_t places, Value *out);
/* Cuts the fraction off. */
MUST_CHECK bool decimal_to_int(Jinja *jinja, Value value, Value *out);
/* Without an exponent. */
const char *decimal_plain(Arena *arena, Value value);

#endif
