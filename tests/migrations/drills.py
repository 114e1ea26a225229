"""Hold `batchproof drill` against real dbt: failed and repeated runs on a chain, and lateness on random migrations.

Needs a disposable PostgreSQL (tests/with-postgres) and DuckDB's C library in BATCHPROOF_LIBDUCKDB.
"""

import dataclasses
import itertools
import json
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

from tests.migrations import real_dbt
from tests.migrations.databases import LibraryDuckDB, Postgres, bag, row_faults
from tests.migrations.generate import Author, Migration
from tests.migrations.seeds import argument_parser, config
from tests.migrations.variants import Variant, recorded

ADAPTERS = ["postgres", "duckdb"]
RUNS = 6  # enough for the longest lookback and window that are drawn, and one batch more
FAILURE = re.compile(r"(?P<part>a run|the first batch|the second batch) of (?P<model>\w+) fails(?P<retry>, then.*)?")


def written(time):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def batch_start(size, time, later):
    """Of the batch that is `later` batches after the one that holds `time`."""
    if size in ("hour", "day"):
        return time.replace(minute=0, second=0, **{"hour": 0} if size == "day" else {}) + timedelta(
            **{f"{size}s": later}
        )
    month = time.year * 12 + (time.month - 1 + later if size == "month" else 12 * later)
    return time.replace(year=month // 12, month=month % 12 + 1, day=1, hour=0, minute=0, second=0)


class RegularAuthor(Author):
    """The same seed's models, with one run in each batch, and only the rows that history keeps."""

    def schedule(self):
        phase = self.span(0.1, 0.6)
        return [batch_start(self.batch_size, self.start, 1 + number) + phase for number in range(RUNS)]

    def load(self):
        return super().load() + "".join(
            f"delete from history.{name} where _removed_at is not null;\n" for name in ("events", "users")
        )


def chain(adapter):
    """A parent, a view and a child. The rewrites count their hooks in a column, to show which of those dbt ran."""
    columns = "event_id, amount, occurred_at"
    events = "{{ source('raw', 'events') }}"
    newest = "(select max(occurred_at) from {{ this }})"
    old = config(materialized="incremental", incremental_strategy="delete+insert", unique_key="event_id")

    def batched(lookback):
        return config(
            materialized="incremental",
            incremental_strategy="microbatch",
            unique_key="event_id" if adapter == "postgres" else None,
            event_time="occurred_at",
            batch_size="day",
            begin="2025-03-01",
            lookback=lookback,
            pre_hook="{% if is_incremental() %}update {{ this }} set hooks = hooks + 1{% endif %}",
            post_hook="update {{ this }} set hooks = hooks + 100",
        )

    def since(bound):
        return f" {{% if is_incremental() %}} where occurred_at >= {bound} {{% endif %}}"

    models = {
        "old_parent": f"{old}select {columns} from {events}{since(newest)}",
        "legacy": f"{old}select * from {{{{ ref('old_parent') }}}}{since('current_date - 1')}",
        "parent": f"{batched(2)}select {columns}, 0 as hooks from {events}",
        "passage": config(event_time="occurred_at") + "select * from {{ ref('parent') }}",
        "microbatch": f"{batched(1)}select * from {{{{ ref('passage') }}}}",
    }
    timed = "config: {loaded_at_field: _loaded_at, event_time: occurred_at}"
    files = {f"models/{name}.sql": text for name, text in models.items()} | {
        "dbt_project.yml": "name: shop\nprofile: shop\n",
        "models/sources.yml": f"sources: [{{name: raw, tables: [{{name: events, {timed}}}]}}]",
    }
    load = """create schema history;
        create table history.events as select event_id, event_id % 5 as amount, occurred_at,
            occurred_at + event_id % 3 * interval '14 hours' as _loaded_at, cast(null as timestamptz) as _removed_at
        from generate_series(0, 40) as t(event_id),
            lateral (select timestamptz '2025-03-01 01:00:00+00' + event_id * interval '3 hours' as occurred_at) as u;
        create table history.users as select * from history.events;"""
    runs = [f"2025-03-0{day}T06:00:00Z" for day in (2, 3, 4)]
    return Migration(f"chain-{adapter}", adapter, "UTC", files, load, runs, None, [])


def drill(options, migration, *flags):
    """The drills of the report, and the database that holds their tables."""
    folder = options.folder / f"drill-{migration.seed}"
    shutil.rmtree(folder, ignore_errors=True)
    if migration.adapter == "postgres":
        database = Postgres("drilled", migration.session_zone)
    else:
        database = LibraryDuckDB(folder / "shop.duckdb", migration.session_zone)
    real_dbt.write_project(folder, migration.files, database.output)
    database.execute(real_dbt.whole_history(migration.load))
    command = [options.batchproof, "drill", "legacy", "microbatch", "--profiles-dir=.", "--json=report.json", *flags]
    command += ["--no-diagnose", *(f"--at={at}" for at in migration.runs)]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=600)
    model = json.loads((folder / "report.json").read_text(encoding="utf-8"))["models"][0]
    return model.get("drills", [{"not_drilled": model.get("error")}]), database


def variant_of(migration, evidence, play):
    variant = Variant(play["version"], play["last_run"])
    if failure := FAILURE.fullmatch(play["trouble"]):
        lookback = re.search(r"lookback=(\d+)", migration.files[f"models/{failure['model']}.sql"])
        later = ("second" in failure["part"]) - int(lookback[1]) if lookback else None
        batch = f"{batch_start('day', datetime.fromisoformat(evidence['run']), later):%Y%m%d}" if lookback else ""
        variant.failing = [evidence["run"], failure["model"], batch]
        variant.retries = bool(failure["retry"])
    elif play["trouble"] == "a backfill is repeated":
        window = [f"--event-time-start={evidence['backfill_from'][:-1]}", f"--event-time-end={play['last_run'][:-1]}"]
        variant.repeats = [window, window]
    else:
        variant.repeats = [[]]
    return variant


def check_chain(options, adapter, work):
    """Each failed or repeated run must leave dbt's table. Returns how many there were, and the faults."""
    migration = chain(adapter)
    drills, database = drill(options, migration, "--only=failed_batch", "--only=rerun", "--keep")
    if gaps := [each["not_drilled"] for each in drills if "not_drilled" in each]:
        return 0, gaps
    plays = [(each["evidence"], play) for each in drills for play in each["evidence"]["plays"]]
    variants = [variant_of(migration, *play) for play in plays]
    expected = recorded(migration, variants, options.folder / "recorded", work)
    faults = expected.get("failures", [])
    for (_, play), rows in zip(plays, expected.get("tables", []), strict=False):
        faults += row_faults(f"{play['version']}, where {play['trouble']},", rows, database.rows(play["table"]))
    return len(plays), faults


def delay(author, migration, evidence, batches):
    """The SQL that makes the drill's rows as late as it did."""
    prefix = "one_batch_" if batches == 1 and "one_batch_rows_from" in evidence else ""
    start, end = evidence[f"{prefix}rows_from"], evidence[f"{prefix}rows_before"]
    arrival = written(batch_start(author.batch_size, datetime.fromisoformat(start), batches))
    time = "cast(occurred_at as timestamptz)"
    return (
        f"update history.EVENTS set _loaded_at = '{arrival}' where {time} >= '{start}' and {time} < '{end}' "
        f"and _loaded_at > '{migration.runs[0]}' and _loaded_at < '{arrival}'"
    )


def check_lateness(options, seed, work):
    """Returns the versions that were checked and the faults; or None where the drill finds the rewrite no limit."""
    author = RegularAuthor(seed)
    migration = dataclasses.replace(author.migration(), cutover=None)
    late = drill(options, migration, "--only=late")[0][0]
    if (
        "not_drilled" in late
        or late["microbatch_at_least"]
        or not late["microbatch"]
        or late["evidence"]["half_of_them"]
    ):
        return None
    variants, claims = [], []
    for side in ("legacy", "microbatch"):
        lateness = [late[side]] + [late[side] + 1] * (not late[f"{side}_at_least"])
        claims += [(side, batches, batches > late[side], len(variants)) for batches in lateness if batches]
        variants.append(Variant(side, migration.runs[-1]))
    for side, batches, _, _ in claims:
        variants.append(Variant(side, migration.runs[-1], delay(author, migration, late["evidence"], batches)))
    expected = recorded(migration, variants, options.folder / "recorded", work)
    faults = expected.get("failures", [])
    for (side, batches, loses, calm), rows in zip(claims, expected.get("tables", [])[2:], strict=False):
        lost = bag(expected["tables"][calm]).keys() - bag(rows).keys()
        # An old model that appends totals keeps the one that it wrote too early, beside the right one.
        added = side == "legacy" and loses and bag(rows) - bag(expected["tables"][calm])
        if bool(lost or added) != loses:
            faults.append(f"{side} survives {late[side]}, but {batches} late dbt loses {len(lost)} rows")
    return len(claims), faults


def check_adapter(options, adapter):
    """Prints the faults, and returns the figures."""
    seeds = (seed for seed in itertools.chain(*options.seeds) if Author(seed).adapter == adapter)
    totals = {"troubles": 0, "migrations": 0, "limits": 0, "passed_over": 0, "faults": 0}
    with tempfile.TemporaryDirectory() as work:
        totals["troubles"], faults = check_chain(options, adapter, Path(work))
        for seed in seeds:
            if totals["migrations"] * len(ADAPTERS) >= options.count:
                break
            outcome = check_lateness(options, seed, Path(work))
            totals["migrations" if outcome else "passed_over"] += 1
            totals["limits"] += outcome[0] if outcome else 0
            faults += [f"seed {seed}: {fault}" for fault in outcome[1]] if outcome else []
    if totals["migrations"] * len(ADAPTERS) < options.count:
        faults.append(f"the seeds hold only {totals['migrations']} migrations with a limit")
    for fault in faults:
        print(f"{adapter}: {fault}", flush=True)
    return totals | {"faults": len(faults)}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--count", type=int, default=10, help="of migrations whose lateness dbt plays")
    options = parser.parse_args()
    with ProcessPoolExecutor(len(ADAPTERS)) as pool:
        each = list(pool.map(check_adapter, [options] * len(ADAPTERS), ADAPTERS))
    totals = {key: sum(figures[key] for figures in each) for key in each[0]}
    print(
        "dbt played {troubles} failed or repeated runs, and {limits} latenesses in {migrations} migrations "
        "({passed_over} more were passed over): {faults} faults".format(**totals)
    )
    if totals["faults"]:
        print(f"The projects are in {options.folder}.")
    return 1 if totals["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
