#!/usr/bin/env python3
"""Hold --warehouse trino, athena or spark against dbt. Needs a throwaway PostgreSQL: see with-postgres.

batchproof connects to none of the three. So dbt builds each model of lake_models.py on a real engine, and a replay on
PostgreSQL, SQLite and DuckDB must leave the same rows, or fail where dbt fails."""

import argparse
import datetime
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import lake_models
import shop
from athena_materialization import Materialization
from bridge import Bridge
from dbt.cli.main import dbtRunner
from engines.duckdb import DuckDB
from macros import Macros
from run import Postgres, SQLite

DAY = datetime.timedelta(days=1)
BEGIN = datetime.datetime(2025, 3, 1, tzinfo=datetime.UTC)


class Lake:
    def __init__(self, options, directory):
        self.binary = options.batchproof.resolve()
        self.warehouse = options.warehouse
        self.directory = directory
        self.models = {
            name: case for name, case in lake_models.CASES[self.warehouse].items() if re.search(options.only, name)
        }
        if self.warehouse == "spark":
            from engines.spark import Spark

            self.engine = Spark()
        else:
            from engines.trino import Trino

            self.engine = Trino(options.trino.resolve())
        for schema in ("raw", "built"):
            self.engine.run(f"create schema {schema}")
        duckdb = DuckDB()
        session = duckdb.connect()
        for statement in ["create schema raw", *shop.load_statements(duckdb)]:
            session.run(statement)
        self.places = {
            "PostgreSQL": (Postgres.url, Postgres().run),
            "SQLite": ((sqlite := SQLite(directory / "reference.db")).url, sqlite.run),
            "DuckDB": (Bridge(duckdb, options.driver.resolve()).url, session.run),
        }

    def write(self, path, text):
        (self.directory / path).parent.mkdir(exist_ok=True)
        (self.directory / path).write_text(text)

    def write_project(self):
        output = lake_models.ATHENA_OUTPUT if self.warehouse == "athena" else self.engine.output
        self.write("profiles.yml", json.dumps({"shop": {"target": "t", "outputs": {"t": output}}}))
        self.write("dbt_project.yml", json.dumps({"name": "shop", "profile": "shop"}))
        self.write("models/sources.yml", shop.SOURCES)
        self.write("models/whole.sql", shop.Model({"materialized": "table"}, shop.EVERYTHING).file())
        self.write("models/macros.sql", f"select {', '.join(lake_models.MACRO_CALLS)}")
        for name, case in self.models.items():
            self.write(f"models/{name}.sql", case.model.file())

    def batchproof(self, *arguments):
        return subprocess.run([self.binary, *arguments], cwd=self.directory, capture_output=True, text=True)

    def dbt(self, *arguments):
        folders = ["--project-dir", str(self.directory), "--profiles-dir", str(self.directory)]
        level = "debug" if os.environ.get("TRACE") else "none"
        done = dbtRunner().invoke([*arguments, *folders, "--log-level", level, "--no-send-anonymous-usage-stats"])
        if done.exception:
            raise done.exception
        return done.result

    def load_sources(self, now):
        time = f"cast('{now}' as {self.engine.zoned})"
        for statement in shop.load_statements(self.engine):
            table, rows = re.fullmatch(r"create table (\S+) as (.*)", statement).groups()
            columns = "*"
            if self.warehouse == "athena":  # a Hive table has no zoned time
                columns = "id, note, cast(happened_at as timestamp(6)) as happened_at"
            self.engine.run(f"drop table if exists {table}")
            self.engine.run(
                f"create table {table} as select {columns} from ({rows}) as history "
                f"where loaded_at <= {time} and (removed_at is null or removed_at > {time})"
            )

    def build(self):
        """The table of each model after the shop's runs, and why dbt failed on some."""
        tables = {name: f"built.{name}" for name in self.models}
        failures = {}
        if self.warehouse == "athena":
            packages = Path(sys.modules["dbt.cli.main"].__file__).parents[1]
            athena = Materialization(self.engine, Macros(packages, "athena"), self.dbt("parse"))
            tables = {name: athena.table(name) for name in self.models}
        for now in shop.RUNS:
            self.load_sources(now)
            today = now.replace(hour=0)
            start, end = BEGIN if now == shop.RUNS[0] else today - DAY, today + DAY
            names = [name for name in self.models if name not in failures]
            if self.warehouse == "athena":
                failures |= athena.run(names, start, end)
            elif names:
                window = ["--event-time-start", str(start.date()), "--event-time-end", str(end.date())]
                results = self.dbt("run", "--select", *names, *window)
                failures |= {each.node.name: each.message for each in results if each.status != "success"}
        return tables, failures

    def check_model(self, name, table, failure):
        case = self.models[name]
        if (failure is not None) != case.fails:
            yield f"dbt failed: {failure}" if failure else "dbt did not fail"
            return
        wanted = None if case.fails else shop.rows_of(self.engine.run, table)
        arguments = ["replay", "whole", name, "--no-diagnose", "--keep", "--json", "-"]
        arguments += [f"--at={run.isoformat()}" for run in shop.RUNS]
        used = ["events", *["untimed"] * ("'untimed'" in case.model.sql)]
        arguments += [f"--removed-at=raw.{source}=removed_at" for source in used]
        for place, (url, run) in self.places.items():
            if place in case.unlike:
                continue
            done = self.batchproof(*arguments, "--db", url)
            report = json.loads(done.stdout)
            model = (report["models"] or [{"verdict": "error", "error": done.stderr}])[0]
            if report["warehouse"] != self.warehouse or (model["verdict"] == "error") != case.fails:
                yield f"on {place}, as {report['warehouse']}, the verdict is {model['verdict']}: {model.get('error')}"
            elif not case.fails and (rows := shop.rows_of(run, model["tables"]["microbatch"])) != wanted:
                yield f"on {place} the table lacks {dict(wanted - rows)} and has {dict(rows - wanted)}"

    def convert(self):
        for name in (name for name, case in self.models.items() if case.converts):
            done = self.batchproof("convert", name, "--begin", "2025-03-01", "--lookback", "1", "--write")
            if done.returncode != 0:
                yield f"{name}: {done.stdout}{done.stderr}"

    def compiled(self, name):
        return self.dbt("compile", "--select", name, "--no-populate-cache", "--no-introspect")[0].node.compiled_code

    def check_macros(self):
        queries = [self.compiled("macros"), self.batchproof("render", "macros").stdout]
        (their_columns, [theirs]), (our_columns, [ours]) = map(self.engine.run, queries)
        for i, call in enumerate(lake_models.MACRO_CALLS):
            wanted, given = (theirs[i], their_columns[i][1]), (ours[i], our_columns[i][1])
            if wanted != given:
                yield f"{call} gives {given}, and in dbt {wanted}"

    def check_filter(self):
        from dbt.adapters.base.relation import EventTimeFilter
        from dbt.adapters.factory import get_relation_class_by_name

        source = self.dbt("parse").sources["source.shop.raw.events"]
        window = EventTimeFilter(field_name="happened_at", start=BEGIN, end=BEGIN + DAY)
        relation = get_relation_class_by_name(self.warehouse).create(source.database, source.schema, source.name)
        wanted = relation.replace(event_time_filter=window)
        self.write("models/filtered.sql", shop.microbatch().file())
        given = self.batchproof("render", "filtered", "--at", "2025-03-01T06:00").stdout
        if f"from {wanted}\n" not in given.replace(";", "\n"):
            yield f"dbt has {wanted}, and render has {given}"

    def checks(self):
        self.write_project()
        yield "convert", self.convert()
        tables, failures = self.build()
        for name in self.models:
            yield f"replay: {name}", self.check_model(name, tables[name], failures.get(name))
        yield "macros", self.check_macros()
        yield "filter", self.check_filter()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warehouse", choices=lake_models.CASES)
    parser.add_argument("--batchproof", type=Path, required=True)
    parser.add_argument("--driver", type=Path, required=True, help="odbc_bridge.c, built")
    parser.add_argument("--trino", type=Path, help="an environment that holds trino-server")
    parser.add_argument("--only", default="", help="build the models whose name matches this regular expression")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    os.environ["TZ"] = "UTC"
    time.tzset()
    outcomes = []
    with tempfile.TemporaryDirectory() as directory:
        lake = Lake(options, Path(directory))
        try:
            for name, check in lake.checks():
                faults = list(check)
                outcomes.append(not faults)
                print(f"{'FAIL' if faults else 'ok  '} {options.warehouse} {name}", *faults, sep="\n    ", flush=True)
        finally:
            lake.engine.close()
    print(f"{options.warehouse}: {sum(outcomes)} of {len(outcomes)} passed")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
