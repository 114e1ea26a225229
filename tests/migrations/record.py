"""What real dbt builds from a migration, run by run under a frozen clock."""

import dataclasses
from pathlib import Path

from tests.migrations import real_dbt
from tests.migrations.databases import Postgres, SharedDuckDB

SOURCES = ["events", "users"]


def open_project(migration, files, work: Path):
    """The folder of a project with these files, and an empty database but for the migration's history."""
    folder = work / migration.adapter  # one for all seeds, so that dbt parses its own macros only once
    if migration.adapter == "postgres":
        database = Postgres("recorded", migration.session_zone)
    else:
        database = SharedDuckDB(work / "recorded.duckdb", migration.session_zone)
    real_dbt.write_project(folder, real_dbt.frozen(files), database.output)
    database.execute(migration.load)
    return folder, database


def record(migration, work: Path):
    """The three final tables, each with its header first; or else the first run's failures."""
    files = migration.files | {"models/full_refresh.sql": migration.files["models/legacy.sql"]}
    folder, database = open_project(migration, files, work)
    for at in migration.runs:
        for name in SOURCES:
            real_dbt.refill(database, name, at)
        if at == migration.cutover:
            database.execute("create table analytics.microbatch as select * from analytics.legacy")
        models = (
            ["+legacy"]
            + ["microbatch"] * (at >= (migration.cutover or ""))
            + ["full_refresh"] * (at == migration.runs[-1])
        )
        if failures := real_dbt.run_dbt(folder, at, "run", "--select", *models):
            return {"failures": failures}
    return {"tables": {name: database.rows(f"analytics.{name}") for name in ("legacy", "microbatch", "full_refresh")}}


def recorded(migration, cache, work):
    code = [Path(file).read_text(encoding="utf-8") for file in (__file__, real_dbt.__file__)]
    inputs = [dataclasses.asdict(migration), code]
    return real_dbt.cached(cache, migration.seed, inputs, lambda: record(migration, work))
