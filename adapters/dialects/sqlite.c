#include "adapters/spelling.h"

static const ClockFunction CLOCK[] = {
    {"current_timestamp", CLOCK_KEYWORD, "datetime($1)"},
    {"current_date", CLOCK_KEYWORD, "date($1)"},
    {"current_time", CLOCK_KEYWORD, "time($1)"},
    {0},
};

static const struct Spelling SPELLING = {
    .folding = FOLDS_NOTHING,
    .ignores_case = true,
    /* SQLite's own functions read fewer spellings, and round 23:59:59.9996 into the next day. */
    .time.wall[KIND_UNTYPED] = SQLITE_TIME_FUNCTION "($1)",
    .time.epoch = "cast(strftime('%s', substr($1, 1, 19)) as integer)",
    .time.microseconds = "(cast(strftime('%s', substr($1, 1, 19)) as integer) * 1000000 "
                         "+ cast(substr(substr($1, 21) || '000000', 1, 6) as integer))",
    .time.day = "substr($1, 1, 10)",
    .time.wall_literal = "'$1'",
    .time.zoned_literal = "'$1'",
    .time.clock = CLOCK,
    .time.clock_arguments = "date time datetime julianday unixepoch strftime timediff",

    .value.to_integer = "cast($1 as integer)",
    .value.to_float = "cast($1 as real)",
    .value.share = "(($1) / $4 * $3 + ($1) % $4 * $3 / $4)",
    .value.floor_divide = "(($1 - ($1 % $2 + $2) % $2) / $2)",
    .value.same = "(($1) is ($2))",
    /* A cast keeps only 15 digits of a real. */
    .value.text[KIND_TEXT] = "case when typeof($1) in ('real', 'blob') then quote($1) else cast($1 as text) end",
    /* The plus sheds the column's affinity, which would make '1' equal to 1. */
    .value.comparable[KIND_UNTYPED] = "(+($1) collate binary)",
    /* 1.0 equals 1, and quote() would end a text at a NUL. */
    .value.canonical[KIND_UNTYPED] = "case when typeof($1) = 'text' then 't' || hex($1) "
                                     "when typeof($1) = 'real' and ($1) = cast($1 as integer) "
                                     "then quote(cast($1 as integer)) else quote($1) end",
    .value.row_field = "($1 || ',')",

    .session.embedded = true,
    .session.facts = "select null, 'main', 'UTC'",
    .session.read_only = "pragma query_only = 1",
    .session.begin_read_only = "pragma query_only = 1",
    .session.end_read_only = "pragma query_only = 0",
    .session.begin_snapshot = "begin",

    .catalog.schemas = "select name from pragma_database_list",
    .catalog.schemas_holding = "select name from pragma_database_list",
    .catalog.tables = "select name from $3.sqlite_master where type in ('table', 'view')",
    .catalog.temporary_schema = "temp",
    .catalog.create_table = "create table $1 as $2",

    .usage.size = "select count(*) from $1",
};

const Dialect SQLITE_DIALECT = {
    .name = "sqlite",
    .lexicon = {.bracket_names = true, .hidden_columns = "rowid _rowid_ oid"},
    .quote = '"',
    .except = "except",
    .lenient_columns = true,
    .write = {.row_address = "_rowid_"},
    .spelling = &SPELLING,
};
