"""The drills that change how a source is read, so that each of their statements runs in the dialect."""

from datetime import UTC, datetime, timedelta

import shop
from tables import cast, create

START = datetime(2025, 3, 1, 1, tzinfo=UTC)
RUNS = ["--from=2025-03-01T12:00", "--to=2025-03-04T12:00"]
SOURCES = "sources: [{name: raw, tables: [{name: drilled, config: {loaded_at_field: loaded_at, event_time: at_time}}]}]"
ROWS = "select id, share, at_time, loaded_at from {{ source('raw', 'drilled') }}"
NEW_LOADS = " {% if is_incremental() %} where loaded_at > (select max(loaded_at) from {{ this }}) {% endif %}"
PARTITIONS = {"bigquery": {"partition_by": {"field": "at_time", "data_type": "timestamp", "granularity": "day"}}}


def event(engine, key):
    time = START + key * timedelta(hours=6)
    at, loaded = (cast(engine, each.isoformat(" "), "zoned") for each in (time, time + timedelta(minutes=5)))
    stamps = f"{loaded} as loaded_at, {cast(engine, f'{time:%F %T}', 'text')} as updated_at"
    return f"select {key} as id, {cast(engine, str(key / 7), 'double')} as share, {at} as at_time, {stamps}"


def check_drills(suite):
    create(suite, "drilled", [event(suite.engine, key) for key in range(16)])
    batched = {"event_time": "at_time", "batch_size": "day", "begin": "2025-03-01"}
    rewrite = shop.incremental("microbatch", ROWS, **batched, **PARTITIONS.get(suite.warehouse, {}))
    suite.write_project(shop.Pair(shop.incremental("merge", ROWS + NEW_LOADS, unique_key="id"), rewrite))
    (suite.directory / "models/sources.yml").write_text(SOURCES)
    drills = [f"--only={name}" for name in ("late", "failed_batch", "resent")]
    model = suite.report("drill", "legacy", "microbatch", "--no-diagnose", *RUNS, *drills)
    found = [(drill["legacy"], drill["microbatch"], drill.get("not_drilled")) for drill in model.get("drills", [])]
    if found != [(3, 1, None), (True, False, None), (True, False, None)]:
        yield f"{found} {model.get('error', '')}"


def checks(suite):
    yield "drill", check_drills(suite)
