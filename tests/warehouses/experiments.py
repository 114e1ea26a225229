"""The causes whose experiments have SQL of their own, so that each of their statements runs in the dialect."""

from datetime import UTC, datetime, timedelta

import shop
from tables import cast, create

START = datetime(2025, 3, 1, 1, tzinfo=UTC)
RUNS = ["--at=2025-03-01T23:00", "--at=2025-03-02T23:00"]
SOURCES = "sources: [{name: raw, tables: [{name: tried, config: {loaded_at_field: loaded_at, event_time: at_time}}]}]"
ROWS = "{{ source('raw', 'tried') }}"
LISTS = {"snowflake": "listagg", "redshift": "listagg", "databricks": "listagg"}


def event(engine, key, owner=1, loaded=None, removed=None):
    def instant(time):
        return cast(engine, time and time.isoformat(" "), "zoned")

    time = START + key * timedelta(hours=3)
    return (
        f"select {key} as id, {owner} as owner, {cast(engine, repr(1.1**key / 7), 'double')} as share, "
        f"{instant(time)} as at_time, {instant(loaded or time)} as loaded_at, {instant(removed)} as removed_at"
    )


def causes(suite, legacy, microbatch):
    suite.write_project(shop.Pair(legacy, microbatch))
    (suite.directory / "models/sources.yml").write_text(SOURCES)
    model = suite.report("replay", "legacy", "microbatch", "--removed-at=raw.tried=removed_at", *RUNS)
    errors = [finding for finding in model["findings"] if finding["severity"] == "error"]
    return [(finding["code"], finding["evidence"].get("kind")) for finding in errors] or model.get("error")


def table(sql):
    return shop.Model({"materialized": "table"}, sql)


def check_row_order(suite):
    listed = f"{LISTS.get(suite.warehouse, 'string_agg')}(cast(id as {suite.engine.text}), ',')"
    totals = f"select owner, sum(share) as total, {listed} as ids from {ROWS} group by owner"

    def numbered(order):
        place = f"row_number() over (partition by e.owner order by {order}) as place"
        return table(f"select e.id, {place}, total, ids from {ROWS} as e join ({totals}) as t on t.owner = e.owner")

    found = causes(suite, numbered("abs(e.id - 5), e.id desc"), numbered("e.owner"))
    if found != [("row_order", None)]:
        yield f"{found}"


def check_removals(suite):
    text = suite.engine.text
    query = f"select concat(cast(id as {text}), '-', cast(owner as {text})) as sk, id, at_time from {ROWS}"
    found = causes(suite, shop.incremental("merge", query, unique_key="sk"), table(query))
    if found != [("deduplication", "changing_key"), ("deleted_upstream", None)]:
        yield f"{found}"


def check_experiments(suite):
    engine, change = suite.engine, START + timedelta(hours=30)
    rows = [event(engine, key, removed=change if key < 2 else None) for key in range(12)]
    create(suite, "tried", [*rows, event(engine, 0, owner=2, loaded=change)])
    yield from check_row_order(suite)
    yield from check_removals(suite)


def checks(suite):
    yield "replay: experiments", check_experiments(suite)
