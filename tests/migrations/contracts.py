"""Models with an enforced contract: a replay must fail where real dbt does, and otherwise build dbt's table.

Needs a disposable PostgreSQL (tests/with-postgres) and DuckDB's C library in BATCHPROOF_LIBDUCKDB.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.migrations import real_dbt
from tests.migrations.databases import LibraryDuckDB, Postgres, SharedDuckDB, row_faults
from tests.migrations.seeds import config

RUNS = ["2025-03-03T06:00:00Z", "2025-03-04T06:00:00Z"]
# The second run is the first to see the rows from 7 on.
LOAD = """create schema history;
create table history.events as
select cast(n as integer) as id, cast(n + 0.125 as numeric(10,3)) as amount, cast('kind ' || n as text) as kind,
    happened, happened as _loaded_at
from (select n, timestamptz '2025-03-01 00:00:00+00' + n * interval '9 hours' as happened
      from generate_series(1, 8) as numbers(n)) as events;
"""
SOUND = {"id": "integer", "amount": "numeric(10,3)", "kind": "text", "happened": "timestamptz"}
LATER_NULL = {"kind": "nullif(kind, 'kind 8')"}
LATER_COPY = {"kind": "replace(kind, '8', '1')"}
# What each changes in the sound model: declared types, selected values, constraints on `kind` or the model, and config.
CASES = {
    "sound": {},
    "alias": {"types": {"kind": "string"}},
    "alias_off": {"types": {"kind": "string"}, "alias_types": False},
    "rounded": {"types": {"amount": "numeric(10,1)"}},
    "rounded_strictly": {"types": {"amount": "numeric(10,1)"}, "on_schema_change": "fail"},
    "sized_strictly": {"types": {"kind": "varchar(10)"}, "on_schema_change": "fail"},
    "too_long": {"types": {"kind": "varchar(6)"}, "values": {"kind": "replace(kind, '8', '88')"}},
    "narrower": {"types": {"id": "smallint"}},
    "wider": {"types": {"id": "bigint"}},
    "zoneless": {"types": {"happened": "timestamp"}},
    "undeclared": {"values": {"more": "1"}},
    "unselected": {"types": {"more": "integer"}},
    "not_null": {"values": LATER_NULL, "column": [{"type": "not_null"}]},
    "not_null_on_model": {"values": LATER_NULL, "model": [{"type": "not_null", "columns": ["kind"]}]},
    "unique": {"values": LATER_COPY, "column": [{"type": "unique"}]},
    "key": {"model": [{"type": "primary_key", "columns": ["id", "kind"]}]},
    "check": {"model": [{"type": "check", "expression": "id < 8"}]},
}


def case_files(name, case, adapter):
    values = {column: column for column in SOUND} | case.get("values", {})
    query = f"select {', '.join(f'{value} as {column}' for column, value in reversed(values.items()))}\n"
    query += "from {{ source('raw', 'events') }}\n"
    shared = {"materialized": "incremental", "on_schema_change": case.get("on_schema_change", "append_new_columns")}
    batches = {"incremental_strategy": "microbatch", "event_time": "happened", "batch_size": "day", "lookback": 1}
    batches |= {"begin": "2025-03-01", "unique_key": "id" if adapter == "postgres" else None}
    newer = "{% if is_incremental() %} where happened > (select max(happened) from {{ this }}) {% endif %}\n"
    entry = {
        "config": {"contract": {"enforced": True, "alias_types": case.get("alias_types", True)}},
        "constraints": case.get("model", []),
        "columns": [
            {"name": column, "data_type": kind, "constraints": case.get("column", []) * (column == "kind")}
            for column, kind in (SOUND | case.get("types", {})).items()
        ],
    }
    return {
        f"models/{name}_old.sql": config(**shared) + query + newer,
        f"models/{name}_new.sql": config(**shared, **batches) + query,
        f"models/{name}.yml": yaml.safe_dump({"models": [{"name": f"{name}_{age}"} | entry for age in ("old", "new")]}),
    }


def project(adapter):
    events = {"name": "events", "config": {"event_time": "happened", "loaded_at_field": "_loaded_at"}}
    files = {"dbt_project.yml": "name: shop\nprofile: shop\n"}
    files["models/sources.yml"] = yaml.safe_dump({"sources": [{"name": "raw", "tables": [events]}]})
    files["models/plain.sql"] = config(materialized="table") + "select * from {{ source('raw', 'events') }}\n"
    for name, case in CASES.items():
        files |= case_files(name, case, adapter)
    return files


def record(adapter, work):
    """Each model's table, or None where a run of it fails."""
    database = Postgres("contracts", "UTC") if adapter == "postgres" else SharedDuckDB(work / "dbt.duckdb", "UTC")
    real_dbt.write_project(work / adapter, project(adapter), database.output)
    database.execute(LOAD)
    failed = set()
    for at in RUNS:
        real_dbt.refill(database, "events", at, removes=False)
        failed |= {failure.split()[0] for failure in real_dbt.run_dbt(work / adapter, at, "run")}
    models = [f"{name}_{age}" for name in CASES for age in ("old", "new")]
    return {model: None if model in failed else database.rows(f"analytics.{model}") for model in models}


def faults(batchproof, adapter, tables, work):
    if adapter == "postgres":
        database, url = Postgres("contracts", "UTC"), "postgresql:///contracts"
    else:
        database, url = LibraryDuckDB(work / "replayed.duckdb", "UTC"), f"duckdb:{work}/replayed.duckdb"
    real_dbt.write_project(work / adapter, project(adapter), database.output)
    database.execute(real_dbt.whole_history(LOAD))
    for model, wanted in tables.items():
        side = "legacy" if model.endswith("_old") else "microbatch"
        command = [batchproof, "replay", *([model, "plain"] if side == "legacy" else ["plain", model]), f"--db={url}"]
        command += ["--keep", "--json=-", "--event-time=happened", *(f"--at={at}" for at in RUNS)]
        done = subprocess.run(command, cwd=work / adapter, capture_output=True, encoding="utf-8", timeout=600)
        report = json.loads(done.stdout)["models"][0]
        if (wanted is None) != (report["verdict"] == "error"):
            yield f"{model}: dbt {'builds it' if wanted else 'fails'}, and the replay says {report.get('error')}"
        elif wanted:
            yield from row_faults(model, wanted, database.rows(report["tables"][side]))


def main():
    batchproof, found = Path(sys.argv[1]).resolve(), []
    with tempfile.TemporaryDirectory() as work:
        for adapter in "postgres", "duckdb":
            tables = record(adapter, Path(work))
            found += [f"{adapter}: {fault}" for fault in faults(batchproof, adapter, tables, Path(work))]
            failing = [model for model, table in tables.items() if table is None]
            print(f"On {adapter}, dbt fails {len(failing)} of {len(tables)} models: {' '.join(failing)}")
    print(*found, f"{len(found)} faults", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
