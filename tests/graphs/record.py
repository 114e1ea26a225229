"""What real dbt builds from each side of a graph, run by run under a frozen clock. As a program, it fills the cache.

Needs a disposable PostgreSQL (tests/with-postgres).
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

from tests.graphs.generate import generate
from tests.graphs.graph import SIDES
from tests.migrations import real_dbt
from tests.migrations.databases import Postgres, SharedDuckDB
from tests.migrations.seeds import seed_range

DATABASE = "shop"
# A snapshot reads the database's clock through this macro of dbt's.
SNAPSHOT_CLOCK = "{% macro ADAPTER__snapshot_get_time() %}cast(current_timestamp as timestamp){% endmacro %}\n"


def record(graph, files, work):
    """The rows of each table and view after each run, and their definitions at the end; or else dbt's failures."""
    if graph.adapter == "postgres":
        database = Postgres(DATABASE, "UTC")
    else:
        database = SharedDuckDB(work / f"{DATABASE}.duckdb", "UTC")
    folder = work / "project"
    shutil.rmtree(folder, ignore_errors=True)  # dbt's partial parsing keeps the last project's YAML snapshots.
    real_dbt.write_project(folder, files, database.output)
    database.execute(graph.load)
    tables = {model.name: f"analytics.{model.name}" for model in graph.built()}
    runs = []
    for at in graph.runs:
        for source, removes in graph.sources.items():
            real_dbt.refill(database, source, at, removes)
        if failures := real_dbt.run_dbt(folder, at, "build"):
            return {"failures": failures}
        runs.append({name: database.rows(table) for name, table in tables.items()})
    return {"runs": runs, "definitions": {name: database.definition(table) for name, table in tables.items()}}


def for_dbt(graph, files):
    """The project with every clock frozen."""
    return real_dbt.frozen(files | {"macros/snapshot_clock.sql": SNAPSHOT_CLOCK.replace("ADAPTER", graph.adapter)})


def recorded_side(graph, side, folder, work):
    files = for_dbt(graph, graph.projects[side])
    inputs = [graph.adapter, files, graph.load, graph.runs]
    return real_dbt.cached(folder / "recorded", f"{graph.seed}-{side}", inputs, lambda: record(graph, files, work))


def recorded(graph, folder, work):
    """Each side's recording, from the cache in the folder if it is there."""
    return {side: recorded_side(graph, side, folder, work) for side in SIDES}


def failures(recording):
    return [failure for side in SIDES for failure in recording[side].get("failures", [])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for dbt's results")
    parser.add_argument("seeds", type=seed_range, nargs="+", help="such as 7 or 1-100")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for graph in (generate(seed) for seeds in options.seeds for seed in seeds):
            started = time.monotonic()
            failed = failures(recorded(graph, options.folder, Path(work)))
            outcome = f"dbt fails on {' '.join(failed[0].split())}" if failed else "recorded"
            print(f"seed {graph.seed}: {outcome}, {time.monotonic() - started:.1f} s", flush=True)


if __name__ == "__main__":
    sys.exit(main())
