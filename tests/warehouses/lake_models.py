"""The models that lakes.py has dbt build. Their SQL runs on every engine."""

from dataclasses import dataclass

from shop import EVERYTHING, FEW, NEWER, UNFILTERED, Model, incremental, microbatch, when_incremental

# Nothing connects with it.
ATHENA_OUTPUT = {
    "type": "athena",
    "database": "iceberg",
    "schema": "built",
    "region_name": "none",
    "s3_staging_dir": "s3://none/",
}


@dataclass
class Case:
    model: Model
    fails: bool = False
    converts: bool = False  # `convert` rewrites it before dbt sees it
    unlike: tuple = ()  # engines on which the replay cannot tell


def with_last(column, sql=EVERYTHING):
    return sql.replace("happened_at from", f"happened_at, {column} from", 1)


DAY = "date(happened_at) as happened_on"
DAILY = with_last(DAY)
SOME = when_incremental("id > 2 or id is null")
NARROWING = "select id, note {% if not is_incremental() %}, happened_at {% endif %} from {{ source('raw', 'events') }}"
WIDENING = "select id, note {% if is_incremental() %}, happened_at {% endif %} from {{ source('raw', 'events') }}"
TWICE = f"select * from ({EVERYTHING}) as a union all select * from ({EVERYTHING}) as b"
KEY = {"unique_key": "id"}


def by_default(sql, **config):
    return Model({"materialized": "incremental", **config}, sql)


def merges(table, **kind):
    """`table` is what a predicate calls it."""
    kind |= KEY
    return {
        "merged": Case(incremental("merge", SOME, **kind)),
        "merged_twice": Case(incremental("merge", TWICE, **kind), fails=True),
        "merged_but_note": Case(incremental("merge", SOME, merge_exclude_columns=["NOTE"], **kind)),
        "merged_where": Case(incremental("merge", FEW, incremental_predicates=[f"{table}.id > 3"], **kind)),
        "merged_where_string": Case(
            incremental("merge", FEW, incremental_predicates=f"{table}.id > 3", **kind), fails=True
        ),
    }


def partitioned(key):
    by_day = {key: ["happened_on"]}
    return {
        "default_keyed": Case(by_default(FEW, **KEY)),
        "overwrite_unpartitioned": Case(incremental("insert_overwrite", FEW)),
        "overwrite_days": Case(incremental("insert_overwrite", with_last(DAY, FEW), **by_day)),
        "batches": Case(microbatch(DAILY, **by_day)),
        "batches_leftover_filter": Case(microbatch(with_last(DAY, NEWER), **by_day)),
        "batches_uncut": Case(microbatch(with_last(DAY, UNFILTERED), **by_day)),
        "batches_share_partitions": Case(microbatch(with_last("id % 2 as parity"), **{key: ["parity"]})),
        "batches_unpartitioned": Case(microbatch(), fails=True),
        "merged_plain_table": Case(incremental("merge", SOME, **KEY), fails=True),
        "converted": Case(incremental("append", with_last(DAY, NEWER), event_time="happened_at"), converts=True),
    }


ICEBERG = {"table_type": "iceberg"}

CASES = {
    "trino": merges("DBT_INTERNAL_DEST")
    | {
        "default_keyed": Case(by_default(FEW, **KEY)),
        "merged_keyless": Case(incremental("merge", FEW)),
        "deleted_keys": Case(incremental("delete+insert", SOME, **KEY)),
        "deleted_keys_where": Case(
            incremental("delete+insert", FEW, unique_key=["id"], incremental_predicates=["id > 3 or id = 1"])
        ),
        "overwrite": Case(incremental("insert_overwrite", FEW), fails=True),
        "batches": Case(microbatch()),
        "batches_uncut": Case(microbatch(UNFILTERED)),
        "batches_where": Case(microbatch(incremental_predicates=["id > 2 or id = 1"])),
        "batches_read_after_delete": Case(microbatch(NEWER)),
        "batches_read_before_delete": Case(microbatch(NEWER, views_enabled=False)),
        "batches_keyed": Case(microbatch(NEWER, **KEY)),
        "column_dropped": Case(incremental("append", NARROWING, on_schema_change="sync_all_columns")),
        "column_missing": Case(incremental("append", NARROWING), fails=True),
        "converted": Case(incremental("append", NEWER), converts=True),
    },
    "athena": merges("target", **ICEBERG)
    | partitioned("partitioned_by")
    | {
        "default_partitioned": Case(by_default(with_last(DAY, FEW), partitioned_by=["happened_on"], **KEY)),
        "default_iceberg": Case(by_default(FEW, **ICEBERG), fails=True),
        "partition_not_last": Case(microbatch(partitioned_by=["note"]), fails=True),
        "partition_string": Case(microbatch(DAILY, partitioned_by="happened_on"), fails=True),
        "partition_null_text": Case(
            incremental("insert_overwrite", with_last("nullif(note, 'steady') as part"), partitioned_by=["part"]),
            fails=True,
            unlike=("SQLite",),  # whose columns have no types
        ),
        "merged_keyless": Case(incremental("merge", FEW, **ICEBERG), fails=True),
        "merged_by_conditions": Case(
            incremental(
                "merge",
                SOME,
                delete_condition="src.id = 10",
                update_condition="src.happened_at > target.happened_at",
                insert_condition="src.id < 9",
                **ICEBERG | KEY,
            )
        ),
        "merged_by_rules": Case(
            incremental("merge", SOME, merge_update_columns_rules={"note": "append"}, **ICEBERG | KEY)
        ),
        "merged_where_or": Case(
            incremental("merge", FEW, incremental_predicates=["target.id = 3 or target.id = 1"], **ICEBERG | KEY)
        ),
        "batches_merged": Case(microbatch(**ICEBERG | KEY)),
        "batches_merged_where": Case(microbatch(insert_condition="src.id > 3", **ICEBERG | KEY)),
        "batches_keyless": Case(microbatch(**ICEBERG), fails=True),
        "converted_iceberg": Case(incremental("merge", NEWER, **ICEBERG | KEY), converts=True),
    },
    "spark": merges("DBT_INTERNAL_DEST", file_format="delta")
    | partitioned("partition_by")
    | {
        "batches_delta": Case(microbatch(DAILY, partition_by="happened_on", file_format="delta")),
        "column_added": Case(incremental("append", WIDENING, on_schema_change="append_new_columns")),
        "column_missing": Case(incremental("append", NARROWING, on_schema_change="append_new_columns"), fails=True),
        "column_dropped": Case(incremental("append", NARROWING, on_schema_change="sync_all_columns"), fails=True),
    },
}

EARLY, LATE = "cast('2024-12-28 23:30:10.5' as timestamp)", "cast('2025-04-06 01:10:05' as timestamp)"
PARTS = ["second", "minute", "hour", "day", "week", "month", "quarter", "year"]
MACRO_CALLS = [
    f"{{{{ dbt.{call} }}}}"
    for call in [
        *(f"dateadd({part!r}, -3, {EARLY!r})" for part in PARTS),
        "dateadd('day', 2, \"date '2025-03-01'\")",
        *(f"datediff({a!r}, {b!r}, {part!r})" for part in PARTS for a, b in [(EARLY, LATE), (LATE, EARLY)]),
        f"date_trunc('month', {LATE!r})",
        *(f"cast('1', dbt.type_{name}())" for name in ["string", "float", "numeric", "int", "bigint"]),
        "safe_cast(\"'12'\", dbt.type_int())",
        "hash(\"'é'\")",
        "right(\"'abc'\", 2)",
        "split_part(\"'a|b|c'\", \"'|'\", 2)",
        "concat([\"'a'\", \"'b'\"])",
        "any_value(1)",
        "listagg(\"'a'\", \"','\", limit_num=1)",
        "array_append(dbt.array_construct([1, 2]), 3)",
        "array_concat(dbt.array_construct([1]), dbt.array_construct([2]))",
        "current_timestamp() ~ ' is null'",
    ]
]
