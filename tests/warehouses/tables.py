"""compare and volume on tables whose differences are known."""

# A column, the engine's name for its type, a value, and one that differs from it as little as it can.
COLUMNS = [
    ("big", "bigint", "9007199254740993", "9007199254740992"),
    ("amount", "decimal", "1.50", "1.51"),
    ("ratio", "double", "0.3", "0.30000000000000004"),
    ("flag", "boolean", "true", "false"),
    ("label", "text", "it's \\ naïve 日本", "it's \\ NAÏVE 日本"),
    ("blank", "text", "", None),
    ("due", "date", "2025-03-01", "2025-03-02"),
    ("wall", "wall", "2025-03-01 10:00:00.000001", "2025-03-01 10:00:00.000002"),
    ("zoned", "zoned", "2025-03-01 10:00:00.000001+00:00", "2025-03-01 10:00:00.000001+01:00"),
]
TIMES = ["2025-03-01 23:59:59.999999+00:00", "2025-03-02 08:59:59+09:00", "2025-03-02 00:00:00+00:00", None]


def cast(engine, value, kind):
    return f"cast({'null' if value is None else engine.string(value)} as {getattr(engine, kind, kind)})"


def row(engine, key, changed=None):
    values = [f"{key} as id", f"{cast(engine, TIMES[key % len(TIMES)], 'zoned')} as happened_at"]
    values += [
        f"{cast(engine, near if name == changed else usual, kind)} as {name}" for name, kind, usual, near in COLUMNS
    ]
    return "select " + ", ".join(values)


def create(suite, name, rows):
    suite.session.run(f"create table raw.{name} as {' union all '.join(rows)}")
    return f"raw.{name}"


def differences(suite, arguments, legacy, microbatch):
    model = suite.report("compare", *arguments, "--event-time", "happened_at")
    found = (model["verdict"], model.get("only_in_legacy"), model.get("only_in_microbatch"))
    wanted = ("different" if legacy or microbatch else "identical", legacy, microbatch)
    if found != wanted:
        yield f"{' '.join(arguments)}: {found}, not {wanted} {model.get('error', '')}"
    days = [(day["day"], day["legacy"]) for day in model.get("days", [])]
    if days != [(None, 3), ("2025-03-01", 6), ("2025-03-02", 3)]:
        yield f"{' '.join(arguments)}: the days are {days}"


def check_compare(suite):
    usual = [row(suite.engine, key) for key in range(12)]
    changed = [row(suite.engine, key, column[0]) for key, column in enumerate(COLUMNS)]
    original = create(suite, "original", usual)
    shuffled = create(suite, "shuffled", usual[::-1])
    # One value of each type differs, one row is gone, and one stands three times.
    altered = create(suite, "altered", changed + usual[len(changed) : -1] + [usual[-2]] * 2)
    count = len(COLUMNS)
    for mode in ([], ["--exact"], ["--key", "id"]):
        yield from differences(suite, [original, shuffled, *mode], 0, 0)
        yield from differences(suite, [original, altered, *mode], count + 1, count + 2)
    lenient = ["--key", "id", "--tolerance", "amount=0.02", "--ignore-column", "label"]
    yield from differences(suite, [original, altered, *lenient], count - 1, count)
    # Each type alone, so that no other difference on its day can lead to it.
    for key, column in enumerate(COLUMNS):
        single = create(suite, f"altered_{column[0]}", usual[:key] + [changed[key]] + usual[key + 1 :])
        yield from differences(suite, [original, single], 1, 1)


# A type, a tolerance, a value, the farthest that agrees with it, and one just beyond.
TOLERANCES = [
    ("bigint", "0.1%", "9000000000000000000", "8991000000000000000", "8990999999999999999"),
    ("bigint", "0.0000001%", "-9000000000000000000", "-8999999991000000000", "-8999999990999999999"),
    ("bigint", "2", "9223372036854775807", "9223372036854775805", "9223372036854775804"),
    ("decimal", "0.7%", "-1000.00", "-993.00", "-992.99"),
    ("double", "0.1%", "1000", "999", "998.99"),
    ("double", "0.5", "-0.25", "0.25", "0.26"),
    ("date", "1d", "2025-03-01", "2025-03-02", "2025-03-03"),
    ("wall", "250ms", "1969-12-31 23:59:59.9", "1970-01-01 00:00:00.15", "1970-01-01 00:00:00.150001"),
    ("zoned", "2s", "2025-03-01 23:59:59+00:00", "2025-03-02 09:00:01+09:00", "2025-03-02 00:00:01.000001+00:00"),
]


def expect_rows(suite, arguments, rows):
    model = suite.report("compare", *arguments)
    found = (model["verdict"], model.get("only_in_legacy"), model.get("only_in_microbatch"))
    if found != ("different" if rows else "identical", rows, rows):
        yield f"{' '.join(arguments)}: {found}, not {rows} on each side {model.get('error', '')}"


def check_tolerances(suite):
    for number, (kind, tolerance, value, near, far) in enumerate(TOLERANCES):
        tables = [
            create(
                suite,
                f"{side}_{number}",
                [f"select {key} as id, {cast(suite.engine, each, kind)} as v" for key, each in enumerate(values)],
            )
            for side, values in (("usual", [value] * 3), ("moved", [near, far, None]))
        ]
        flags = [*tables, "--tolerance", f"v={tolerance}", "--key", "id"]
        flags += ["--event-time", "v"] if kind == "zoned" else []
        yield from expect_rows(suite, flags, 2)
        yield from expect_rows(suite, [*flags, "--where", "id = 0"], 0)


def check_renames(suite):
    day = cast(suite.engine, "2025-03-01", "date")
    old = create(suite, "old_names", [f"select {day} as due, {key} as x, {key}0 as y" for key in (1, 2)])
    new = create(suite, "new_names", [f"select {day} as due_on, {x} as x, {y} as y" for x, y in ((10, 1), (21, 2))])
    flags = [old, new, "--rename", "due=due_on", "--rename", "x=y", "--rename", "y=x", "--event-time", "due_on"]
    yield from expect_rows(suite, [*flags, "--where", "x = 1 and due = due_on"], 0)
    yield from expect_rows(suite, [*flags, "--where", "x = 2", "--key", "x"], 1)


def check_volume(suite):
    days = [day for day in range(1, 29) if day != 24]
    times = " union all ".join(
        f"select {cast(suite.engine, f'2025-02-{day:02} 23:30:00+00:00', 'zoned')} as t" for day in days
    )
    copies = " union all ".join(f"select {copy} as n" for copy in range(40))
    table = create(suite, "daily", [f"select t as happened_at, n from ({times}) as a cross join ({copies}) as b"])
    model = suite.report("volume", table, "--event-time", "happened_at", "--from", "2025-02-22", "--at", "2025-03-01")
    flagged = [day["day"] for day in model.get("days", []) if day["anomaly"]]
    if flagged != ["2025-02-24"]:
        yield f"flagged {flagged} {model.get('error', '')}"


def checks(suite):
    yield "compare", check_compare(suite)
    yield "compare: tolerances", check_tolerances(suite)
    yield "compare: renames", check_renames(suite)
    yield "volume", check_volume(suite)
