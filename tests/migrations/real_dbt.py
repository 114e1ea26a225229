"""Run real dbt in this process under a frozen clock, and keep what it built."""

import gc
import hashlib
import json
import os
import shutil
import time
from importlib.metadata import version

import time_machine
import yaml
from dbt.cli.main import dbtRunner
from dbt_common.behavior_flags import BehaviorFlagRendered
from dbt_common.events.event_manager import EventManager
from dbt_common.tests import enable_test_caching

# At each invocation dbt inspects the whole call stack to say, in a warning, which package defines a flag. That takes
# most of the time of a small run.
BehaviorFlagRendered._default_source = lambda self: "dbt"
# Nearly half of the rest goes to parsing dbt's own macros again, to log events that nothing reads, and to Python's
# search for garbage among the imported modules. None of that changes a statement.
enable_test_caching()
EventManager.fire_event = lambda *arguments, **options: None
gc.freeze()
gc.set_threshold(50_000)

# The database's clock cannot be frozen from here, so for dbt these two read Python's.
FROZEN = {
    "current_timestamp": "cast('{{ run_started_at }}' as timestamptz)",
    "current_date": "cast(cast('{{ run_started_at }}' as timestamptz) as date)",
}


def frozen(files):
    for word, replacement in FROZEN.items():
        files = {name: text.replace(word, replacement) for name, text in files.items()}
    return files


def write_project(folder, files, output):
    shutil.rmtree(folder / "models", ignore_errors=True)
    profile = yaml.safe_dump({"shop": {"target": "test", "outputs": {"test": output}}})
    for name, text in {**files, "profiles.yml": profile}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def refill(database, source, at, removes=True):
    """Leave in raw.SOURCE the rows of history.SOURCE that existed at that time."""
    present = f"_loaded_at <= '{at}'" + f" and (_removed_at is null or _removed_at > '{at}')" * removes
    database.execute(
        f"create schema if not exists raw; create table if not exists raw.{source} as table history.{source};"
        f"truncate raw.{source}; insert into raw.{source} select * from history.{source} where {present}"
    )
    if removes:  # a removal that is still to come cannot be known yet
        database.execute(f"update raw.{source} set _removed_at = null")


def whole_history(load):
    """The script that loads the history, changed to load it into the sources, where batchproof reads it."""
    return load.replace("schema history", "schema raw").replace("history.", "raw.")


def run_dbt(folder, at, *arguments, keeps_results=False):
    """Return what dbt said of each model that failed. `dbt retry` needs the results of the run before it."""
    os.environ["TZ"] = "UTC"
    time.tzset()
    places = ["--project-dir", str(folder), "--profiles-dir", str(folder)]
    quietly = ["--log-level=none", "--log-level-file=none", "--no-send-anonymous-usage-stats"]
    quietly.append("--write-json" if keeps_results else "--no-write-json")
    with time_machine.travel(at, tick=False):
        outcome = dbtRunner().invoke([*arguments, *places, *quietly])
    if outcome.exception:
        raise outcome.exception
    return [f"{result.node.name} at {at}: {result.message}" for result in outcome.result if result.status != "success"]


def cached(cache, name, inputs, record):
    """dbt takes nearly all of the time, so what `record` returns is kept until the inputs or dbt's versions change."""
    versions = [version(package) for package in ("dbt-core", "dbt-postgres", "dbt-duckdb", "duckdb")]
    file = cache / f"{name}-{hashlib.sha256(json.dumps([inputs, versions]).encode()).hexdigest()[:16]}.json"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}")  # Another process may be reading the same cache.
        draft.write_text(json.dumps(record()), encoding="utf-8")
        draft.replace(file)
    return json.loads(file.read_text(encoding="utf-8"))
