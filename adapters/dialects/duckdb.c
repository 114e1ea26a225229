#include "adapters/spelling.h"

static const ClockFunction CLOCK[] = {
    {"current_timestamp", CLOCK_KEYWORD, "($1)"},
    {"now get_current_timestamp transaction_timestamp", CLOCK_FUNCTION, "($1)"},
    {"current_date", CLOCK_KEYWORD, "cast(cast($1 as timestamp) as date)"},
    {"today", CLOCK_FUNCTION, "cast(cast($1 as timestamp) as date)"},
    {"localtimestamp", CLOCK_KEYWORD, "cast($1 as timestamp)"},
    {"current_localtimestamp", CLOCK_FUNCTION, "cast($1 as timestamp)"},
    {"current_time", CLOCK_KEYWORD, "cast($1 as timetz)"},
    {"get_current_time", CLOCK_FUNCTION, "cast($1 as timetz)"},
    {"localtime", CLOCK_KEYWORD, "cast(cast($1 as timestamp) as time)"},
    {"current_localtime", CLOCK_FUNCTION, "cast(cast($1 as timestamp) as time)"},
    {0},
};

static const TypeNames TYPES[] = {
    {"utinyint,usmallint,uinteger,ubigint,hugeint,uhugeint", .kind = KIND_INTEGER},
    {"timestamp_s,timestamp_ms", .kind = KIND_TIMESTAMP},
    {"timestamp_ns", KIND_TIMESTAMP, .microseconds = "case when isfinite($1) then epoch_ns($1) * 0.001 end"},
    {"union", KIND_OTHER, .text = "(cast(union_tag($1) as varchar) || ':' || cast($1 as varchar))"},
    {"variant", KIND_OTHER, .text = "cast(cast($1 as json) as varchar)"},
    {0},
};

/* AT TIME ZONE needs the ICU extension, which not every build has. */
#define IN_UTC \
    "case when isfinite($1) then make_timestamp(epoch_us($1)) else cast(cast($1 as varchar) as timestamp) end"

static const struct Spelling SPELLING = {
    .folding = FOLDS_NOTHING,
    .ignores_case = true,
    .has_databases = true,
    .types = TYPES,
    .time.wall[KIND_DATE] = "cast($1 as timestamp)",
    .time.wall[KIND_TIMESTAMP] = "cast($1 as timestamp)",
    .time.wall[KIND_TIMESTAMP_ZONED] = IN_UTC,
    .time.wall[KIND_INTEGER] =
        "case when " IN_CALENDAR
        " then make_timestamp(cast(cast($1 as decimal(18, 6)) * cast(1000000 as hugeint) as bigint)) end",
    .time.wall[KIND_TEXT] =
        "case when not regexp_matches($1, '" STARTS_AS_DATE "') then null "
        "when regexp_matches($1, '" ENDS_IN_OFFSET "') then make_timestamp(epoch_us(try_cast($1 as timestamptz))) "
        "else try_cast($1 as timestamp) end",
    .time.epoch = "case when isfinite($1) then epoch_us(date_trunc('second', $1)) // 1000000 "
                  "when $1 > timestamp '1970-01-01' then 9000000000000 when $1 is not null then -9000000000000 end",
    .time.microseconds = "case when isfinite($1) then cast(epoch_us($1) as hugeint) end",
    .time.day = "cast($1 as date)",
    .time.wall_literal = "timestamp '$1'",
    .time.zoned_literal = "timestamptz '$1+00'",
    .time.clock = CLOCK,
    .time.as_postgres = true,

    .value.to_integer = "cast($1 as bigint)",
    .value.to_float = "cast($1 as double)",
    .value.wide[KIND_INTEGER] = "cast($1 as decimal(38, 0))",
    /* Sums and products of decimals of up to 18 digits are held to 18. */
    .value.wide[KIND_DECIMAL] = "($1 + cast(0 as decimal(19, 0)))",
    .value.floor_divide = "(($1 - ($1 % $2 + $2) % $2) // $2)",
    .value.same = "(($1) is not distinct from ($2))",
    .value.text[KIND_TEXT] = "cast($1 as varchar)",
    .value.bytewise = "($1 collate \"binary\")",
    .value.canonical[KIND_DECIMAL] = WITHOUT_LAST_ZEROS("cast($1 as varchar)"),
    .value.canonical[KIND_FLOAT] =
        "case when isnan($1) then 'nan' when ($1) = 0 then '0' else cast(cast($1 as double) as varchar) end",
    .value.canonical[KIND_TIMESTAMP_ZONED] = "cast(" IN_UTC " as varchar)",
    .value.row_id = "md5($1)",

    .session.embedded = true,
    .session.facts = "select current_database(), current_schema(), "
                     "(select max(value) from duckdb_settings() where name = 'TimeZone')",
    .session.begin_read_only = "begin transaction read only",
    .session.end_read_only = "commit",

    .catalog.describe = "describe $1",
    .catalog.missing = "Table with name|Schema with name|Catalog \"|does not exist",
    .catalog.schemas = "select schema_name from information_schema.schemata where lower(catalog_name) = lower($2)",
    .catalog.schemas_holding = "select distinct table_schema from information_schema.tables "
                               "where lower(table_catalog) = lower($2) and table_name like $4",
    .catalog.tables = "select table_name from information_schema.tables "
                      "where lower(table_catalog) = lower($2) and lower(table_schema) = lower($4)",
    .catalog.create_schema = "create schema $1",
    .catalog.temporary_schema = "temp",
    .catalog.create_table = "create table $1 as $2",

    /* Its plan counts only the rows that pass a scan's filter, and guesses those. */
    .usage.measure = "explain (analyze, format json)",
    .usage.read_plan = plan_of_duckdb,
    .usage.size = "select count(*) from $1",
};

const Dialect DUCKDB_DIALECT = {
    .name = "duckdb",
    .lexicon = {.dollar_quotes = true,
                .nested_comments = true,
                .hidden_columns = "rowid filename file_row_number file_index",
                .star_without = "exclude"},
    .quote = '"',
    .except = "except",
    .lenient_columns = true,
    .restores_settings = true,
    .write = {.row_address = "rowid"},
    .spelling = &SPELLING,
};
