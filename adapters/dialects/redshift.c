#include "adapters/spelling.h"

static const ClockFunction CLOCK[] = {
    {"current_timestamp", CLOCK_KEYWORD, "($1)"},
    {"now", CLOCK_FUNCTION, "($1)"},
    {"sysdate localtimestamp", CLOCK_KEYWORD, "cast($1 as timestamp)"},
    {"getdate", CLOCK_FUNCTION, "date_trunc('second', cast($1 as timestamp))"},
    {"current_date", CLOCK_KEYWORD, "cast($1 as date)"},
    {0},
};

static const TypeNames TYPES[] = {
    {"geometry,geography", KIND_OTHER, .text = "st_ashexewkb($1)"},
    {0},
};

static const char *const SETTINGS[] = {
    "set query_group to '$1'",
    "set datestyle to 'ISO'",
    "set extra_float_digits to 2",
    NULL,
};

#define IN_UTC(zoned) "((" zoned ") at time zone 'UTC')"

/* These come as internal errors, XX000. */
static const Failure FAILURES[] = {
    {NULL,
     "serializable isolation violation|conflict with concurrent transaction|dropped by concurrent transaction|"
     "could not open relation with OID|deadlock detected",
     REMEDY_REPEAT, false},
    {NULL, "out of memory|insufficient memory", REMEDY_ASK_LESS, false},
    {NULL, "disk full", REMEDY_NONE, false},
    {0},
};

static const struct Spelling SPELLING = {
    .ignores_case = true,
    .types = TYPES,
    .time.wall[KIND_DATE] = "cast($1 as timestamp)",
    .time.wall[KIND_TIMESTAMP] = "($1)",
    .time.wall[KIND_TIMESTAMP_ZONED] = IN_UTC("$1"),
    .time.wall[KIND_INTEGER] = "case when " IN_CALENDAR " then timestamp '1970-01-01' + ($1) * interval '1 second' end",
    .time.wall[KIND_TEXT] =
        "case when $1 !~ '" STARTS_AS_DATE "' then null "
        "when $1 ~ '" ENDS_IN_OFFSET "' then " IN_UTC("cast($1 as timestamptz)") " else cast($1 as timestamp) end",
    /* Its extract(epoch) is a 32-bit integer. */
    .time.epoch = "datediff(second, timestamp '1970-01-01', date_trunc('second', $1))",
    .time.microseconds = "datediff(microsecond, timestamp '1970-01-01', $1)",
    .time.day = "cast($1 as date)",
    .time.wall_literal = "timestamp '$1'",
    .time.zoned_literal = "timestamptz '$1+00'",
    .time.clock = CLOCK,
    .time.clock_strings = true,
    .time.as_postgres = true,

    .value.to_integer = "cast($1 as bigint)",
    .value.to_float = "cast($1 as double precision)",
    .value.wide[KIND_INTEGER] = "cast($1 as decimal(20, 0))",
    .value.floor_divide = "(($1 - ($1 % $2 + $2) % $2) / $2)",
    .value.same = "coalesce(($1) = ($2), ($1) is null and ($2) is null)",
    .value.text[KIND_TEXT] = "cast($1 as varchar(65535))",
    .value.text[KIND_BOOLEAN] = "case when $1 then 'true' when not ($1) then 'false' end",
    .value.text[KIND_BINARY] = "to_hex($1)",
    .value.text[KIND_JSON] = "json_serialize($1)",
    .value.bytewise = "collate($1, 'case_sensitive')",
    .value.canonical[KIND_TEXT] = "rtrim($1)", /* Its = ignores trailing blanks. */
    .value.canonical[KIND_DECIMAL] = WITHOUT_LAST_ZEROS("cast($1 as varchar)"),
    /* No text of a float is promised to hold its last digit, so its hash goes with it. */
    .value.canonical[KIND_FLOAT] =
        "case when ($1) = 0 then '0' else cast($1 as varchar) || ' ' || cast(fnv_hash($1) as varchar) end",
    .value.canonical[KIND_TIMESTAMP_ZONED] = "cast(" IN_UTC("$1") " as varchar)",
    /* Hashed one by one, since no string may pass 65,535 bytes. */
    .value.row_field = "coalesce(md5($1), 'n')",
    .value.row_id = "md5($1)",

    .session.settings = SETTINGS,
    .session.failures = FAILURES,
    .session.facts = "select current_database(), current_schema(), current_setting('timezone')",
    .session.begin_read_only = "begin read only",
    .session.end_read_only = "commit",
    .session.begin_snapshot = "begin read only",

    .catalog.missing = "does not exist",
    .catalog.schemas = "select nspname from pg_namespace",
    .catalog.schemas_holding = "select distinct schemaname from pg_tables where tablename like $4",
    .catalog.tables = "select relname from pg_class c join pg_namespace n on n.oid = c.relnamespace "
                      "where nspname = lower($4) and relkind in ('r', 'v')",
    .catalog.create_schema = "create schema $1",
    .catalog.create_table = "create table $1 as $2",

    .usage.plan = "explain",
    .usage.read_plan = plan_of_redshift,
};

const Dialect REDSHIFT_DIALECT = {
    .name = "redshift",
    .lexicon = {.backslash_escapes = true,
                .dollar_quotes = true,
                .nested_comments = true,
                .hidden_columns = "$path $size $spectrum_oid"},
    .quote = '"',
    .except = "except",
    .write = {.refuses_alias = true},
    .ceiling = {.statements = BILLED_STATEMENTS},
    .spelling = &SPELLING,
};
