"""The causes that compare names, and volume's options, so that each of their statements runs in the dialect."""

from datetime import UTC, datetime, timedelta

from tables import cast, create

START = datetime(2025, 3, 1, 0, 20, tzinfo=UTC)
TOKYO = timedelta(hours=9)
STEP = timedelta(hours=6)
COUNT = 32


def event(engine, key, time, day_offset=timedelta(0), delay=timedelta(minutes=10)):
    def instant(value):
        return cast(engine, value and value.isoformat(" "), "zoned")

    day = cast(engine, time and f"{time + day_offset:%F}", "date")
    return f"select {key} as id, {instant(time)} as t, {day} as d, {instant(time and time + delay)} as loaded"


def causes(suite, arguments, wanted):
    model = suite.report("compare", *arguments, "--event-time", "t", "--at", "2026-01-01")
    found = {finding["code"]: finding["rows"] for finding in model["findings"]}
    if found != wanted:
        yield f"{' '.join(arguments)}: {found}, not {wanted} {model.get('error', '')}"


def check_causes(suite):
    engine = suite.engine
    times = dict(enumerate(START + step * STEP for step in range(COUNT)))
    usual = [event(engine, key, time) for key, time in times.items()]
    plain = create(suite, "plain", usual)

    strays = [
        event(engine, 90, None),
        event(engine, 91, START.replace(year=2099)),
        event(engine, 92, times[21], delay=timedelta(days=4)),
    ]
    whole = create(suite, "whole", usual + strays)
    holed = create(suite, "holed", usual[4:12] + usual[16:] + [event(engine, 5, times[30])])
    wanted = dict(null_event_time=1, begin=4, future_event_time=1, deduplication=1, missed_runs=4, lookback=1)
    for period in ("day", "hour"):
        flags = ["--key", "id", "--loaded-at", "loaded", "--period", period]
        yield from causes(suite, [whole, holed, *flags], wanted)

    local_days = create(suite, "local_days", [event(engine, key, time, TOKYO) for key, time in times.items()])
    yield from causes(suite, [local_days, plain], {"utc_boundary": COUNT // 2})
    for name, first_key in (("shifted", 0), ("renumbered", 500)):
        table = create(suite, name, [event(engine, first_key + key, time + TOKYO) for key, time in times.items()])
        yield from causes(suite, [table, plain, "--key", "id"], {"utc_boundary": 2 * COUNT})


def check_volume_options(suite):
    rows = [event(suite.engine, 1, START + timedelta(days=day)) for day in range(24) if day != 22]
    flags = ["--event-time", "t", "--at", "2025-03-25", "--timezone", "America/New_York", "--sum", "id", "--by", "id"]
    model = suite.report("volume", create(suite, "totals", rows), *flags)
    flagged = [(day["day"], day["group"]) for day in model.get("days", []) if day["anomaly"]]
    if flagged != [("2025-03-22", "1")]:
        yield f"flagged {flagged} {model.get('error', '')}"


def checks(suite):
    yield "compare: causes", check_causes(suite)
    yield "volume: options", check_volume_options(suite)
