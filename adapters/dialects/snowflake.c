#include "adapters/spelling.h"

#define LOCAL "cast($1 as timestamp_ltz)"
#define IN_UTC(zoned) "cast(convert_timezone('UTC', " zoned ") as timestamp_ntz)"

static const ClockFunction CLOCK[] = {
    {"current_timestamp localtimestamp", CLOCK_KEYWORD, LOCAL},
    {"getdate systimestamp", CLOCK_FUNCTION, LOCAL},
    {"sysdate", CLOCK_FUNCTION, IN_UTC("$1")},
    {"current_date", CLOCK_KEYWORD, "cast(" LOCAL " as date)"},
    {"current_time localtime", CLOCK_KEYWORD, "cast(" LOCAL " as time)"},
    {0},
};

/* A plain cast to text follows the session's output formats, which drop fractions of a second. */
#define FULL_TIME "'YYYY-MM-DD HH24:MI:SS.FF9'"

static const TypeNames TYPES[] = {
    {"array,object,map", .kind = KIND_JSON},
    {"time", KIND_OTHER, .text = "to_char($1, 'HH24:MI:SS.FF9')"},
    {"geography,geometry", KIND_OTHER, .text = "hex_encode(st_asewkb($1))"},
    {"vector", KIND_OTHER, .text = "to_json(cast($1 as array))"},
    {0},
};

static const char *const SETTINGS[] = {"alter session set query_tag = '$1'", NULL};

static const Failure FAILURES[] = {
    {NULL, "session no longer exists|session has expired|authentication token has expired", REMEDY_REPEAT_READ,
     .ends_session = true},
    {NULL, "number of waiters for this lock", REMEDY_REPEAT, false},
    {NULL, "SQL execution internal error", REMEDY_REPEAT_READ, false},
    {NULL, "has exceeded its quota|reached its statement or warehouse timeout", REMEDY_NONE, false},
    {0},
};

static const struct Spelling SPELLING = {
    .folding = FOLDS_UPPER,
    .has_databases = true,
    .types = TYPES,
    .time.wall[KIND_DATE] = "cast($1 as timestamp_ntz)",
    .time.wall[KIND_TIMESTAMP] = "($1)",
    .time.type_with_offset = "timestamp_tz",
    .time.wall[KIND_TIMESTAMP_ZONED] = IN_UTC("$1"),
    .time.wall[KIND_INTEGER] = "case when " IN_CALENDAR " then to_timestamp_ntz(cast(($1) * 1000000 as bigint), 6) end",
    .time.wall[KIND_TEXT] = "case when not regexp_like($1, '" STARTS_AS_DATE ".*') then null "
                            "when regexp_like($1, '.*" ENDS_IN_OFFSET
                            "') then " IN_UTC("try_cast($1 as timestamp_tz)") " else try_cast($1 as timestamp_ntz) end",
    .time.epoch = "datediff(second, cast('1970-01-01 00:00:00' as timestamp_ntz), $1)",
    .time.microseconds = "(date_part(epoch_nanosecond, $1) * 0.001)",
    .time.day = "cast($1 as date)",
    .time.wall_literal = "cast('$1' as timestamp_ntz)",
    .time.zoned_literal = "cast('$1+00:00' as timestamp_tz)",
    .time.clock = CLOCK,

    .value.to_integer = "cast($1 as bigint)",
    .value.to_float = "cast($1 as double)",
    .value.floor_divide = "cast(($1 - ($1 % $2 + $2) % $2) / $2 as bigint)",
    .value.same = "(($1) is not distinct from ($2))",
    .value.text[KIND_TEXT] = "cast($1 as varchar)",
    .value.text[KIND_FLOAT] = "to_json(cast($1 as variant))",
    .value.text[KIND_BINARY] = "hex_encode($1)",
    .value.text[KIND_DATE] = "to_char($1, 'YYYY-MM-DD')",
    .value.text[KIND_TIMESTAMP] = "to_char($1, " FULL_TIME ")",
    .value.text[KIND_TIMESTAMP_ZONED] = "(to_char(" IN_UTC("$1") ", " FULL_TIME ") || '+00')",
    .value.text[KIND_JSON] = "to_json(cast($1 as variant))",
    .value.comparable[KIND_JSON] = "cast($1 as variant)",
    .value.bytewise = "collate($1, 'utf8')",
    /* No text of a float is promised to hold its last digit, so its hash goes with it. */
    .value.canonical[KIND_DECIMAL] = WITHOUT_LAST_ZEROS("cast($1 as varchar)"),
    .value.canonical[KIND_FLOAT] =
        "case when ($1) = 0 then '0' else cast($1 as varchar) || ' ' || cast(hash($1) as varchar) end",
    .value.canonical[KIND_JSON] = "(to_json(cast($1 as variant)) || ' ' || cast(hash($1) as varchar))",
    .value.row_id = "md5($1)",

    .session.settings = SETTINGS,
    .session.failures = FAILURES,
    .session.facts = "select current_database(), current_schema()",
    .session.zone = "show parameters like 'TIMEZONE'",

    /* Its ODBC driver gives the three kinds of timestamp one type. */
    .catalog.describe_last = "describe result last_query_id()",
    .catalog.missing = "does not exist",
    .catalog.schemas = "select schema_name from $1.information_schema.schemata",
    .catalog.schemas_holding =
        "select distinct table_schema from $1.information_schema.tables where table_name ilike $4",
    .catalog.tables = "select table_name from $1.information_schema.tables where table_schema = $4",
    .catalog.create_schema = "create schema $1",
    .catalog.return_to_schema = "use schema $1",
    .catalog.create_table = "create transient table $1 as $2",

    .usage.plan = "explain using json",
    .usage.read_plan = plan_of_snowflake,
};

const Dialect SNOWFLAKE_DIALECT = {
    .name = "snowflake",
    .lexicon = {.backslash_escapes = true,
                .dollar_quotes = true,
                .slash_comments = true,
                .hidden_columns = "METADATA$FILENAME METADATA$FILE_ROW_NUMBER METADATA$FILE_CONTENT_KEY "
                                  "METADATA$FILE_LAST_MODIFIED METADATA$START_SCAN_TIME METADATA$ROW_LAST_COMMIT_TIME",
                .star_without = "exclude"},
    .quote = '"',
    .except = "except",
    .column_case_counts = true,
    .write = {.standard_merge = true},
    .ceiling = {.statements = BILLED_STATEMENTS},
    .spelling = &SPELLING,
};
