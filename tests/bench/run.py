"""Times batchproof beside its peers, and prints the ratios. Needs the server of tests/with-postgres."""

import argparse
import json
import re
import shutil
import tempfile
import time
from datetime import datetime
from pathlib import Path

import history
import production
import shop
from harness import Bench, codes, goal, medians, require, run, show, show_faster, show_share

MEMORY_LIMIT_MB = 32

COUNTS_SQL = """
    select occurred_at::date, count(*) from legacy group by 1
    except select occurred_at::date, count(*) from microbatch group by 1
"""
EXCEPT_ALL_SQL = """
    select (select count(*) from (table legacy except all table microbatch) as lost),
           (select count(*) from (table microbatch except all table legacy) as gained)
"""
# The work of audit_helper's compare_relations: an INTERSECT and two EXCEPTs over both tables, counted.
AUDIT_HELPER_SQL = """
    with old as (table legacy), new as (table microbatch)
    select found_in, count(*) from (
        select 'both' as found_in, * from (table old intersect table new) as shared
        union all select 'old', * from (table old except table new) as lost
        union all select 'new', * from (table new except table old) as gained
    ) as sorted group by found_in
"""


def tables_sql(rows):
    """A year of events, twice. One spell of the copy lacks rows, and another has changed amounts."""
    return f"""
        drop table if exists legacy, microbatch;
        create table legacy as
        select n as event_id, (n * 7919 % 100003)::int as user_id,
               ('{{view,click,buy,share}}'::text[])[n % 4 + 1] as event_name,
               (n * 31 % 100000 / 100.0)::numeric(10, 2) as amount, md5(n::text) as session_id,
               to_timestamp(1704067200 + n::float8 * 365 * 86400 / {rows}) as occurred_at
        from generate_series(0::bigint, {rows} - 1) as n;
        create table microbatch as table legacy;
        delete from microbatch where event_id % 40 = 0 and event_id between {rows} * 0.6 and {rows} * 0.604;
        update microbatch set amount = amount + 1
        where event_id % 20 = 0 and event_id between {rows} * 0.9 and {rows} * 0.902;
        vacuum analyze;
    """


def compare_flags(bench):
    return ["compare", "legacy", "microbatch", "--event-time", "occurred_at", "--db", bench.url]


def replay_flags(bench, runs):
    return ["replay", "legacy", "microbatch", "--db", bench.url, *shop.schedule_flags(runs)]


def differences(model):
    return [model["only_in_legacy"], model["only_in_microbatch"]]


def compare(bench):
    rows = bench.scaled(5_000_000)
    print(f"compare: two tables of {rows:,} rows")
    bench.psql(tables_sql(rows))
    exact_seconds, output = bench.psql(EXCEPT_ALL_SQL)
    truth = [int(count) for count in output.split("|")]

    def own():
        seconds, (model,) = bench.batchproof(*compare_flags(bench))
        require(differences(model) == truth, f"compare found {differences(model)}, and EXCEPT ALL {truth}")
        return seconds

    own_seconds, counts_seconds = medians(own, lambda: bench.psql(COUNTS_SQL)[0])
    show("count-only EXCEPT", f"{counts_seconds:.2f} s")
    show_share("batchproof compare, with causes", own_seconds, counts_seconds, 1.5)
    show_faster("EXCEPT ALL both ways", exact_seconds, own_seconds)
    show_faster("the SQL of audit_helper", bench.psql(AUDIT_HELPER_SQL)[0], own_seconds, 6)
    seconds, output = run([bench.options.reladiff, bench.url, "legacy", "microbatch", "-k", "event_id", "-c", "%"])
    found = len(re.findall("^[-+] ", output, re.MULTILINE))
    require(found == sum(truth), f"reladiff found {found} rows, and EXCEPT ALL {sum(truth)}")
    show_faster("reladiff", seconds, own_seconds, 6)


def load_scenario(bench):
    """The run times of a project with real delays, or else of one of its size."""
    if not bench.options.scenario:
        bench.write(shop.PROJECT)
        bench.psql(shop.source_sql(340, 43))
        return shop.daily_runs(4, 40)
    shutil.copytree(bench.options.scenario, bench.folder, dirs_exist_ok=True)
    bench.psql((bench.folder / "load.sql").read_text(encoding="utf-8"))
    flags = json.loads((bench.folder / "scenario.json").read_text(encoding="utf-8"))["arguments"]
    return [datetime.fromisoformat(flags[i + 1]) for i, flag in enumerate(flags) if flag == "--at"]


def arrivals(bench):
    runs = load_scenario(bench)
    print(f"arrivals: {len(runs)} runs over a few hundred rows")
    bench.write_profile()
    window = shop.window_flags(runs[1])
    bench.dbt("run", *window)

    def own():
        seconds, (model,) = bench.batchproof(*replay_flags(bench, runs))
        require(codes(model) == ["lookback"], f"replay named {codes(model)}")
        return seconds

    own_seconds, dbt_seconds = medians(own, lambda: bench.dbt("run", *window))
    show("batchproof replay, with causes", f"{own_seconds:.2f} s")
    show_faster(f"{len(runs)} times one dbt run of {dbt_seconds:.2f} s", len(runs) * dbt_seconds, own_seconds, 50)


def chain(bench):
    runs = shop.daily_runs(4, 40)
    print(f"chain: 5 models that all move, {len(runs)} runs over a few hundred rows")
    for side in shop.SIDES:
        bench.write({f"{side}/{name}": text for name, text in shop.chain(side, 5).items()})
    bench.psql(shop.source_sql(340, 43))
    bench.write_profile()

    def both_projects():
        window = shop.window_flags(runs[1])
        return sum(bench.dbt("run", "--project-dir", side, "--target", side, *window) for side in shop.SIDES)

    def own():
        flags = ["--project-dir", "microbatch", "--state", "legacy", "--select", "step_1+", "--db", bench.url]
        seconds, models = bench.batchproof("replay", *flags, *shop.schedule_flags(runs))
        named = [codes(model) for model in models]
        require(named == 5 * [["lookback"]], f"replay named {named}")
        return seconds

    both_projects()
    own_seconds, dbt_seconds = medians(own, both_projects)
    show("batchproof replay, with causes", f"{own_seconds:.2f} s")
    label = f"{len(runs)} times dbt on both projects, {dbt_seconds:.2f} s"
    show_faster(label, len(runs) * dbt_seconds, own_seconds, 200)


def replay(bench):
    rows = bench.scaled(1_000_000)
    runs = shop.daily_runs(14, 14)
    print(f"replay: {rows:,} rows over 28 days, {len(runs)} runs")
    bench.write(shop.PROJECT)
    bench.psql(shop.source_sql(rows, 28))
    psql_seconds = bench.psql(shop.dbt_statements(runs))[0]
    _, output = bench.psql(f"set search_path = built; {EXCEPT_ALL_SQL}; drop schema built cascade")
    truth = [int(count) for count in output.split("|")]
    show("psql running dbt's statements", f"{psql_seconds:.2f} s")
    for label, flags, most in (("without causes", ["--no-diagnose"], 1.2), ("with causes", [], 1.2)):
        seconds, (model,) = bench.batchproof(*replay_flags(bench, runs), *flags)
        require(differences(model) == truth, f"replay found {differences(model)}, and psql {truth}")
        show_share(f"batchproof replay, {label}", seconds, psql_seconds, most)


def audit(bench):
    count = bench.scaled(1000)
    print(f"audit: {count:,} incremental models")
    filters = [
        "occurred_at >= (select max(occurred_at) from {{ this }}) - interval '3 days'",
        "loaded_at > (select coalesce(max(loaded_at), '1900-01-01') from {{ this }})",
        "occurred_at >= {{ dbt.dateadd('day', -var('days', 2), 'current_date') }}",
        "{{ recent('occurred_at') }}",
    ]
    files = {name: shop.PROJECT[name] for name in ("dbt_project.yml", "models/sources.yml")}
    files["macros/recent.sql"] = (
        "{% macro recent(column) %}{{ column }} > (select max({{ column }}) from {{ this }}){% endmacro %}"
    )
    for number in range(count):
        parent = f"ref('model_{number - 1}')" if number % 5 else "source('raw', 'events')"
        files[f"models/area_{number // 50}/model_{number}.sql"] = f"""
            {{{{ config(materialized='incremental', unique_key='event_id') }}}}
            with recent_events as (
                {shop.SELECT} {{{{ {parent} }}}}
                {{% if is_incremental() %}} where {filters[number % len(filters)]} {{% endif %}}
            )
            select *{{% for kind in range(4) %}},
                case when event_name = 'kind {{{{ kind }}}}' then amount end as amount_{{{{ kind }}}}{{% endfor %}}
            from recent_events
        """
    bench.write(files)
    bench.write_profile()

    def own():
        seconds, models = bench.batchproof("audit")
        require(len(models) == count, f"audit judged {len(models)} models")
        return seconds

    own_seconds, dbt_seconds = medians(own, lambda: bench.dbt("parse", "--no-partial-parse"))
    show("batchproof audit", f"{own_seconds:.2f} s")
    show_faster("dbt parse, cold", dbt_seconds, own_seconds, 20)


def peak_megabytes(bench, flags):
    """By GNU time, since a child of Python starts out with Python's own peak."""
    record = bench.folder / "peak"
    _, (model,) = bench.batchproof(*flags, wrapper=["time", "--quiet", "--format=%M", f"--output={record}"])
    require(model["only_in_microbatch"] == model["rows"]["microbatch"], "some rows are alike")
    return int(record.read_text(encoding="utf-8")) / 1024


def memory(bench):
    print("memory: the client's peak when every row differs")
    rewrite = shop.PROJECT["models/microbatch.sql"].replace(" amount,", " (amount + 1)::numeric(10, 2) as amount,")
    bench.write({**shop.PROJECT, "models/microbatch.sql": rewrite})

    def compare_peak(rows):
        bench.psql(tables_sql(rows) + "update microbatch set user_id = -1 - user_id")
        flags = ["compare", "public.legacy", "public.microbatch", *compare_flags(bench)[3:], "--key", "event_id"]
        return peak_megabytes(bench, flags)

    def replay_peak(rows):
        bench.psql(shop.source_sql(rows, 10))
        return peak_megabytes(bench, replay_flags(bench, shop.daily_runs(7, 3)))

    for name, peak, rows in (("compare", compare_peak, 30_000), ("replay", replay_peak, 20_000)):
        few = bench.scaled(rows)
        small, large = peak(few), peak(10 * few)
        show(f"{name}, {few:,} rows", f"{small:.1f} MB")
        met = large < MEMORY_LIMIT_MB and large < 1.1 * small
        show(f"{name}, {10 * few:,} rows", f"{large:.1f} MB", goal(f"flat, under {MEMORY_LIMIT_MB} MB", met))


ROWS = {
    row.__name__: row
    for row in (compare, production.verify, arrivals, chain, replay, history.statements, history.growth, audit, memory)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for program in ("batchproof", "dbt", "reladiff"):
        parser.add_argument(f"--{program}", required=True, type=lambda path: Path(path).absolute())
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--scenario", type=Path, help="a recorded scenario for the arrivals row")
    parser.add_argument("rows", nargs="*", help=", ".join(ROWS))
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no row named {', '.join(sorted(unknown))}: choose from {', '.join(ROWS)}")
    for name in options.rows or ROWS:
        started = time.perf_counter()
        run(["createdb", f"bench_{name}"])
        with tempfile.TemporaryDirectory() as folder:
            ROWS[name](Bench(options, f"bench_{name}", Path(folder)))
        run(["dropdb", f"bench_{name}"])
        print(f"  (this row took {time.perf_counter() - started:.0f} s)\n", flush=True)


if __name__ == "__main__":
    main()
