"""What real dbt builds from a migration, run by run under a frozen clock."""

import csv
import io
import os
import shutil
import time
from pathlib import Path

import duckdb
import psycopg2
import time_machine
import yaml
from dbt.cli.main import dbtRunner

SOURCES = ["events", "users"]
# The database's clock cannot be frozen from here, so for dbt these two read Python's.
FROZEN = {
    "current_timestamp": "cast('{{ run_started_at }}' as timestamptz)",
    "current_date": "cast(cast('{{ run_started_at }}' as timestamptz) as date)",
}


class Postgres:
    """A fresh database on the server that PGHOST, PGPORT and PGUSER name."""

    def __init__(self, name, zone):
        server = psycopg2.connect(dbname="postgres")
        server.autocommit = True
        server.cursor().execute(f"drop database if exists {name} with (force)")
        server.cursor().execute(f"create database {name}")
        server.cursor().execute(f"alter database {name} set timezone = '{zone}'")
        server.close()
        self.connection = psycopg2.connect(dbname=name, options="-c timezone=UTC")
        self.connection.autocommit = True
        address = {"host": os.environ["PGHOST"], "port": int(os.environ["PGPORT"]), "user": os.environ["PGUSER"]}
        self.output = {"type": "postgres", "password": "", "dbname": name, "schema": "analytics", **address}

    def execute(self, script):
        self.connection.cursor().execute(script)

    def rows(self, table):
        text = io.StringIO()
        self.connection.cursor().copy_expert(f"copy (table {table}) to stdout csv header", text)
        return list(csv.reader(text.getvalue().splitlines()))


class SharedDuckDB:
    """The same emptied file each time, since dbt-duckdb keeps it open for as long as the process lives."""

    def __init__(self, path, zone):
        self.path = path
        self.connection = duckdb.connect(str(path))
        self.execute("".join(f"drop schema if exists {name} cascade;" for name in ("analytics", "raw", "history")))
        self.execute(f"set global timezone = '{zone}'; set session timezone = 'UTC'; set threads = 1")
        self.output = {"type": "duckdb", "path": str(path), "schema": "analytics"}

    def execute(self, script):
        self.connection.execute(script)

    def rows(self, table):
        return duckdb_rows(self, table)


def duckdb_rows(database, table):
    file = database.path.with_suffix(".csv")
    database.execute(f"copy (from {table}) to '{file}' (header)")
    return list(csv.reader(file.read_text(encoding="utf-8").splitlines()))


def write_project(folder, files, output):
    shutil.rmtree(folder / "models", ignore_errors=True)
    (folder / "models").mkdir(parents=True)
    profile = yaml.safe_dump({"shop": {"target": "test", "outputs": {"test": output}}})
    for name, text in {**files, "profiles.yml": profile}.items():
        (folder / name).write_text(text, encoding="utf-8")


def frozen_files(migration):
    files = migration.files | {"models/full_refresh.sql": migration.files["models/legacy.sql"]}
    for word, replacement in FROZEN.items():
        files = {name: text.replace(word, replacement) for name, text in files.items()}
    return files


def run_dbt(folder, at, models):
    """Return what dbt said of each model that failed."""
    places = ["--project-dir", str(folder), "--profiles-dir", str(folder)]
    quietly = ["--log-level=none", "--log-level-file=none", "--no-write-json", "--no-send-anonymous-usage-stats"]
    with time_machine.travel(at, tick=False):
        outcome = dbtRunner().invoke(["run", *places, *quietly, "--select", *models])
    if outcome.exception:
        raise outcome.exception
    return [f"{result.node.name} at {at}: {result.message}" for result in outcome.result if result.status != "success"]


def record(migration, work: Path):
    """The three final tables, each with its header first; or else the first run's failures."""
    os.environ["TZ"] = "UTC"
    time.tzset()
    folder = work / migration.adapter  # one for all seeds, so that dbt parses its own macros only once
    if migration.adapter == "postgres":
        database = Postgres("recorded", migration.session_zone)
    else:
        database = SharedDuckDB(work / "recorded.duckdb", migration.session_zone)
    write_project(folder, frozen_files(migration), database.output)
    database.execute(f"{migration.load} create schema raw;")
    for name in SOURCES:
        database.execute(f"create table raw.{name} as select * from history.{name} where false")
    for at in migration.runs:
        for name in SOURCES:
            present = f"_loaded_at <= '{at}' and (_removed_at is null or _removed_at > '{at}')"
            database.execute(
                f"truncate raw.{name}; insert into raw.{name} select * from history.{name} where {present}"
            )
        if at == migration.cutover:
            database.execute("create table analytics.microbatch as select * from analytics.legacy")
        models = (
            ["+legacy"]
            + ["microbatch"] * (at >= (migration.cutover or ""))
            + ["full_refresh"] * (at == migration.runs[-1])
        )
        if failures := run_dbt(folder, at, models):
            return {"failures": failures}
    return {"tables": {name: database.rows(f"analytics.{name}") for name in ("legacy", "microbatch", "full_refresh")}}
