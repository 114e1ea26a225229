#include "adapters/spelling.h"

static const ClockFunction CLOCK[] = {
    {"current_timestamp", CLOCK_KEYWORD, "($1)"},
    {"current_date", CLOCK_IN_ZONE, "date($1$2)"},
    {"current_datetime", CLOCK_IN_ZONE, "datetime($1$2)"},
    {"current_time", CLOCK_IN_ZONE, "time($1$2)"},
    {0},
};

static const TypeNames TYPES[] = {
    {"timestamp", .kind = KIND_TIMESTAMP_ZONED},
    {0},
};

static const char *const SETTINGS[] = {"set @@query_label = 'batchproof:$1'", NULL};

#define AS_JSON "case when ($1) is not null then to_json_string($1) end"

#define AT_MIDNIGHT(day) "datetime(timestamp '" day " 00:00:00+00') = datetime '" day "'"

#define BILLING_LIMIT "exceeded limit for bytes billed"

/* A job that fails changes nothing. But the request that failed may have been one for the progress of a job. */
static const Failure FAILURES[] = {
    {NULL, "too many api requests", REMEDY_REPEAT_READ, false},
    {NULL,
     "exceeded rate limits|jobRateLimitExceeded|jobBackendError|jobInternalError|retrying may solve the problem|"
     "could not serialize access to|due to concurrent update|too many DML statements outstanding",
     REMEDY_REPEAT, false},
    {NULL, "rateLimitExceeded|backendError|internalError|an internal error occurred|retrying the job",
     REMEDY_REPEAT_READ, false},
    {NULL, BILLING_LIMIT "|bytesBilledLimitExceeded|resources exceeded|resourcesExceeded", REMEDY_ASK_LESS, false},
    {NULL, "quota exceeded|quotaExceeded|billingNotEnabled|billing has not been enabled", REMEDY_NONE, false},
    {0},
};

static const struct Spelling SPELLING = {
    .folding = FOLDS_NOTHING,
    .backslash_quotes = true,
    .has_databases = true,
    .types = TYPES,
    .time.walls_are_zoned = true,
    .time.wall[KIND_DATE] = "timestamp($1, 'UTC')",
    .time.wall[KIND_TIMESTAMP] = "timestamp($1, 'UTC')",
    .time.wall[KIND_TIMESTAMP_ZONED] = "($1)",
    .time.wall[KIND_INTEGER] = "case when " IN_CALENDAR " then timestamp_micros(cast(($1) * 1000000 as int64)) end",
    .time.wall[KIND_TEXT] = "case when regexp_contains($1, '" ENDS_IN_OFFSET "') then safe_cast($1 as timestamp) "
                            "else timestamp(safe_cast($1 as datetime), 'UTC') end",
    .time.epoch = "unix_seconds(timestamp_trunc($1, second))",
    .time.microseconds = "unix_micros($1)",
    .time.day = "date($1, 'UTC')",
    .time.wall_literal = "datetime '$1'",
    .time.zoned_literal = "timestamp '$1+00'",
    .time.clock = CLOCK,
    .time.partition = "$2_trunc($1, $3)",
    .time.date_partition = "date($1)",
    .time.filter_demand = "Cannot query over table",
    .time.filter_demand_end = "that can be used for partition elimination",

    .value.to_integer = "cast($1 as int64)",
    .value.to_float = "cast($1 as float64)",
    .value.wide[KIND_INTEGER] = "cast($1 as bignumeric)",
    .value.wide[KIND_DECIMAL] = "cast($1 as bignumeric)",
    .value.exact_literal = "bignumeric '$1'",
    .value.floor_divide = "div(($1 - mod(mod($1, $2) + $2, $2)), $2)",
    .value.remainder = "mod($1, $2)",
    .value.same = "(($1) is not distinct from ($2))",
    .value.text[KIND_TEXT] = "cast($1 as string)",
    .value.text[KIND_BINARY] = "to_hex($1)",
    .value.text[KIND_JSON] = AS_JSON,
    .value.text[KIND_OTHER] = AS_JSON,
    .value.bytewise = "collate($1, '')",
    .value.canonical[KIND_FLOAT] = "case when ($1) = 0 then '0' else to_json_string($1) end",
    .value.canonical[KIND_TIMESTAMP_ZONED] = "cast(unix_micros($1) as string)",
    .value.row_id = "to_hex(md5($1))",

    .session.settings = SETTINGS,
    .session.billed_query = "select count(*) from $1.INFORMATION_SCHEMA.SCHEMATA",
    .session.billing_limit_phrase = BILLING_LIMIT,
    .session.failures = FAILURES,
    .session.facts = "select @@project_id, @@dataset_id, @@time_zone",
    .session.plain_facts =
        "select cast(null as string), cast(null as string), case when " AT_MIDNIGHT("2025-01-01") " and " AT_MIDNIGHT(
            "2025-07-01") " then 'UTC' else format_timestamp('%Ez', current_timestamp()) end",

    /* ODBC has no arrays or structs, and calls them strings. */
    .catalog.type_of = "typeof(any_value(typed.$1))",
    .catalog.types = "select $1 from ($2) as typed",
    .catalog.missing = "Not found: Table|Not found: Dataset|does not match any table",
    .catalog.schemas = "select schema_name from $1.INFORMATION_SCHEMA.SCHEMATA",
    .catalog.schemas_with = "select table_schema from $1.INFORMATION_SCHEMA.TABLES where table_type = 'BASE TABLE' and "
                            "lower(table_name) = lower($4)",
    .catalog.schema_probe = "select 1 from $3.INFORMATION_SCHEMA.TABLES limit 1",
    .catalog.tables = "select table_name from $3.INFORMATION_SCHEMA.TABLES",
    .catalog.create_schema = "create schema $1",
    .catalog.create_schema_in = "create schema $1 options (location = $2)",
    .catalog.temporary_schema = "_SESSION",
    .catalog.create_table = "create table $1 as $2",
    .catalog.demanded_column = "select column_name from $1.INFORMATION_SCHEMA.COLUMNS where table_name = $2 and "
                               "is_partitioning_column = 'YES' and table_name in (select table_name from "
                               "$1.INFORMATION_SCHEMA.TABLE_OPTIONS where option_name = 'require_partition_filter' and "
                               "option_value = 'true')",
    /* A job that is given no location runs in that of the dataset that it reads. */
    .catalog.location = "select @@location, count(*) from $1.__TABLES__",
    .catalog.default_location = "select @@location",
    .catalog.usual_location = "US",
    .catalog.region = "region-$1",

    /* It has no EXPLAIN, and ODBC does not pass on what a dry run tells. Type 1 is a table, and not a view. */
    .usage.size = "select sum(row_count), sum(size_bytes) from $3.__TABLES__ where type = 1 and "
                  "(table_id = $4 or ends_with($4, '*') and starts_with(table_id, rtrim($4, '*')))",
};

const Dialect BIGQUERY_DIALECT = {
    .name = "bigquery",
    .lexicon = {.backslash_escapes = true,
                .backslash_names = true,
                .double_quoted_strings = true,
                .triple_quotes = true,
                .hash_comments = true,
                .hidden_columns = "_TABLE_SUFFIX _PARTITIONTIME _PARTITIONDATE _FILE_NAME",
                .star_without = "except"},
    .quote = '`',
    .except = "except distinct",
    .write = {.standard_merge = true},
    .ceiling = {.statements = BILLED_STATEMENTS, .bytes = INT64_C(10000000000000)},
    .spelling = &SPELLING,
};
