"""`verify` beside running the model's query over the same days and comparing by hand."""

from datetime import timedelta

import shop
from harness import codes, medians, require, show, show_share

DAYS = 30
HOLE = (10, 13)
TOTALS = "select occurred_at::date as day, event_name, user_id % 1000 as bucket, count(*), sum(amount) from"
TOTALS_MODEL = f"""
{{{{ config(materialized='incremental', incremental_strategy='microbatch', unique_key=['day', 'event_name', 'bucket'],
          event_time='day', batch_size='day', begin='{shop.BEGIN:%Y-%m-%d}', lookback={shop.LOOKBACK}) }}}}
{TOTALS} {{{{ source('raw', 'events') }}}} group by 1, 2, 3
"""
# By name: the query's two halves, around its input; and its event time.
MODELS = {"microbatch": (shop.SELECT, "", "occurred_at"), "totals": (TOTALS, "group by 1, 2, 3", "day")}


def day(number):
    return f"{shop.BEGIN + timedelta(days=number):%F}"


def by_hand_sql(name, first):
    select, rest, time = MODELS[name]
    return f"""
        with built as (select * from analytics.{name} where {time} >= '{first}'),
             anew as ({select} raw.events where occurred_at >= '{first}' {rest})
        select (select count(*) from (table anew except all table built) as lost),
               (select count(*) from (table built except all table anew) as gained)
    """


def hold(bench, name, label, causes):
    flags = ["verify", name, "--db", bench.url, "--at", day(2 * DAYS)]
    truth = [int(count) for count in bench.psql(by_hand_sql(name, day(DAYS)))[1].split("|")]

    def own():
        seconds, (model,) = bench.batchproof(*flags)
        require([model["missing"], model["extra"]] == truth, f"verify found {model['missing']}, and psql {truth}")
        require(codes(model) == causes, f"verify named {codes(model)}")
        return seconds

    own_seconds, hand_seconds = medians(own, lambda: bench.psql(by_hand_sql(name, day(DAYS)))[0])
    show(f"{label}: by hand", f"{hand_seconds:.2f} s")
    show_share(f"{label}: batchproof verify", own_seconds, hand_seconds, 1.5)
    counts = [bench.statements(*flags, "--from", day(first))[0] for first in (DAYS, 0)]
    show(f"{label}: statements, {DAYS} and {2 * DAYS} days", ", ".join(map(str, counts)))


def verify(bench):
    rows = bench.scaled(2_000_000)
    print(f"verify: the last {DAYS} days of {rows:,} rows over {2 * DAYS}")
    bench.write({name: text for name, text in shop.PROJECT.items() if "legacy" not in name})
    bench.write({"models/totals.sql": TOTALS_MODEL})
    bench.write_profile()
    bench.psql(shop.source_sql(rows, 2 * DAYS) + "create schema analytics")
    for name, (select, rest, time) in MODELS.items():
        bench.psql(f"create table analytics.{name} as {select} raw.events {rest}; vacuum analyze analytics.{name}")
        hold(bench, name, f"{name}, right", [])
        hole = f"{time} >= '{day(DAYS + HOLE[0])}' and {time} < '{day(DAYS + HOLE[1])}'"
        bench.psql(f"delete from analytics.{name} where {hole}; vacuum analyze analytics.{name}")
        hold(bench, name, f"{name}, with a hole", ["missed_runs"])
