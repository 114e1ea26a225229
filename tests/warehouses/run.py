#!/usr/bin/env python3
"""Run batchproof against what stands in for a warehouse. Needs a throwaway PostgreSQL: see with-postgres.

Each pair of models in shop.py is replayed there, and with --warehouse on PostgreSQL and SQLite. All three must leave
the tables that the adapter's own macros leave, and report the same. Then compare, verify, volume and clean run
there."""

import argparse
import importlib
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import bigquery_sources
import drills
import experiments
import kinds
import production
import shop
import table_causes
import tables
from bridge import Bridge
from engines import Engine, Refusal
from macros import Macros
from oracle import Oracle

ENGINES = {
    "snowflake": "Snowflake",
    "bigquery": "BigQuery",
    "databricks": "Databricks",
    "redshift": "Redshift",
    "duckdb": "DuckDB",
}
SIDES = ("legacy", "microbatch")
# A replay asks whether the old model has a real table by describing it, and here it has none.
REAL_TABLE_LOOKUP = re.compile(
    r"""(describe (query )?)?select \* from \S+\.[`"]?(legacy|old|staged)[`"]? as described where false limit 0""",
    re.IGNORECASE,
)
# `clean` asks where the models' dataset lies, and here dbt has not created it.
LOCATION_LOOKUP = re.compile(r"select @@location, count\(\*\) from \S+\.`public`\.__TABLES__")


class Postgres(Engine):
    url = "postgresql:///reference"
    text = "text"

    def __init__(self):
        self.psql("postgres", "create database reference")
        for statement in ["create schema raw", *shop.load_statements(self)]:
            self.run(statement)

    def psql(self, database, statement):
        command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", database, "-c", statement]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def run(self, statement):
        lines = self.psql("reference", statement).splitlines()
        return None, [[value or None for value in line.split("|")] for line in lines]


class SQLite(Engine):
    text = zoned = "text"

    def __init__(self, path):
        self.url = f"sqlite:{path}"
        self.connection = sqlite3.connect(path, isolation_level=None)
        for statement in shop.load_statements(self):
            self.run(statement.replace("raw.", ""))

    def run(self, statement):
        return None, self.connection.execute(statement).fetchall()


def summary(model):
    """What no engine may change in a report."""
    keys = ("verdict", "rows", "only_in_legacy", "only_in_microbatch", "against_full_refresh", "days")
    findings = sorted((finding["code"], finding["severity"], finding.get("rows")) for finding in model["findings"])
    return {key: model.get(key) for key in keys} | {"findings": findings}


class Suite:
    def __init__(self, options, directory):
        self.binary = options.batchproof.resolve()
        self.warehouse = options.warehouse
        self.directory = directory
        self.engine = getattr(importlib.import_module(f"engines.{self.warehouse}"), ENGINES[self.warehouse])()
        if options.driver:
            self.bridge = Bridge(self.engine, options.driver.resolve())
        else:
            vendor = getattr(importlib.import_module(f"vendors.{self.warehouse}"), ENGINES[self.warehouse])
            self.bridge = vendor(self.engine, directory)
        self.session = self.engine.connect()
        for statement in ["create schema raw", *shop.load_statements(self.engine)]:
            self.session.run(statement)
        packages = next(options.adapters.glob("lib/*/site-packages/dbt"))
        self.oracle = Oracle(self.warehouse, self.engine, Macros(packages, self.warehouse))
        self.places = {
            self.engine.dbms: (self.bridge.url, self.session.run),
            "PostgreSQL": (Postgres.url, Postgres().run),
            "SQLite": ((sqlite := SQLite(directory / "reference.db")).url, sqlite.run),
        }

    def batchproof(self, *arguments, url=None, flags=None):
        url = url or self.bridge.url
        command = [self.binary, *arguments, *(["--db", url] if url else flags or self.bridge.flags)]
        return subprocess.run(
            command, cwd=self.directory, env=self.bridge.environment, capture_output=True, text=True, timeout=1800
        )

    def report(self, *arguments, url=None):
        done = self.batchproof(*arguments, "--json", "-", url=url)
        models = json.loads(done.stdout)["models"] if done.stdout else []
        return (
            models[0]
            if models
            else {"verdict": "error", "error": f"status {done.returncode}: {done.stderr}", "findings": []}
        )

    def write_project(self, pair):
        models = self.directory / "models"
        models.mkdir(exist_ok=True)
        (self.directory / "dbt_project.yml").write_text(json.dumps({"name": "shop", "flags": pair.flags}))
        (models / "sources.yml").write_text(shop.SOURCES)
        for side in SIDES:
            (models / f"{side}.sql").write_text(getattr(pair, side).file())
        arguments = ["replay", *SIDES, "--event-time", "happened_at", "--warehouse", self.warehouse]
        arguments += [f"--at={run.isoformat()}" for run in shop.RUNS]
        for name in ("events", "untimed"):
            used = any(f"'{name}'" in getattr(pair, side).sql for side in SIDES)
            arguments += [f"--removed-at=raw.{name}=removed_at"] * used
        return arguments + ([] if pair.diagnose else ["--no-diagnose"])

    def check_replay(self, pair):
        arguments = self.write_project(pair)
        try:
            expected = {side: self.oracle.rows(getattr(pair, side), pair.flags) for side in SIDES if pair.has_oracle}
        except Refusal as refusal:
            if not pair.fails:
                yield f"dbt's own SQL failed: {refusal}"
            expected = {}
        if pair.fails and expected:
            yield "dbt's own SQL did not fail"
        first = None
        for place, (url, run) in self.places.items():
            model = self.report(*arguments, "--keep", url=url)
            if (model["verdict"] == "error") != pair.fails:
                yield f"on {place} the verdict is {model['verdict']}: {model.get('error')}"
            if model["verdict"] == "error":
                continue
            for side in SIDES:
                rows = shop.rows_of(run, model["tables"][side])
                wanted = expected.setdefault(side, rows)
                if rows != wanted:
                    yield f"on {place} the {side} table lacks {dict(wanted - rows)} and has {dict(rows - wanted)}"
            first = first or summary(model)
            for key, value in summary(model).items():
                if value != first[key]:
                    yield f"on {place} the report's {key} is {value}, not {first[key]}"

    def check_dry_run(self):
        done = self.batchproof(*self.write_project(shop.PAIRS[self.warehouse]["timing"]), "--dry-run")
        if done.returncode != 0 or "merge into" not in done.stdout:
            yield f"exit status {done.returncode}, and no merge is printed: {done.stderr}"

    def check_clean(self):
        merge = shop.incremental("merge", unique_key="id")
        model = self.report(*self.write_project(shop.Pair(merge, merge)), "--keep")
        done = self.batchproof("clean", "--kept")
        if done.returncode != 0:
            yield f"exit status {done.returncode}: {done.stderr}"
        try:
            self.session.run(f"select * from {model['tables']['legacy']}")
            yield "a kept table is still there"
        except Refusal:
            pass

    def checks(self):
        for name, pair in shop.PAIRS[self.warehouse].items():
            yield f"replay: {name}", self.check_replay(pair)
        yield "replay: dry run", self.check_dry_run()
        yield from drills.checks(self)
        yield from experiments.checks(self)
        yield from tables.checks(self)
        yield from table_causes.checks(self)
        yield from production.checks(self)
        yield from kinds.checks(self)
        yield from bigquery_sources.checks(self)
        yield from self.bridge.checks(self)
        yield "clean", self.check_clean()

    def unexpected_refusals(self):
        """batchproof passes over some failed statements, such as an experiment's, so each is looked at here."""
        lookups = (REAL_TABLE_LOOKUP, LOCATION_LOOKUP)
        refused = [each for each in self.bridge.refused if not any(lookup.fullmatch(each[0]) for lookup in lookups)]
        self.bridge.refused = []
        return [f"refused: {refusal}\n      in: {statement!r}" for statement, refusal in refused[:2]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warehouse", choices=ENGINES)
    parser.add_argument("--batchproof", type=Path, required=True)
    parser.add_argument(
        "--driver", type=Path, help="odbc_bridge.c, built; without it, the vendor's ADBC driver is used"
    )
    parser.add_argument("--adapters", type=Path, required=True, help="an environment that holds dbt's adapters")
    parser.add_argument("--only", default="", help="run the checks whose name matches this regular expression")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    os.environ["TZ"] = "UTC"
    time.tzset()
    outcomes = []
    with tempfile.TemporaryDirectory() as directory:
        suite = Suite(options, Path(directory))
        for name, check in suite.checks():
            if re.search(options.only, name):
                faults = list(check) + suite.unexpected_refusals()
                outcomes.append(not faults)
                print(f"{'FAIL' if faults else 'ok  '} {options.warehouse} {name}", *faults, sep="\n    ", flush=True)
        suite.engine.close()
    print(f"{options.warehouse}: {sum(outcomes)} of {len(outcomes)} passed, in {suite.bridge.count} statements")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
