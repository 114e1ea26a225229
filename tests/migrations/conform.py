"""Run real dbt and `batchproof replay` on seeded random migrations, and demand equal tables.

Needs a disposable PostgreSQL (tests/with-postgres) and DuckDB's C library in BATCHPROOF_LIBDUCKDB.
"""

import argparse
import dataclasses
import hashlib
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import record
from generate import generate


class LibraryDuckDB:
    """A fresh file, written and read by the library that batchproof loads, which need not be Python's version."""

    def __init__(self, path, zone):
        self.path = path
        self.output = {"type": "duckdb", "path": str(path), "schema": "analytics", "settings": {"TimeZone": zone}}

    def execute(self, script):
        command = [sys.executable, "-S", Path(__file__).with_name("run_in_duckdb.py"), self.path]
        subprocess.run(command, input=f"set timezone = 'UTC'; {script}", encoding="utf-8", check=True)

    def rows(self, table):
        return record.duckdb_rows(self, table)


def recorded(migration, cache, work):
    """dbt takes nearly all of the time, so its result is kept for as long as nothing that went into it changes."""
    versions = [version(package) for package in ("dbt-core", "dbt-postgres", "dbt-duckdb", "duckdb")]
    inputs = json.dumps([dataclasses.asdict(migration), versions, Path(record.__file__).read_text(encoding="utf-8")])
    file = cache / f"{migration.seed}-{hashlib.sha256(inputs.encode()).hexdigest()[:16]}.json"
    if not file.exists():
        file.write_text(json.dumps(record.record(migration, work)), encoding="utf-8")
    return json.loads(file.read_text(encoding="utf-8"))


def replay(batchproof, migration, database, folder):
    """Return the exit status and the model's report. The folder is left with all that repeats the run."""
    load = migration.load.replace("schema history", "schema raw").replace("history.", "raw.")
    flags = [f"--at={at}" for at in migration.runs] + [f"--cutover={migration.cutover}"] * bool(migration.cutover)
    flags += [f"--removed-at=raw.{name}=_removed_at" for name in record.SOURCES if f"'{name}')" in str(migration.files)]
    command = [str(batchproof), "replay", "legacy", "microbatch", "--profiles-dir=.", "--keep", "--json=report.json"]
    command += [f"--warehouse={migration.adapter}", *flags]
    notes = {"load.sql": load, "command": f"# session time zone: {migration.session_zone}\n{shlex.join(command)}\n"}
    record.write_project(folder, migration.files | notes, database.output)
    database.execute(load)
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=600)
    report = folder / "report.json"
    models = json.loads(report.read_text(encoding="utf-8"))["models"] if report.exists() else []
    return done.returncode, models[0] if models else {"verdict": None, "error": done.stderr.strip()[-500:]}


def bag(rows):
    return Counter(map(tuple, rows))


def faults(expected, status, model, database):
    if "failures" in expected:
        failed = [failure.split()[0] for failure in expected["failures"]]
        if (status, model["verdict"]) != (2, "error") or not any(name in model["error"] for name in failed):
            yield f"dbt fails ({expected['failures'][0]}), but batchproof says: {model.get('error', model['verdict'])}"
        return
    if model["verdict"] not in ("identical", "different"):
        yield f"dbt succeeds, but batchproof exits with {status}: {model['error']}"
        return
    tables = {name: bag(rows) for name, rows in expected["tables"].items()}
    for name, wanted in tables.items():
        built = bag(database.rows(model["tables"][name]))
        for rows, fault in (wanted - built, "lacks"), (built - wanted, "adds"):
            if rows:
                yield f"{name} {fault} {rows.total()} rows, such as {','.join(min(rows))}"
    wanted = [(tables["legacy"] - tables["microbatch"]).total(), (tables["microbatch"] - tables["legacy"]).total()]
    reported = [model["only_in_legacy"], model["only_in_microbatch"]]
    if reported != wanted or (status, model["verdict"]) != ((1, "different") if any(wanted) else (0, "identical")):
        yield f"{model['verdict']} by {reported} rows with exit status {status}, where dbt's tables differ by {wanted}"
    explained = sum(finding.get("rows", 0) for finding in model["findings"] if finding["severity"] == "error")
    if explained != sum(reported):
        yield f"the causes account for {explained} rows of {sum(reported)}"


def check(options, migration, expected):
    """DuckDB's behaviour is replayed twice: on DuckDB, and on PostgreSQL with --warehouse."""
    for engine in sorted({migration.adapter, "postgres"}):
        folder = options.folder / f"{migration.seed}-on-{engine}"
        shutil.rmtree(folder, ignore_errors=True)
        if engine == "postgres":
            database = record.Postgres("replayed", migration.session_zone)
        else:
            database = LibraryDuckDB(folder / "shop.duckdb", migration.session_zone)
        status, model = replay(options.batchproof, migration, database, folder)
        found = list(faults(expected, status, model, database))
        yield from (f"on {engine}: {fault}" for fault in found)
        if not found and not options.keep:
            shutil.rmtree(folder)


def seed_range(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batchproof", type=lambda text: Path(text).resolve())
    parser.add_argument("folder", type=lambda text: Path(text).resolve(), help="for dbt's results and failed projects")
    parser.add_argument("seeds", type=seed_range, nargs="+", help="such as 7 or 1-100")
    parser.add_argument("--keep", action="store_true", help="also keep the projects that pass")
    options = parser.parse_args()
    cache = options.folder / "recorded"
    cache.mkdir(parents=True, exist_ok=True)
    agreed, failed = Counter(), 0
    with tempfile.TemporaryDirectory() as work:
        for migration in (generate(seed) for seeds in options.seeds for seed in seeds):
            expected = recorded(migration, cache, Path(work))
            found = list(check(options, migration, expected))
            if found:
                failed += 1
                print(
                    f"seed {migration.seed}, {migration.adapter}: {' '.join(migration.traits)}",
                    *found,
                    sep="\n  ",
                    flush=True,
                )
            elif tables := expected.get("tables"):
                agreed["identical" if bag(tables["legacy"]) == bag(tables["microbatch"]) else "different"] += 1
            else:
                agreed["failing in both"] += 1
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in agreed.most_common())
    print(f"{agreed.total()} of {agreed.total() + failed} migrations agree with dbt: {outcomes or 'none'}")
    if failed:
        print(f"The projects of the others are in {options.folder}.")
    return 1 if failed or not agreed else 0


if __name__ == "__main__":
    sys.exit(main())
