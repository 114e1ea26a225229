#include "adapters/spelling.h"

static const ClockFunction CLOCK[] = {
    {"current_timestamp", CLOCK_KEYWORD, "($1)"},
    {"now transaction_timestamp statement_timestamp clock_timestamp", CLOCK_FUNCTION, "($1)"},
    {"current_date", CLOCK_KEYWORD, "cast($1 as date)"},
    {"localtimestamp", CLOCK_KEYWORD, "cast($1 as timestamp)"},
    {"current_time", CLOCK_KEYWORD, "cast($1 as timetz)"},
    {"localtime", CLOCK_KEYWORD, "cast($1 as time)"},
    {0},
};

/* Equal values of jsonb differ as text only in the zeros that end a fraction, so those go. The longest match wins,
 * and a string is matched whole and kept. Most values have no such zero, and are spared the cost. */
#define TRIM_ZEROS(text, string)                                                                            \
    "case when " text " collate \"C\" ~ '[.][0-9]*0(?![0-9])' then regexp_replace(" text " collate \"C\", " \
    "replace('(" string "|[.][0-9]*[1-9])0*|[.]0+', '/', chr(92)), chr(92) || '1', 'g') else " text " end"
/* With / for a backslash, whose meaning in a literal depends on a setting. An array's text escapes the escapes. */
#define JSON_STRING "\"(?:[^\"//]|//.)*\""
#define JSON_STRING_IN_ARRAY "//\"(?:[^\"//]|////(?://.|[^//]))*//\""

static const TypeNames TYPES[] = {
    {"json[],jsonb[]", KIND_OTHER, .text = TRIM_ZEROS("cast(cast($1 as jsonb[]) as text)", JSON_STRING_IN_ARRAY)},
    {0},
};

/* None of these changes what a query means. Going through pg_settings passes over those that a version lacks. As in
 * pg_dump, no idle timeout applies: one connection waits while another works. */
static const char *const SETTINGS[] = {
    "select set_config(name, wanted, false) from pg_settings join (values ('application_name', '$1'), "
    "('DateStyle', 'ISO'), ('extra_float_digits', '3'), ('jit', 'off'), ('synchronous_commit', 'off'), "
    "('default_transaction_isolation', 'read committed'), ('idle_session_timeout', '0'), "
    "('idle_in_transaction_session_timeout', '0')) "
    "as wishes (name, wanted) using (name)",
    /* The server then ends a query whose client was killed. */
    "set client_connection_check_interval = 500",
    NULL,
};

#define AS_BYTES(text) "(" text " collate \"C\")"

static const struct Spelling SPELLING = {
    .escape_prefix = true,
    .types = TYPES,
    .time.wall[KIND_DATE] = "cast($1 as timestamp)",
    .time.wall[KIND_TIMESTAMP] = "($1)",
    /* An interval spares the lookup of a zone's name for each row. */
    .time.wall[KIND_TIMESTAMP_ZONED] = "(($1) at time zone interval '0')",
    .time.wall[KIND_INTEGER] = "case when " IN_CALENDAR " "
                               "then to_timestamp($1) at time zone interval '0' end",
    .time.wall[KIND_TEXT] =
        "case when $1 collate \"C\" !~ '^ *[0-9]{4}([-/][0-9]{1,2}[-/][0-9]{1,2}|[0-9]{4})([ Tt]|$)' "
        "then null when $1 collate \"C\" ~* ':[0-9.]+ *(z|utc|[-+][0-9:]+) *$' "
        "then cast($1 as timestamptz) at time zone interval '0' else cast($1 as timestamp) end",
    .time.epoch = "case when isfinite($1) then cast(date_part('epoch', date_trunc('second', $1)) as bigint) "
                  "when $1 > 'epoch' then 9000000000000 when $1 < 'epoch' then -9000000000000 end",
    .time.microseconds = "case when isfinite($1) then "
                         "cast(cast(date_part('epoch', date_trunc('second', $1)) as bigint) as numeric) * 1000000 "
                         "+ cast(date_part('microseconds', $1) as bigint) % 1000000 end",
    .time.day = "cast($1 as date)",
    .time.wall_literal = "timestamp '$1'",
    .time.zoned_literal = "timestamptz '$1+00'",
    .time.clock = CLOCK,
    .time.clock_strings = true,
    .time.as_postgres = true,

    .value.to_integer = "cast($1 as bigint)",
    .value.to_float = "cast($1 as double precision)",
    .value.wide[KIND_INTEGER] = "cast($1 as numeric)",
    .value.floor_divide = "(($1 - ($1 % $2 + $2) % $2) / $2)",
    .value.same = "(($1) is not distinct from ($2))",
    /* It joins on IS NOT DISTINCT FROM pair by pair, but hashes arrays, in which NULL equals NULL too. */
    .value.same_in_join = "array[$1] = array[$2]",
    .value.text[KIND_TEXT] = "cast($1 as text)",
    .value.comparable[KIND_JSON] = AS_BYTES(TRIM_ZEROS("cast(cast($1 as jsonb) as text)", JSON_STRING)),
    .value.bytewise = AS_BYTES("$1"),
    .value.canonical[KIND_DECIMAL] = "cast(trim_scale($1) as text)",
    .value.canonical[KIND_FLOAT] = "cast(cast($1 as double precision) + 0 as text)", /* -0 + 0 is 0 */
    .value.canonical[KIND_BINARY] = "encode($1, 'hex')",
    .value.canonical[KIND_TIMESTAMP_ZONED] = "cast(($1) at time zone interval '0' as text)",
    .value.row_field = "(quote_nullable($1) || ',')",
    .value.row_id = AS_BYTES("md5($1)"),

    .session.settings = SETTINGS,
    .session.facts = "select current_database(), current_schema(), current_setting('TimeZone')",
    .session.read_only = "set default_transaction_read_only = on",
    .session.begin_read_only = "begin read only",
    .session.end_read_only = "commit",
    .session.begin_snapshot = "begin isolation level repeatable read, read only",
    .session.export_snapshot = "select pg_export_snapshot()",
    .session.import_snapshot = "set transaction snapshot $1",
    /* Shorter than the usual deadlock_timeout, after which the server might end dbt's transaction instead. */
    .session.wait_briefly = "set local lock_timeout = 400",
    .session.hold = "select pg_backend_pid()",
    .session.waiters = "select pid from pg_locks where not granted and locktype = 'relation' "
                       "and pg_blocking_pids(pid) && array[$1]",
    /* pg_class is read in the snapshot, while the two functions see the present. Lower numbers are the catalog's. */
    .session.replaced_tables =
        "select count(*) from pg_locks l left join (pg_class c join pg_namespace n on n.oid = c.relnamespace) "
        "on c.oid = l.relation where pid = pg_backend_pid() and locktype = 'relation' and relation >= 16384 "
        "and (c.oid is null or relfilenode <> pg_relation_filenode(c.oid) or format('%I.%I', nspname, relname) <> "
        "(pg_identify_object(cast('pg_class' as regclass), c.oid, 0)).identity)",
    .session.process = "select pg_backend_pid()",
    /* For a pooler that rolls back the transaction of a client that has left, and lends its session again. */
    .session.scrub = "rollback; begin; reset all; reset role; discard temp; select pg_advisory_unlock_all(); "
                     "commit; begin",
    .session.has_savepoints = true,

    /* coalesce turns a domain into its base type. */
    .catalog.type_of = "cast(pg_typeof(coalesce(typed.$1, null)) as text)",
    .catalog.types = "select $1 from (select 1) as one left join ($2) as typed on true",
    .catalog.describe_table =
        "select attname, case when typtype = 'd' then format_type(typbasetype, typtypmod) "
        "else format_type(atttypid, atttypmod) end from pg_attribute join pg_type t on t.oid = atttypid "
        "where attrelid = cast($1 as regclass) and attnum > 0 and not attisdropped order by attnum",
    .catalog.schemas = "select nspname from pg_namespace",
    .catalog.schemas_holding = "select distinct schemaname from pg_tables where tablename like $4",
    .catalog.tables = "select relname from pg_class c join pg_namespace n on n.oid = c.relnamespace "
                      "where nspname = $4 and relkind in ('r', 'p', 'v', 'm', 'f', 'S')",
    .catalog.create_schema = "create schema $1",
    .catalog.temporary_schema = "pg_temp",
    .catalog.create_table = "create unlogged table $1 as $2",
    .catalog.claim = "select pg_advisory_lock_shared($1)",
    .catalog.release = "select pg_advisory_unlock_shared($1)",
    .catalog.is_unclaimed = "select pg_try_advisory_xact_lock($1)",

    .usage.plan = "explain (verbose, format json)",
    .usage.measure = "explain (analyze, verbose, timing off, format json)",
    .usage.read_plan = plan_of_postgres,
    .usage.size = "select cast(nullif(reltuples, -1) as bigint), pg_relation_size(oid) from pg_class "
                  "where oid = cast($2 as regclass)",
};

const Dialect POSTGRES_DIALECT = {
    .name = "postgres",
    .lexicon = {.dollar_quotes = true, .nested_comments = true, .hidden_columns = "ctid xmin xmax cmin cmax tableoid"},
    .quote = '"',
    .except = "except",
    .column_case_counts = true,
    .functions_can_set = true,
    .write = {.row_address = "ctid", .standard_merge = true, .division_by_zero_fails = true},
    .spelling = &SPELLING,
};
