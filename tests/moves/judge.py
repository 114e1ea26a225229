"""What `migrate --write` must have done to the files, and what real dbt must build from them."""

import re
import subprocess
import tempfile
from pathlib import Path

import yaml

from tests.graphs import hold
from tests.graphs.record import failures
from tests.migrations import real_dbt
from tests.moves.project import read_files


def moved(report):
    return {model["name"] for model in report.get("models", []) if model.get("moved")}


def without_event_times(value):
    """Parsed YAML, less each event_time and all that is there only to hold one."""
    if isinstance(value, list):
        return [item for item in map(without_event_times, value) if not (isinstance(item, dict) and len(item) < 2)]
    if not isinstance(value, dict):
        return value
    parts = {key: without_event_times(item) for key, item in value.items() if key not in ("event_time", "version")}
    return {key: item for key, item in parts.items() if item not in ({}, [])}


def meaning(name, text):
    """What must stay of a file that is no moved model's."""
    if name.endswith(".yml"):
        return without_event_times(yaml.safe_load(text) or {})
    return re.sub(r"\.render\(\)|,\s*event_time='\w+'", "", text)


def patched(files, diff):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        real_dbt.write_project(folder, files, {})
        subprocess.run(["git", "apply", "--allow-empty"], cwd=folder, input=diff, encoding="utf-8", check=False)
        return read_files(folder)


def file_faults(before, after, report):
    rewritten = {f"models/{name}.sql" for name in moved(report)}
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name, ""), after.get(name, "")
        if name in rewritten and ("'microbatch'" not in new or "is_incremental" in new):
            yield f"{name} is said to have moved, and has not"
        elif name not in rewritten and meaning(name, old) != meaning(name, new):
            yield f"{name} stays, and has changed"
    if not rewritten and before != after:
        yield "no model moved, and files have changed"
    if patched(before, report["diff"]) != after:
        yield "the diff is not what was written"


def status_faults(graph, status, report):
    incremental = {model.name for model in graph.built() if model.materialized == "incremental"}
    for model in report["models"]:
        if not model["moved"] and not model["obstacles"]:
            yield f"{model['name']} stays with no obstacle"
    if {model["name"] for model in report["models"]} != incremental:
        yield f"the report has other models than {sorted(incremental)}"
    if status != int(moved(report) != incremental):
        yield f"exit status {status}, with {len(moved(report))} of {len(incremental)} models moved"


def table_faults(move, recording, report, database):
    """The recording's microbatch side is the written project."""
    if failed := failures(recording):
        yield f"dbt fails on {failed[0]}"
        return
    truth = hold.Truth(move.graph, recording)
    # A rejected replay is of a rewrite that was not written.
    replayed = {model["name"]: model for model in report["models"] if model.get("replay") and not model["rejected"]}
    for name in truth.incremental:
        if name in replayed:
            yield from (f"{name}: {fault}" for fault in hold.comparison_faults(truth, replayed[name], database))
        elif name in moved(report):
            yield f"{name}: has moved with no replay"
        elif truth.differs(name):
            yield f"{name}: is not replayed, and dbt's tables differ by {truth.only_in(name)} rows"
    if not any(flag.startswith("--accept") for flag in move.flags):
        for name in (model.name for model in move.graph.built() if truth.differs(model.name)):
            yield f"{name}: nothing was accepted, and dbt's tables differ by {truth.only_in(name)} rows"
