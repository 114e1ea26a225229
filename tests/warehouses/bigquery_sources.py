"""Every command over BigQuery's own kinds of table. As in all of its checks, the data lies in the EU."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import drills
import shop
from tables import cast

START = datetime(2025, 3, 1, 1, tzinfo=UTC)
RUNS = ["--at=2025-03-02T14:00", "--at=2025-03-04T14:00", "--no-diagnose"]
LATE = 1  # happens on the first day, and comes on the fourth
KEYS = range(8)
BATCHES = {"event_time": "at_time", "batch_size": "day", "begin": "2025-03-01"} | drills.PARTITIONS["bigquery"]
INGESTION = ["_PARTITION_LOAD_TIME", "_PARTITIONDATE", "_PARTITIONTIME"]
SOURCE = "{{ source('raw', 'events') }}"
EVERYTHING = f"select * from {SOURCE}"
OWN_BOUNDS = (
    "select * from {{ source('raw', 'events').render() }} {% if model.batch %} where "
    "_partitiontime >= '{{ model.batch.event_time_start }}' and at_time >= '{{ model.batch.event_time_start }}' and "
    "at_time < '{{ model.batch.event_time_end }}' {% endif %}"
)
SUFFIX_DAY = "parse_date('%Y%m%d', _table_suffix)"


def event(engine, key):
    time = START + key * timedelta(hours=12)
    loaded = time + (timedelta(days=3) if key == LATE else timedelta(minutes=5))
    day = loaded.replace(hour=0, minute=0)
    return {
        "id": str(key),
        "at_time": cast(engine, time.isoformat(" "), "zoned"),
        "loaded_at": cast(engine, loaded.isoformat(" "), "zoned"),
        "_PARTITIONTIME": cast(engine, day.isoformat(" "), "zoned"),
        "_PARTITIONDATE": cast(engine, f"{day:%F}", "date"),
        "_TABLE_SUFFIX": f"'{day:%Y%m%d}'",
    }


def load(suite, name, pseudo=(), demands=(), keys=KEYS):
    rows = [event(suite.engine, key) for key in keys]
    names = ["id", "at_time", "loaded_at", *pseudo]
    suite.engine.create_table(name, [{name: row[name] for name in names} for row in rows], demands)


def write(suite, table, config, profile=None, **models):
    folder = suite.directory / "sources"
    shutil.rmtree(folder, ignore_errors=True)
    source = {"name": "events", "identifier": table, "config": config}
    files = {
        "dbt_project.yml": "name: shop\nprofile: shop",
        "macros/schema.sql": "{% macro generate_schema_name(name, node) %}raw{% endmacro %}",
        "models/sources.yml": json.dumps({"sources": [{"name": "raw", "tables": [source]}]}),
    } | {f"models/{name}.sql": model.file() for name, model in models.items()}
    if profile:
        files["profiles.yml"] = json.dumps({"shop": {"target": "t", "outputs": {"t": profile}}})
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def report(suite, *arguments):
    """A table may refuse once, and is then read with its filter."""
    model = suite.report(*arguments, "--project-dir=sources")
    refused = suite.bridge.refused
    suite.bridge.refused = [
        (statement, refusal)
        for statement, refusal in refused
        if "Cannot query over table" not in str(refusal) or "bp_stored where" in statement
    ]
    return model


def loses_the_late_row(suite, *flags, columns=("id", "at_time", "loaded_at")):
    model = report(suite, "replay", "old", "new", *RUNS, "--keep", *flags)
    found = (model.get("only_in_legacy"), model.get("only_in_microbatch"))
    if found != (1, 0):
        yield f"{found} rows differ {model.get('error', '')}"
        return
    described, rows = suite.session.run(f"select * from {model['tables']['legacy']}")
    if [name for name, _ in described] != list(columns) or sorted(int(row[0]) for row in rows) != list(KEYS):
        yield f"the old model built {described}: {rows}"


def refuses(suite, cause):
    done = suite.batchproof("replay", "old", "new", *RUNS, "--project-dir=sources")
    suite.bridge.refused = []
    if done.returncode != 2 or cause not in done.stderr:
        yield f"status {done.returncode}, without '{cause}': {done.stderr}"


def pair(old=EVERYTHING, new=EVERYTHING, **batches):
    return {
        "old": shop.incremental("merge", old, unique_key="id"),
        "new": shop.incremental("microbatch", new, **BATCHES | batches),
    }


def check_ingestion_time(suite):
    load(suite, "ingested", INGESTION[1:], INGESTION)
    recent = EVERYTHING + " where _partitiondate >= '2025-01-01'"
    config = {"event_time": "at_time", "loaded_at_field": "_PARTITIONTIME"}
    write(suite, "ingested", config, **pair(recent))
    yield from refuses(suite, "has no condition on its partition column _PARTITIONTIME")
    write(suite, "ingested", config, **pair(recent, OWN_BOUNDS))
    yield from loses_the_late_row(suite, "--samples=0")
    model = report(suite, "drill", "old", "new", *drills.RUNS, "--no-diagnose", "--only=resent")
    if [drill.get("not_drilled") for drill in model.get("drills", [])] != [None]:
        yield f"drilled {model.get('drills')} {model.get('error', '')}"
    model = report(suite, "audit", "old")
    if any("not measured" in note for note in model["notes"]) or model["measured"].get("input_rows") != len(KEYS):
        yield f"measured {model['measured']}: {model['notes']}"


def check_ingestion_as_event_time(suite):
    load(suite, "timed", INGESTION[1:], INGESTION)
    old = f"select *, _partitiontime as day from {SOURCE}"
    new = f"select *, timestamp_trunc(loaded_at, day) as day from {SOURCE}"
    by_day = {"event_time": "day", "partition_by": BATCHES["partition_by"] | {"field": "day"}}
    write(suite, "timed", {"event_time": "_PARTITIONTIME", "loaded_at_field": "loaded_at"}, **pair(old, new, **by_day))
    model = report(suite, "replay", "old", "new", *RUNS)
    if model["verdict"] != "identical" or model["rows"]["legacy"] != len(KEYS):
        yield f"{model['verdict']} with {model.get('rows')} {model.get('error', '')}"


def check_wildcard(suite):
    load(suite, "events_*", ["_TABLE_SUFFIX"])
    old = f"select *, {SUFFIX_DAY} as shard from {SOURCE} where _table_suffix >= '20250301'"
    staged = shop.Model({"materialized": "view", "event_time": "at_time"}, old)
    models = pair(old, "select * from {{ ref('staged') }}") | {"staged": staged}
    for loaded in ("loaded_at", SUFFIX_DAY):
        write(suite, "events_*", {"loaded_at_field": loaded}, **models)
        yield from loses_the_late_row(suite, columns=("id", "at_time", "loaded_at", "shard"))
    write(suite, "events_*", {"event_time": "at_time", "loaded_at_field": "loaded_at"}, **pair(old, old))
    yield from refuses(suite, "* leaves _TABLE_SUFFIX out")


def check_integer_range(suite):
    for name in ("ranged", "ranged_copy"):
        load(suite, name, demands=["id"])
    load(suite, "built", demands=["id"], keys=[key for key in KEYS if key != LATE])
    config = {"event_time": "at_time", "loaded_at_field": "loaded_at"}
    bounded = EVERYTHING + " where id >= 0"
    write(suite, "ranged", config, **pair(bounded))
    yield from refuses(suite, "has no condition on its partition column id")
    models = pair(bounded, bounded)
    write(suite, "ranged", config, **models, built=models["new"])
    yield from loses_the_late_row(suite)
    model = report(suite, "compare", "raw.ranged", "raw.ranged_copy", "--event-time=at_time")
    if model["verdict"] != "identical":
        yield f"compare: {model['verdict']} {model.get('error', '')}"
    model = report(suite, "verify", "built", "--at=2025-03-04T23:00")
    if model.get("missing") != 1:
        yield f"verify: {model.get('missing')} missing {model.get('error', '')}"
    load(suite, "weeks", demands=["id"], keys=range(40))
    model = report(suite, "volume", "raw.weeks", "--event-time=at_time", "--at=2025-03-20T23:00")
    if model["verdict"] == "error":
        yield f"volume: {model['error']}"


def check_places(suite):
    """The connection's own project only pays, and holds no dataset."""
    load(suite, "placed")
    suite.session.run("create schema eu_scratch options (location = 'EU')")
    suite.session.run("create schema us_scratch")
    profile = {"type": "bigquery", "method": "oauth", "project": suite.engine.database, "dataset": "raw"}
    suite.engine.paying_project = "payer"
    for place, flags in (({}, []), ({}, ["--scratch-schema=eu_scratch"]), ({"location": "EU"}, [])):
        write(suite, "placed", {"event_time": "at_time", "loaded_at_field": "loaded_at"}, profile | place, **pair())
        model = report(suite, "replay", "old", "new", *RUNS, "--keep", *flags)
        done = suite.batchproof("clean", "--kept", "--project-dir=sources", *flags)
        if model["verdict"] != "different" or model["tables"]["legacy"].split(".")[-1] not in done.stdout:
            yield f"{place} {flags}: {model['verdict']} {model.get('error', '')}, then {done.stdout}{done.stderr}"
    done = suite.batchproof("replay", "old", "new", *RUNS, "--project-dir=sources", "--scratch-schema=us_scratch")
    if "lies in US, and the data in EU" not in done.stderr:
        yield f"with scratch in the US: {done.stderr}"
    suite.engine.paying_project = suite.engine.database


def checks(suite):
    if suite.warehouse == "bigquery":
        yield "sources: ingestion time as load time", check_ingestion_time(suite)
        yield "sources: ingestion time as event time", check_ingestion_as_event_time(suite)
        yield "sources: wildcard", check_wildcard(suite)
        yield "sources: integer range", check_integer_range(suite)
        yield "sources: location and billing project", check_places(suite)
