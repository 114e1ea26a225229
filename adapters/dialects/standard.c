/* For reading the SQL of a warehouse on which nothing is run. No connection has this dialect, so it spells only what
 * reading a model needs. */
#include "adapters/spelling.h"

static const ClockFunction CLOCK[] = {
    {"current_timestamp", CLOCK_KEYWORD, "($1)"},
    {"now getdate", CLOCK_FUNCTION, "($1)"},
    {"current_date", CLOCK_KEYWORD, "cast($1 as date)"},
    {"localtimestamp", CLOCK_KEYWORD, "cast($1 as timestamp)"},
    {0},
};

static const TypeNames TYPES[] = {
    {"datetime2,datetime64,smalldatetime", .kind = KIND_TIMESTAMP},
    {"datetimeoffset", .kind = KIND_TIMESTAMP_ZONED},
    {0},
};

static const struct Spelling SPELLING = {
    .ignores_case = true,
    .has_databases = true,
    .types = TYPES,
    .time.wall_literal = "timestamp '$1'",
    .time.zoned_literal = "timestamp '$1+00:00'",
    .time.clock = CLOCK,
};

const Dialect STANDARD_DIALECT = {.name = "standard", .quote = '"', .except = "except", .spelling = &SPELLING};
