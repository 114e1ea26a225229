"""compare on each warehouse's own types, and on event times that are no timestamps."""

from tables import cast, create

# Two values that a careless conversion to text would make one.
PAIRS = {
    "snowflake": [
        ("to_binary('00ff', 'hex')", "to_binary('00fe', 'hex')"),
        ("""parse_json('{"a": 1}')""", """parse_json('{"a": "1"}')"""),
        ("""parse_json('["a, b"]')""", """parse_json('["a", "b"]')"""),
    ],
    "bigquery": [
        ("from_hex('00ff')", "from_hex('00fe')"),
        ("['a, b']", "['a', 'b']"),
        ("struct('a, b' as x, 'c' as y)", "struct('a' as x, 'b, c' as y)"),
        ("time '10:00:00.000001'", "time '10:00:00.000002'"),
    ],
    "databricks": [
        ("x'00ff'", "x'00fe'"),
        ("array('a, b')", "array('a', 'b')"),
        ("map('a', 'null')", "map('a', cast(null as string))"),
        ("struct(timestamp '2025-03-01 10:00:00.000001')", "struct(timestamp '2025-03-01 10:00:00.000002')"),
        ("""parse_json('{"a": 1}')""", """parse_json('{"a": "1"}')"""),
        ("cast(0.00000000010 as decimal(20, 11))", "cast(0.1 as decimal(20, 11))"),
    ],
    "duckdb": [
        ("['a, b']", "['a', 'b']"),
        ("map {'a': 'NULL'}", "map {'a': cast(null as varchar)}"),
    ],
    "redshift": [],
}

# Each is the last moment of 1 March 2025 in UTC that its type can hold.
TIMES = [
    ("date", "2025-03-01"),
    ("wall", "2025-03-01 23:59:59.999999"),
    ("text", "2025-03-01 23:59:59.999999"),
    ("text", "2025-03-02 08:59:59+09:00"),
    ("bigint", "1740873599"),
    ("bigint", "20250301"),
]


def check_types(suite):
    day = cast(suite.engine, "2025-03-01", "date")
    for index, pair in enumerate(PAIRS[suite.warehouse]):
        first, second = (f"select {day} as happened_at, {value} as v" for value in pair)
        legacy = create(suite, f"typed_{index}_legacy", [first, first])
        microbatch = create(suite, f"typed_{index}_microbatch", [first, second])
        for mode in ([], ["--exact"]):
            model = suite.report("compare", legacy, microbatch, "--event-time", "happened_at", *mode)
            if (model.get("only_in_legacy"), model.get("only_in_microbatch")) != (1, 1):
                yield f"{pair[0]} {' '.join(mode)}: {model['verdict']} {model.get('error', '')}"


def check_times(suite):
    for index, (kind, value) in enumerate(TIMES):
        rows = [f"select {cast(suite.engine, value, kind)} as happened_at, {n} as n" for n in (1, 2)]
        legacy = create(suite, f"timed_{index}_legacy", rows)
        microbatch = create(suite, f"timed_{index}_microbatch", rows[:1])
        model = suite.report("compare", legacy, microbatch, "--event-time", "happened_at")
        found = [day["day"] for day in model.get("days", [])], model.get("only_in_legacy")
        if found != (["2025-03-01"], 1):
            yield f"{value} as {kind}: {found} {model.get('error', '')}"


def checks(suite):
    if PAIRS[suite.warehouse]:
        yield "kinds of value", check_types(suite)
    yield "kinds of event time", check_times(suite)
