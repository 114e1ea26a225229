"""A random graph in production: real dbt builds it through outages and late rows."""

import json
import os
import re
import shlex
import shutil
import subprocess
from datetime import timedelta

from tests.graphs.history import History
from tests.graphs.queries import STAMP
from tests.graphs.record import DATABASE, for_dbt
from tests.migrations import real_dbt
from tests.migrations.databases import Postgres, SharedDuckDB


class Outages(History):
    """At least one pause is longer than any lookback."""

    def schedule(self):
        gaps = [24, 24, self.random.choice([96, 120])] + [72] * self.dice.has("second_outage", 0.3)
        self.random.shuffle(gaps)
        first = self.start + timedelta(days=1, hours=self.random.choice([0, 2, 6, 13, 22]))
        return [first + timedelta(hours=sum(gaps[:count])) for count in range(len(gaps) + 1)]


class DbtFailed(Exception):
    pass


class Production:
    def __init__(self, batchproof, graph, work):
        self.batchproof, self.graph, self.work = batchproof, graph, work
        self.folder = work / "project"
        if graph.adapter == "postgres":
            self.database = Postgres(DATABASE, "UTC")
        else:
            self.database = SharedDuckDB(work / f"{DATABASE}.duckdb", "UTC")
        self.incremental = [model.name for model in graph.built() if model.materialized == "incremental"]
        self.deploy(graph.projects["microbatch"])
        self.database.execute(graph.load)

    def deploy(self, files):
        self.files = for_dbt(self.graph, files)
        shutil.rmtree(self.folder, ignore_errors=True)
        real_dbt.write_project(self.folder, self.files, self.database.output)

    def load(self, at):
        for source, removes in self.graph.sources.items():
            real_dbt.refill(self.database, source, at, removes)

    def dbt(self, at, *arguments):
        if failures := real_dbt.run_dbt(self.folder, at, *arguments):
            raise DbtFailed(" ".join(failures[0].split()))

    def run_command(self, at, command):
        self.dbt(at, *shlex.split(command)[1:])

    def rows(self, name):
        """As dicts, without the stamp of the run."""
        header, *rows = self.database.rows(f"analytics.{name}")
        return [{column: value for column, value in zip(header, row, strict=True) if column != STAMP} for row in rows]

    def tables(self):
        return {model.name: self.rows(model.name) for model in self.graph.built()}

    def foresee(self, at):
        """What dbt builds for each incremental model from its parents as they are: anew, and in its next run."""
        twins = {}
        for name in self.incremental:
            twins |= {f"models/{name}__{kind}.sql": self.files[f"models/{name}.sql"] for kind in ("anew", "next")}
            self.database.execute(f"create table analytics.{name}__next as table analytics.{name}")
        real_dbt.write_project(self.folder, self.files | twins, self.database.output)
        self.dbt(at, "run", "--select", "*__anew", "*__next")
        real_dbt.write_project(self.folder, self.files, self.database.output)
        built = {name: (self.rows(f"{name}__anew"), self.rows(f"{name}__next")) for name in self.incremental}
        for name in self.incremental:
            self.database.execute(f"drop table analytics.{name}__anew; drop table analytics.{name}__next")
        return built

    def url(self):
        if self.graph.adapter == "postgres":
            return f"postgresql:///{DATABASE}"
        # dbt-duckdb keeps the file itself locked, and may write a format that is newer than batchproof's library.
        copy = self.work / "copy" / self.database.path.name
        shutil.rmtree(copy.parent, ignore_errors=True)
        copy.parent.mkdir()
        self.database.execute(
            f"attach '{copy}' as copied (storage_version 'v1.0.0'); "
            f"copy from database {DATABASE} to copied; detach copied"
        )
        return f"duckdb:{copy}"

    def verify(self, at, *flags):
        command = [self.batchproof, "verify", f"--db={self.url()}", f"--at={at}", "--json=-", *flags]
        environment = os.environ | {"TZ": "UTC"}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=600)
        return json.loads(done.stdout) | {"text": re.sub(r"(?m)^", "    ", done.stderr)}
