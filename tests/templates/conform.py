"""Holds `batchproof render` against dbt, on PostgreSQL and DuckDB: conform.py BATCHPROOF

Each `-- case: NAME` in cases/ becomes a model of project/. dbt compiles them all, runs the incremental ones, and does
both again, so that each is compared as a first build, as a later run, and batch by batch.
"""

import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
NOW = "2025-03-06T06:30:00+00:00"
VARS = """{given: [1, two], window_start: "{{ (run_started_at - modules.datetime.timedelta(1)).date() }}"}"""
# The library behind the DuckDB adapter keeps a file locked, so each dbt command gets a process of its own.
DBT = f"""
import datetime, sys, time_machine
time_machine.travel(datetime.datetime.fromisoformat("{NOW}"), tick=False).start()
from dbt.cli.main import cli
cli(sys.argv[1:])
"""
# In a file format that an older C library reads too.
LOAD_DUCKDB = """
import duckdb, sys
duckdb.connect("shop.duckdb", config={"storage_compatibility_version": "v1.0.0"}).execute(open(sys.argv[1]).read())
"""


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def words(sql):
    """White space counts only inside strings, and where it parts two words."""
    return re.findall(r"'[^'\n]*'|\w+|\S", sql)


def write_cases():
    names = []
    for file in sorted((HERE / "cases").glob("*.sql")):
        parts = re.split(r"^-- case: (\w+)\n", file.read_text(), flags=re.M)
        for name, template in zip(parts[1::2], parts[2::2], strict=True):
            Path("models", file.stem).mkdir(exist_ok=True)
            Path("models", file.stem, f"{name}.sql").write_text(template)
            names.append(name)
    return names


def compiled_by_dbt(target, *command):
    """From each model's name to its SQL, and to that of its batches."""
    shutil.rmtree("target/compiled", ignore_errors=True)
    run(sys.executable, "-c", DBT, *command, "--target", target, "--vars", VARS)
    models, batches = {}, {}
    for file in sorted(Path("target/compiled").rglob("*.sql")):
        if file.stem.startswith(file.parent.name + "_2"):
            batches.setdefault(file.parent.name, []).append(file.read_text())
        elif "models" in file.parts:
            models[file.stem] = file.read_text()
    return models, batches


def agree(label, expected, command):
    try:
        actual = re.sub(r"^-- batch \d+ of .*", "", run(*command), flags=re.M)
    except RuntimeError as error:
        print(f"FAIL {label}: {error}")
        return False
    if words(actual) != words(expected):
        print(f"FAIL {label}")
        print("\n".join(difflib.unified_diff(words(expected), words(actual), "dbt", "batchproof", lineterm="")))
    return words(actual) == words(expected)


def check_target(batchproof, target):
    names = [*write_cases(), "kit_model"]
    if target == "postgres":
        run("psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", HERE / "load.sql", "postgres")
        url = "postgresql:///postgres"
    else:
        run(sys.executable, "-c", LOAD_DUCKDB, HERE / "load.sql")
        url = "duckdb:shop.duckdb"
    render = [batchproof, "render", "--target", target, "--db", url, "--vars", VARS, "--at", NOW]
    batched = {file.stem for file in Path("models/batches").iterdir()}
    built = ["orders", "first_or_later_run", "always_refreshed", "pasted_watermark", *batched]
    results = []
    for stage, flags in (("first build", []), ("later run", ["--incremental"])):
        models, _ = compiled_by_dbt(target, "compile")
        for name in names:
            if name not in batched and (name in built or not flags):
                results.append(agree(f"{name} on {target}, {stage}", models[name], [*render, *flags, name]))
        _, batches = compiled_by_dbt(target, "run", "--select", *built)
        for name in sorted(batched):
            results.append(agree(f"{name} on {target}, {stage}", "\n".join(batches[name]), [*render, *flags, name]))
    print(f"{target}: {sum(results)} of {len(results)} renderings of {len(names)} templates equal dbt's")
    return all(results)


def main():
    batchproof = str(Path(sys.argv[1]).resolve())
    os.environ.update(CONFORMANCE_WORD="word", DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false", TZ="UTC")
    passed = True
    for target in ("postgres", "duckdb"):
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(shutil.copytree(HERE / "project", Path(directory, "project")))
            os.environ["DBT_PROFILES_DIR"] = os.getcwd()
            passed &= check_target(batchproof, target)
            os.chdir(HERE)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
