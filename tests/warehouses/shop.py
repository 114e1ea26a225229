"""A few source rows that part the strategies, and the pairs of models that are replayed over them."""

import datetime
from collections import Counter
from dataclasses import dataclass, field

RUNS = [datetime.datetime(2025, 3, day, 6, tzinfo=datetime.UTC) for day in (2, 3, 4)]

# id, note, and as days and hours of March 2025: happened, loaded, removed.
EVENTS = [
    (1, "steady", "01 10", "01 11", None),
    (2, "deleted", "02 01", "02 02", "03 01"),
    (3, "before update", "02 03", "02 04", "02 20"),
    (3, "after update", "02 03", "02 20", None),
    (4, "before move", "01 12", "01 13", "03 02"),
    (4, "after move", "03 01", "03 02", None),
    (5, "late", "01 20", "03 20", None),
    (6, "at midnight", "03 00", "03 01", None),
    (7, "no time", None, "01 09", None),
    (None, "no key", "02 05", "02 05", None),
    (8, "early", "09 09", "04 01", None),
    (9, "newest", "04 02", "04 03", None),
    (10, "old update", "01 05", "01 06", "04 01"),
    (10, "old updated", "01 05", "04 01", None),
]

SOURCES = """version: 2
sources:
  - name: raw
    tables:
      - name: events
        config: {loaded_at_field: loaded_at, event_time: happened_at}
      - name: untimed
        config: {loaded_at_field: loaded_at}
"""


def load_statements(engine):
    def time(text):
        literal = f"'2025-03-{text}:00:00+00:00'" if text else "null"
        return f"cast({literal} as {engine.zoned})"

    rows = [
        f"select cast({'null' if key is None else key} as integer) as id, cast('{note}' as {engine.text}) as note, "
        f"{time(happened)} as happened_at, {time(loaded)} as loaded_at, {time(removed)} as removed_at"
        for key, note, happened, loaded, removed in EVENTS
    ]
    return [f"create table raw.{name} as {' union all '.join(rows)}" for name in ("events", "untimed")]


def rows_of(run, table):
    """A note names its source row, so with the key it is all that has to be compared."""
    _, rows = run(f"select id, note from {table}")
    return Counter((None if key is None else int(key), note) for key, note in rows)


EVERYTHING = "select id, note, happened_at from {{ source('raw', 'events') }}"
UNFILTERED = "select id, note, happened_at from {{ source('raw', 'untimed') }}"


def when_incremental(condition):
    return EVERYTHING + " {% if is_incremental() %} where " + condition + " {% endif %}"


RECENT = when_incremental("happened_at >= '2025-03-02 00:00:00+00:00'")
NEWER = when_incremental("happened_at > (select max(happened_at) from {{ this }})")
FEW = when_incremental("note in ('after update', 'after move', 'no key', 'no time')")


@dataclass
class Model:
    config: dict
    sql: str

    def file(self):
        settings = ", ".join(f"{key}={value!r}" for key, value in self.config.items())
        return f"{{{{ config({settings}) }}}}\n{self.sql}\n"


def incremental(strategy, sql=RECENT, **config):
    return Model({"materialized": "incremental", "incremental_strategy": strategy, **config}, sql)


def microbatch(sql=EVERYTHING, begin="2025-03-01", **config):
    return incremental("microbatch", sql, event_time="happened_at", batch_size="day", begin=begin, **config)


@dataclass
class Pair:
    legacy: Model
    microbatch: Model
    diagnose: bool = False
    flags: dict = field(default_factory=dict)
    fails: bool = False  # in dbt, and so in the replay
    has_oracle: bool = True


def predicate(alias):
    return [f"{alias}happened_at >= '2025-03-02 00:00:00+00:00'"]


DEST = "DBT_INTERNAL_DEST."
TRUTHY = {"enable_truthy_nulls_equals_macro": True}
BY_DAY = {"field": "happened_at", "data_type": "timestamp", "granularity": "day"}
BY_ID = {"field": "id", "data_type": "int64", "range": {"start": 0, "end": 20, "interval": 2}}
RANKED = (
    "select id, note || case when row_number() over (order by happened_at, note) = 1 then ' first' else '' end "
    "as note, happened_at from {{ source('raw', 'events') }} where happened_at is not null"
)
JOINED = (
    "with these as (select * from {{ source('raw', 'events') }}),"
    " others as (select * from {{ source('raw', 'events') }})"
    " select these.id, these.note || coalesce(others.note, '') as note, these.happened_at"
    " from these left join others on others.id = these.id + 1"
)


def causes(**config):
    """Pairs whose diagnosis runs each kind of experiment."""
    merge = {"unique_key": "id"}
    return {
        "timing": Pair(incremental("merge", EVERYTHING, **merge), microbatch(**config), diagnose=True),
        "leftover filter": Pair(incremental("merge", NEWER, **merge), microbatch(NEWER, **config), diagnose=True),
        "window function": Pair(incremental("merge", RANKED, **merge), microbatch(RANKED, **config), diagnose=True),
        "filtered join": Pair(incremental("merge", JOINED, **merge), microbatch(JOINED, **config), diagnose=True),
        "logic and begin": Pair(
            incremental("merge", **merge), microbatch(EVERYTHING + " where id <> 9", "2025-03-02", **config), True
        ),
    }


def keyed(merge_alias=DEST, delete_alias=DEST):
    return {
        "append, delete+insert": Pair(incremental("append", NEWER), incremental("delete+insert", unique_key="id")),
        "predicates": Pair(
            incremental("merge", FEW, unique_key="id", incremental_predicates=predicate(merge_alias)),
            incremental("delete+insert", unique_key=["id"], incremental_predicates=predicate(delete_alias)),
        ),
    }


MERGED_COLUMNS = {
    "merged columns": Pair(
        incremental("merge", unique_key=["id"], merge_update_columns=["happened_at"]),
        incremental("merge", unique_key="id", merge_exclude_columns=["HAPPENED_AT"]),
        flags=TRUTHY,
    )
}
STRAYS = {"rows outside the batch": Pair(incremental("merge", unique_key="id"), microbatch(UNFILTERED), diagnose=True)}

PAIRS = {
    "snowflake": causes()
    | keyed()
    | MERGED_COLUMNS
    | STRAYS
    | {
        "overwrite, keyed batch": Pair(incremental("insert_overwrite"), microbatch(NEWER, unique_key="id")),
        "dynamic table": Pair(
            Model({"materialized": "dynamic_table", "target_lag": "1 hour"}, EVERYTHING),
            microbatch(incremental_predicates=["DBT_INTERNAL_TARGET.id > 2 or DBT_INTERNAL_TARGET.id = 1"]),
        ),
    },
    "redshift": causes()
    | keyed()
    | MERGED_COLUMNS
    | STRAYS
    | {"batch predicates": Pair(incremental("default"), microbatch(incremental_predicates=[DEST + "id > 2"]))},
    "duckdb": causes()
    | keyed(delete_alias="DBT_INCREMENTAL_TARGET.")
    | MERGED_COLUMNS
    | STRAYS
    | {
        "merge extras": Pair(
            incremental(
                "merge",
                unique_key="id",
                merge_update_condition=DEST + "id > 3",
                merge_insert_condition="DBT_INTERNAL_SOURCE.id < 9",
                merge_update_set_expressions={"note": DEST + "note || '!'"},
            ),
            incremental(
                "merge",
                unique_key="id",
                merge_clauses={
                    "when_matched": [
                        {"action": "delete", "condition": "DBT_INTERNAL_SOURCE.id = 4"},
                        {"action": "update", "mode": "by_name"},
                    ],
                    "when_not_matched": [
                        {"action": "insert", "mode": "by_name"},
                        {"by": "source", "action": "update", "set_expressions": {"note": "'gone'"}},
                    ],
                },
            ),
        )
    },
    "bigquery": causes(partition_by=BY_DAY)
    | MERGED_COLUMNS
    | {
        "rows outside the batch": Pair(
            incremental("merge", FEW, unique_key="id", incremental_predicates=predicate(DEST)),
            microbatch(UNFILTERED, partition_by=BY_DAY),
            diagnose=True,
        ),
        "dynamic partitions": Pair(
            incremental("insert_overwrite", FEW, partition_by=BY_ID),
            incremental(
                "insert_overwrite", FEW, partition_by=BY_DAY | {"granularity": "hour"}, event_time="happened_at"
            ),
        ),
        "static partitions, newest partition": Pair(
            incremental("insert_overwrite", partition_by=BY_DAY, partitions=["'2025-03-02'", "'2025-03-01'"]),
            incremental("insert_overwrite", when_incremental("happened_at >= _dbt_max_partition"), partition_by=BY_DAY),
        ),
    },
    "databricks": {
        "timing": causes()["timing"],
        "window function": causes()["window function"],
        "rows outside the batch": Pair(incremental("append", NEWER), microbatch(UNFILTERED), fails=True),
        "replace_where, overwrite": Pair(
            incremental("replace_where", incremental_predicates=predicate("")),
            incremental("insert_overwrite", FEW, partition_by="id"),
        ),
        "merge extras": Pair(
            incremental(
                "merge",
                unique_key="id",
                target_alias="t",
                source_alias="s",
                matched_condition="s.happened_at > t.happened_at",
                not_matched_condition="s.id < 9",
                not_matched_by_source_condition="t.id > 1",
                not_matched_by_source_action="update set t.note = 'gone'",
            ),
            incremental(
                "merge",
                "select id, note, happened_at {% if is_incremental() %}, 1 as extra {% endif %} "
                "from {{ source('raw', 'events') }}",
                unique_key="id",
                not_matched_by_source_action="delete",
                merge_with_schema_evolution=True,
            ),
        ),
        # dbt writes this as REPLACE ON or as a DELETE with a subquery, and Delta Lake has neither.
        "delete+insert": Pair(
            incremental("append", NEWER),
            incremental("delete+insert", unique_key="id", incremental_predicates=["note <> 'newest'"]),
            has_oracle=False,
        ),
    },
}
