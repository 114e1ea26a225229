#include "adapters/spelling.h"

static const ClockFunction CLOCK[] = {
    {"current_timestamp", CLOCK_KEYWORD, "($1)"},
    {"now getdate", CLOCK_FUNCTION, "($1)"},
    {"current_date", CLOCK_KEYWORD, "cast($1 as date)"},
    {"unix_timestamp", CLOCK_FUNCTION, "unix_seconds($1)"},
    {"curdate", CLOCK_FUNCTION, "cast($1 as date)"},
    {"localtimestamp", CLOCK_FUNCTION, "cast($1 as timestamp_ntz)"},
    {0},
};

static const TypeNames TYPES[] = {
    {"timestamp", .kind = KIND_TIMESTAMP_ZONED},
    {"void,interval,interval day to second,interval year to month", KIND_OTHER, .text = "cast($1 as string)"},
    {0},
};

/* Through text, since every conversion between the two timestamps passes through the session's zone, which has an
 * hour too many or too few on two days of the year. */
#define AS_IF_UTC(wall) "cast(cast(" wall " as string) || 'Z' as timestamp)"
/* By default to_json keeps milliseconds only. */
#define AS_JSON                                                                                            \
    "case when ($1) is not null then to_json($1, map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX', " \
    "'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS', 'timeZone', 'UTC')) end"

/* A 429 or 503 may have answered a request for the progress of a statement. */
static const Failure FAILURES[] = {
    {NULL, "Invalid SessionHandle", REMEDY_REPEAT, .ends_session = true},
    {NULL, "[DELTA_CONCURRENT_|ConcurrentAppendException|ConcurrentDeleteReadException|ConcurrentWriteException",
     REMEDY_REPEAT, false},
    {NULL, "TEMPORARILY_UNAVAILABLE|REQUEST_LIMIT_EXCEEDED|response code: 429|response code: 503", REMEDY_REPEAT_READ,
     false},
    {NULL, "OutOfMemoryError", REMEDY_ASK_LESS, false},
    {NULL, "RESOURCE_EXHAUSTED|QUOTA_EXCEEDED", REMEDY_NONE, false},
    {0},
};

static const struct Spelling SPELLING = {
    .ignores_case = true,
    .backslash_quotes = true,
    .has_databases = true,
    .types = TYPES,
    .time.walls_are_zoned = true,
    .time.wall[KIND_DATE] = "timestamp_seconds(cast(unix_date($1) as bigint) * 86400)",
    .time.wall[KIND_TIMESTAMP] = AS_IF_UTC("$1"),
    .time.wall[KIND_TIMESTAMP_ZONED] = "($1)",
    .time.wall[KIND_INTEGER] = "case when " IN_CALENDAR " then timestamp_seconds($1) end",
    .time.wall[KIND_TEXT] = "case when not ($1 rlike '" STARTS_AS_DATE "') then null "
                            "when $1 rlike '" ENDS_IN_OFFSET "' then try_cast($1 as timestamp) "
                            "else " AS_IF_UTC("try_cast($1 as timestamp_ntz)") " end",
    .time.epoch = "unix_seconds($1)",
    .time.microseconds = "unix_micros($1)",
    .time.day = "date_from_unix_date(cast(floor(unix_seconds($1) / 86400) as int))",
    .time.wall_literal = "timestamp_ntz '$1'",
    .time.zoned_literal = "timestamp '$1Z'",
    .time.clock = CLOCK,

    .value.to_integer = "cast($1 as bigint)",
    .value.to_float = "cast($1 as double)",
    .value.row_place = "monotonically_increasing_id()", /* Spark takes no window inside a sort key */
    .value.wide[KIND_INTEGER] = "cast($1 as decimal(20, 0))",
    .value.floor_divide = "(($1 - pmod($1, $2)) div $2)",
    .value.same = "(($1) is not distinct from ($2))",
    .value.text[KIND_TEXT] = "cast($1 as string)",
    .value.text[KIND_BINARY] = "hex($1)",
    .value.text[KIND_TIMESTAMP_ZONED] = "date_format($1, 'yyyy-MM-dd HH:mm:ss.SSSSSSxxx')",
    .value.text[KIND_JSON] = AS_JSON,
    .value.text[KIND_OTHER] = AS_JSON,
    .value.bytewise = "($1 collate UTF8_BINARY)",
    .value.types_show_collation = true,
    .value.canonical[KIND_DECIMAL] = "regexp_replace(cast($1 as string), '[.]0*$|(?<=[.][0-9]{0,38}[1-9])0+$', '')",
    .value.canonical[KIND_FLOAT] = "case when ($1) = 0 then '0' else cast(cast($1 as double) as string) end",
    .value.canonical[KIND_TIMESTAMP_ZONED] = "cast(unix_micros($1) as string)",
    .value.row_id = "md5($1)",

    .session.failures = FAILURES,
    .session.facts = "select current_catalog(), current_schema(), current_timezone()",

    .catalog.describe = "describe query $1",
    .catalog.missing = "TABLE_OR_VIEW_NOT_FOUND|SCHEMA_NOT_FOUND|NO_SUCH_CATALOG",
    .catalog.schemas = "show schemas in $1",
    .catalog.tables = "show tables in $3",
    .catalog.table_name_column = 1,
    .catalog.create_schema = "create schema $1",
    .catalog.create_table = "create table $1 as $2",

    .usage.plan = "explain cost",
    .usage.read_plan = plan_of_databricks,
};

const Dialect DATABRICKS_DIALECT = {
    .name = "databricks",
    .lexicon = {.backslash_escapes = true,
                .double_quoted_strings = true,
                .nested_comments = true,
                .hidden_columns = "_metadata",
                .star_without = "except"},
    .quote = '`',
    .except = "except",
    /* Every runtime takes a MERGE, unlike REPLACE ON or a subquery in a DELETE. */
    .write = {.standard_merge = true, .deletes_by_merge = true, .stages_merges = true /* delta-io/delta#3099 */},
    .ceiling = {.statements = BILLED_STATEMENTS},
    .spelling = &SPELLING,
};
