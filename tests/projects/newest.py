"""Hold what came with dbt 1.12, selectors.yml and dbt-duckdb's profile against real dbt.

newest.py BATCHPROOF

It runs in the Python that has dbt, on a copy of the project in newest/. The databases are local DuckDB files.
"""

import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import time_machine
import yaml

DOTENV = """\ufeff# A comment\r
export PLAIN=a b\r
  SPACED = padded   # a comment
HASH=a#b
EMPTY= # a comment
SINGLE='it\\'s \\n ${PLAIN}'
DOUBLE="tab\\t\\"quoted\\" \\q" # a comment
LINES="one
two"
FILLED=${PLAIN}/${UNSET:-default}/${UNSET}/$PLAIN/${OF_SHELL}/${EMPTY:-x}/${a:b}
BARE
BROKEN="closed" and more
AFTER=read
TWICE=1
TWICE=2
OF_SHELL=file
DBT_TARGET=dev
DBT_ENGINE_TARGET=prod
"""
# Row 2 arrives two days late, which the lookback in vars.yml does not reach.
EVENTS = [
    "1,2025-03-01 01:00:00,2025-03-01 02:00:00",
    "2,2025-03-01 03:00:00,2025-03-03 02:00:00",
    "3,2025-03-03 01:00:00,2025-03-03 02:00:00",
]
RUNS = {"2025-03-02T06:00:00Z": EVENTS[:1], "2025-03-03T06:00:00Z": EVENTS}
TERMS = [
    "selector:p*", "1+selector:config", "selector:pair,tag:mart", "old_events.sql", "file:new_events.sql.jinja",
    "1+exposure:weekly", "+exposure:newest.week*", "models/marts/old_events.sql.j2", "newest.history*+", "tag:unseen",
]  # fmt: skip
BATCHPROOF = Path(sys.argv[1]).absolute()
SHELL = {name: value for name, value in os.environ.items() if not name.startswith(("DBT_", "BATCHPROOF_DB"))}
SHELL.update(OF_SHELL="shell", DO_NOT_TRACK="1")


def dbt(*words):
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager  # noqa: PLC0415
    from dbt.cli.main import dbtRunner  # noqa: PLC0415 - importing it reads the working directory's .env

    done = dbtRunner().invoke([*words, "--log-level", "none"])
    if DuckDBConnectionManager._ENV:  # it would keep the files locked
        DuckDBConnectionManager._ENV.close()
        DuckDBConnectionManager.close_all_connections()
    if not done.success:
        sys.exit(f"dbt {' '.join(words)} failed: {done.exception or [result.message for result in done.result]}")
    return done.result


def batchproof(*words):
    return subprocess.run([BATCHPROOF, *words], env=SHELL, capture_output=True, encoding="utf-8", check=False)


def report(*words):
    return json.loads(batchproof(*words, "--json", "-").stdout)


def deliver(rows):
    Path("data").mkdir(exist_ok=True)
    Path("data/events.csv").write_text("\n".join(["id,ts,loaded", *rows]), encoding="utf-8")


def renderings():
    for flags in ([], ["--target", "dev", "--vars", "{given: 2025-03-04, late_days: 5}"], ["--target", "lake"]):
        for result in dbt("compile", "--select", "resource_type:model", "--exclude", "new_events", *flags):
            for way in ([], ["--manifest", "target/manifest.json"]):
                if way and result.node.name == "typed":  # JSON has lost the types of `meta`
                    continue
                done = batchproof("render", result.node.name, *flags, *way)
                label = " ".join(["render", result.node.name, *flags, *way])
                yield label, done.stdout.strip() or done.stderr, result.node.compiled_code.strip()


def selections():
    names = [entry["name"] for entry in yaml.safe_load(Path("selectors.yml").read_text(encoding="utf-8"))["selectors"]]
    for flags in [[], *(["--selector", name] for name in names), *(["--select", term] for term in TERMS)]:
        theirs = sorted(dbt("ls", "--resource-type", "model", "--output", "name", *flags))
        for way in ([], ["--manifest", "target/manifest.json"]):
            ours = sorted(model["name"] for model in report("audit", *flags, *way)["models"])
            yield " ".join(["audit", *flags, *way]), ours, theirs


def builds():
    """dbt builds both versions in the attached database, from a file that grows between the runs."""
    for now, rows in RUNS.items():
        deliver(rows)
        with time_machine.travel(now):
            dbt("run", "--target", "lake", "--select", "tag:mart")
    built = report("compare", "old_events", "new_events", "--target", "lake")["models"][0]
    replayed = report("replay", "old_events", "new_events", "--target", "lake", *(f"--at={now}" for now in RUNS))
    yield "compare", (built["verdict"], built["rows"]["legacy"], built["rows"]["microbatch"]), ("different", 3, 2)
    yield "replay", {side: replayed["models"][0]["rows"][side] for side in built["rows"]}, built["rows"]


def main():
    logging.getLogger("dotenv.main").setLevel(logging.ERROR)  # one line of DOTENV is broken on purpose
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(shutil.copytree(Path(__file__).parent / "newest", Path(scratch) / "project"))
        Path("../.env").write_text(DOTENV, encoding="utf-8")
        shutil.copytree("packages", "dbt_packages")
        os.environ.clear()
        os.environ.update(SHELL)
        deliver(EVENTS)
        results = [*renderings(), *selections(), *builds()]
    faults = [f"{label}:\n{ours}\ndbt has:\n{theirs}" for label, ours, theirs in results if ours != theirs]
    print(*faults, f"{len(results)} checks, {len(faults)} differences from dbt", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
