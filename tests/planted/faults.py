"""The faults that can be planted, each with the causes that are true of it.

A fault edits a sound migration and returns its causes. Where they hang on what else is planted, it returns a function
that gives them: a late row is lost by whichever side does not reach it, and another fault may shorten that reach.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from random import Random

from tests.planted.cause import allowances, causes
from tests.planted.migration import FIRST_RUN_DAY, LEGACY, MICROBATCH, OLD_REACH, SIDES
from tests.planted.shop import CUSTOMERS, Change

MOST_FAULTS = 3
ANY_SIDE = (*SIDES, "both", "unknown")
OLD_WRITE = ["old key", "old predicates", "old columns"]


@dataclass(frozen=True)
class Fault:
    name: str
    plant: Callable
    fits: Callable  # whether a design can have it
    claims: frozenset  # the parts of the models that it rewrites or rests on; no two faults share one


FAULTS = {}


def fault(fits=lambda design: True, claims=()):
    def register(plant):
        FAULTS[plant.__name__] = Fault(plant.__name__, plant, fits, frozenset(claims))
        return plant

    return register


class Dice(Random):
    """A fault's own choices and its own share of the orders, so that leaving it out changes no other fault."""

    def __init__(self, seed, share, migration):
        super().__init__(seed)
        self.shop, self.lookback = migration.shop, migration.design.lookback
        self.share = [order for order in self.shop.plain_orders if order.order_id % MOST_FAULTS == share]

    def orders(self, days=range(FIRST_RUN_DAY, FIRST_RUN_DAY + 4)):
        candidates = [order for order in self.share if self.shop.day_of(order.ordered_at) in days]
        return self.sample(candidates, min(len(candidates), self.randint(2, 6)))

    def within_lookback(self):
        return self.randint(2, self.lookback)

    def beyond_lookback(self):
        return self.randint(self.lookback + 1, OLD_REACH - 1)


def can_change_within_lookback(design):
    return design.lookback > 1


def can_shorten_old_filter(design):
    """After a nightly load a table's maximum is a day older, so a filter on it reaches a day further."""
    return design.old_filter != "load" and design.lookback > 1 + (design.nightly and design.old_filter == "maximum")


def can_filter_on_newest(design):
    return not design.totals and design.old_has_row_key and design.old_filter != "load"


def stale_where_missed(migration, changes):
    """Another fault may keep a side from reading a change at all. The change is then a plain stale update there."""
    return allowances("stale_update", *migration.sides_that_miss(changes))


# ---- Timing ----


def late_orders(migration, dice, delay):
    changes = [migration.shop.delay(order, delay()) for order in dice.orders()]
    return lambda: causes("lookback", *migration.sides_that_miss(changes))


@fault()
def late_beyond_lookback(migration, dice):
    return late_orders(migration, dice, dice.beyond_lookback)


@fault(can_shorten_old_filter, ["old filter"])
def late_behind_old_window(migration, dice):
    migration.old.reach = 1
    return late_orders(migration, dice, lambda: migration.design.lookback)


@fault(lambda design: can_filter_on_newest(design) and design.lookback > 1, ["old filter", "whole days"])
def late_behind_old_maximum(migration, dice):
    migration.old.filter = "newest"
    return late_orders(migration, dice, dice.within_lookback)


@fault(lambda design: not design.nightly)
def no_lookback(migration, dice):
    migration.new.settings["lookback"] = 0
    return causes("lookback", MICROBATCH)


@fault(lambda design: can_filter_on_newest(design) and not design.nightly, ["old filter", "whole days"])
def tied_maximum(migration, dice):
    migration.old.filter = "newest"
    for run in dice.sample(migration.schedule[:-1], 3):
        first, second = dice.sample(dice.share, 2)
        dice.share = [order for order in dice.share if order not in (first, second)]
        first.ordered_at = second.ordered_at = run - timedelta(minutes=1)
        first.loaded_at, second.loaded_at = run - timedelta(seconds=30), run + timedelta(seconds=30)
    return causes("watermark", LEGACY)


@fault(lambda design: design.totals and design.old_filter == "clock", ["old filter", "filter's place"])
def filter_cuts_total(migration, dice):
    migration.old.filter = "instant"
    return causes("watermark", LEGACY)


@fault()
def late_begin(migration, dice):
    migration.new.settings["begin"] = f"{migration.shop.time(dice.randint(1, 2)):%F}"
    return causes("begin", MICROBATCH)


@fault()
def null_times(migration, dice):
    for order in dice.orders(range(FIRST_RUN_DAY - 1)) + dice.orders():
        order.ordered_at = None
    # A filter by time or by day never selects them either, so the old model has only those of its first run.
    return causes("null_event_time", MICROBATCH) | (
        allowances("null_event_time", LEGACY) if migration.design.old_reads_whole_days else set()
    )


@fault()
def future_times(migration, dice):
    for order in dice.orders()[:2]:
        order.ordered_at = order.ordered_at.replace(year=2031)
    # No batch has them, and they freeze an old filter on max().
    return lambda: causes("future_event_time", MICROBATCH, *[LEGACY] * (migration.old.filter in ("maximum", "newest")))


@fault()
def pause(migration, dice):
    first = dice.randint(1, 3)
    del migration.runs[first : first + migration.design.lookback + dice.randint(0, 1)]

    def true_causes():
        orders = [order for order in migration.shop.orders if order.ordered_at]
        changes = [Change(order.ordered_at, time) for order in orders for time in (order.loaded_at, order.removed_at)]
        changes += [Change(signed_up, loaded) for _, _, signed_up, loaded in migration.shop.customers]
        old = migration.old
        old_loses = any(
            change.known_at and old.reads(change, migration.schedule) and not old.reads(change, migration.runs)
            for change in changes
        )
        return causes("missed_runs", MICROBATCH, *[LEGACY] * old_loses)

    return true_causes


# ---- Batches ----


@fault()
def joined_input_has_event_time(migration, dice):
    migration.customers_have_event_time, migration.renders_customers = True, False
    return causes("filtered_join", MICROBATCH)


# Elsewhere the rows outside a batch are merged, replace their partition or fail the run.
@fault(lambda design: design.warehouse == "snowflake")
def driving_input_lacks_event_time(migration, dice):
    migration.orders_have_event_time = False
    return causes("unfiltered_upstream", MICROBATCH)


@fault()
def leftover_block(migration, dice):
    # A merge loses nothing to a filter on max() while rows come in order.
    on_maximum = not migration.design.rewrite_merges and not migration.design.totals and dice.random() < 0.6
    migration.new.filter, migration.new.reach = "newest" if on_maximum else "clock", 1
    return causes("leftover_filter", MICROBATCH)


def add_column(migration, name, sql):
    for version in migration.versions.values():
        version.columns[name] = sql


@fault(lambda design: design.old_filter != "load", ["filter's place"])
def window_across_batches(migration, dice):
    migration.old.filters_last = True
    if migration.design.totals:
        add_column(migration, "amount_to_date", "sum(sum(amount)) over (partition by region order by min(ordered_at))")
    else:
        function = dice.choice(["row_number()", "lag(order_id)", "count(*)"])
        add_column(migration, "history", f"{function} over (partition by customer_id order by ordered_at, order_id)")
    return causes("cross_batch", MICROBATCH)


@fault(
    lambda design: (
        design.totals
        and design.old_filter == "clock"
        and design.old_has_row_key
        and design.warehouse in ("postgres", "snowflake")
    ),
    ["day", "old filter", "old predicates"],
)
def monthly_totals(migration, dice):
    migration.old.filter = "month"
    migration.new.settings["event_time"] = "order_month"
    for version in migration.versions.values():
        version.day, version.day_sql = "order_month", "cast(date_trunc('month', ordered_at) as date)"
        if version.settings.get("unique_key") == ["order_day", "region"]:
            version.settings["unique_key"] = ["order_month", "region"]
    return causes("cross_batch", MICROBATCH)


@fault(lambda design: design.totals and design.warehouse != "databricks", ["day", "old filter"])
def local_days(migration, dice):
    migration.zone = dice.choice(["America/New_York", "America/Los_Angeles", "Asia/Tokyo", "Asia/Kolkata"])
    for version in migration.versions.values():
        version.day_sql = f"cast(ordered_at at time zone 'UTC' at time zone '{migration.zone}' as date)"
    return causes("utc_boundary", MICROBATCH)


@fault(lambda design: not design.old_reads_whole_days and not design.nightly)
def old_window_cut_by_run(migration, dice):
    function = dice.choice(["lag(amount)", "lead(amount)", "sum(amount)"])
    add_column(migration, "nearby", f"{function} over (partition by order_day, region order by ordered_at, order_id)")
    return causes("cross_batch", LEGACY)


# ---- Changes at the source ----


def updated_amounts(migration, dice, delay):
    changes = [migration.shop.update(order, delay(), amount=order.amount + 7) for order in dice.orders()]
    return lambda: causes("stale_update", *migration.sides_that_miss(changes))


@fault(lambda design: design.old_write != "append")
def updates_beyond_lookback(migration, dice):
    return updated_amounts(migration, dice, dice.beyond_lookback)


@fault(can_shorten_old_filter, ["old filter"])
def updates_behind_old_window(migration, dice):
    migration.old.reach = 1
    return updated_amounts(migration, dice, lambda: migration.design.lookback)


@fault(lambda design: design.old_filter != "load" or can_change_within_lookback(design))
def late_joined_rows(migration, dice):
    design = migration.design
    delay = dice.within_lookback if design.old_filter == "load" else dice.beyond_lookback
    changes = [migration.shop.delay_customer(order, delay()) for order in dice.orders()]

    def true_causes():
        missing = migration.sides_that_miss(changes)
        if design.join == "inner":
            # The row first exists when its customer comes, so it is as much a late row as a changed one.
            return causes("stale_update", *missing) | causes("lookback", *missing)
        # A total for the region 'unknown' was written meanwhile, and the query no longer gives it.
        keeping = [side for side, version in migration.versions.items() if design.totals and not version.removes_rows]
        return causes("stale_update", *missing) | causes("stale_update", *keeping, kind="no_longer_given")

    return true_causes


@fault(lambda design: not design.totals and design.old_has_row_key and not design.rewrite_merges)
def moved_times(migration, dice):
    shop, arrivals = migration.shop, []
    for order in dice.orders():
        delay = dice.beyond_lookback()
        arrival = shop.arrival(order, delay)
        moved = arrival - (timedelta(hours=3) if shop.nightly else timedelta(minutes=2))
        shop.update(order, delay, ordered_at=moved)
        arrivals.append(Change(moved, arrival))
    return lambda: (
        causes("moved_event_time", MICROBATCH, *[LEGACY] * migration.old.inserts_again)
        | stale_where_missed(migration, arrivals)
        # A window's values on the day that a row has left have changed, and the rewrite does not read that day again.
        | allowances("stale_update", *[MICROBATCH] * any(" over " in sql for sql in migration.new.columns.values()))
    )


def deleted_orders(migration, dice, delay):
    changes = [migration.shop.delete(order, delay()) for order in dice.orders()]

    def true_causes():
        missing = migration.sides_that_miss(changes)
        keeping = {
            side
            for side, version in migration.versions.items()
            if version.inserts_again or not (version.removes_rows or migration.design.totals)
        }
        # A total or a window's value that rests on a deleted row has changed, and has not gone.
        derived = migration.design.totals or any(" over " in sql for sql in migration.old.columns.values())
        return causes("deleted_upstream", *missing, *keeping) | causes("stale_update", *missing if derived else ())

    return true_causes


def old_drops_deleted_rows(design):
    return design.old_filter != "load" and (design.totals or design.old_write == "replace_days")


@fault(old_drops_deleted_rows)
def deletes_beyond_lookback(migration, dice):
    return deleted_orders(migration, dice, dice.beyond_lookback)


@fault(
    lambda design: (
        can_change_within_lookback(design)
        and old_drops_deleted_rows(design) != (design.totals or not design.rewrite_merges)
    )
)
def deletes_kept_by_one_side(migration, dice):
    return deleted_orders(migration, dice, dice.within_lookback)


def only_one_side_removes_rows(design):
    old_removes = design.old_write == "replace_days"
    return not design.totals and can_change_within_lookback(design) and old_removes == design.rewrite_merges


def no_longer_given(migration, changes):
    def true_causes():
        missing = migration.sides_that_miss(changes)
        keeping = {side for side, version in migration.versions.items() if not version.removes_rows}
        # A side that never reads the change is stale, whatever its strategy would have done.
        return causes("stale_update", *keeping, kind="no_longer_given") | causes("stale_update", *missing)

    return true_causes


@fault(only_one_side_removes_rows)
def cancelled_orders_kept(migration, dice):
    changes = [migration.shop.update(order, dice.within_lookback(), status="cancelled") for order in dice.orders()]
    return no_longer_given(migration, changes)


@fault(
    lambda design: (
        only_one_side_removes_rows(design)
        and design.anti_join
        and (design.old_filter, design.old_write) != ("load", "replace_days")
    )
)
def refunded_orders_kept(migration, dice):
    return no_longer_given(migration, [migration.shop.refund(order, dice.within_lookback()) for order in dice.orders()])


# ---- Keys and strategies ----


@fault(lambda design: design.old_filter != "load", OLD_WRITE)
def old_appends(migration, dice):
    migration.old.settings = {"incremental_strategy": migration.appending_strategy}
    return causes("deduplication", LEGACY)


@fault(lambda design: design.warehouse in ("snowflake", "databricks"), OLD_WRITE)
def old_overwrites_table(migration, dice):
    migration.old.settings = {"incremental_strategy": "insert_overwrite"}
    return causes("overwrite", LEGACY)


@fault(lambda design: design.old_write == "merge" and design.old_filter != "load", ["old predicates"])
def narrow_predicates(migration, dice):
    predicate = f"DBT_INTERNAL_DEST.order_day >= current_date - {dice.randint(2, 3)}"
    migration.old.settings["incremental_predicates"] = [predicate]
    return causes("deduplication", LEGACY)


@fault(
    lambda design: (design.warehouse, design.old_write) == ("bigquery", "replace_days") and design.old_filter != "load",
    ["old predicates"],
)
def narrow_partitions(migration, dice):
    earlier = [f"current_date - {days}" for days in range(1, dice.randint(2, 4))]
    migration.old.settings["partitions"] = ["current_date", *earlier]
    return causes("deduplication", LEGACY, kind="narrow_partitions")


def null_key(migration, dice, side):
    migration.versions[side].settings["unique_key"] = ["store_id", "order_id"]
    for order in dice.orders():
        order.store_id = None
    return causes("deduplication", side)


# Databricks matches NULL keys.
@fault(lambda design: can_filter_on_newest(design) and design.warehouse != "databricks", ["old key"])
def old_null_key(migration, dice):
    return null_key(migration, dice, LEGACY)


# With lookback=1 most rows are read only once.
@fault(lambda design: not design.totals and design.rewrite_merges and design.lookback > 1, ["new key"])
def new_null_key(migration, dice):
    return null_key(migration, dice, MICROBATCH)


def coarse_key(migration, side):
    migration.versions[side].settings["unique_key"] = "region"
    return causes("deduplication", side, kind="coarse_key")


# A merge would fail on the several days that a run of the old model reads.
@fault(lambda design: design.totals and design.old_write == "delete+insert", ["old key"])
def old_key_lacks_day(migration, dice):
    return coarse_key(migration, LEGACY)


@fault(lambda design: design.totals and design.rewrite_merges, ["new key", "day"])
def new_key_lacks_day(migration, dice):
    return coarse_key(migration, MICROBATCH)


def changing_key(migration, dice, side):
    if dice.random() < 0.6:
        add_column(migration, "sale_key", "md5(order_id || '-' || customer_id)")
        migration.versions[side].settings["unique_key"] = "sale_key"
    else:
        migration.versions[side].settings["unique_key"] = ["order_id", "customer_id"]
    changes = [
        migration.shop.update(order, dice.within_lookback(), customer_id=(order.customer_id + 1) % CUSTOMERS)
        for order in dice.orders()
    ]
    return lambda: causes("deduplication", side, kind="changing_key") | stale_where_missed(migration, changes)


def both_take_updates(design):
    return not design.totals and design.old_write != "append" and can_change_within_lookback(design)


@fault(lambda design: both_take_updates(design) and design.old_has_row_key, ["old key"])
def old_key_changes(migration, dice):
    return changing_key(migration, dice, LEGACY)


@fault(lambda design: both_take_updates(design) and design.rewrite_merges, ["new key"])
def new_key_changes(migration, dice):
    return changing_key(migration, dice, MICROBATCH)


def kept_status(migration, dice, side):
    version = migration.versions[side]
    version.kept_column, version.lists_updated_columns = "status", dice.random() < 0.5
    changes = [migration.shop.update(order, dice.within_lookback(), status="shipped") for order in dice.orders()]
    return lambda: causes("stale_update", side, kind="kept_column") | stale_where_missed(migration, changes)


@fault(lambda design: both_take_updates(design) and design.old_write == "merge", ["old columns"])
def old_keeps_column(migration, dice):
    return kept_status(migration, dice, LEGACY)


@fault(lambda design: both_take_updates(design) and design.rewrite_merges)
def new_keeps_column(migration, dice):
    return kept_status(migration, dice, MICROBATCH)


# ---- The query ----
# Nothing in the rows says which of two queries is the one that was meant, so these need name no side.


@fault()
def other_expression(migration, dice):
    migration.new.tax = "1.19"
    return causes("logic", MICROBATCH, "unknown")


@fault()
def other_filter(migration, dice):
    migration.new.conditions.append("orders.status <> 'gift'")
    return causes("logic", MICROBATCH, "unknown")


@fault()
def other_type(migration, dice):
    name, sql = ("order_count", "count(*)") if migration.design.totals else ("store_id", "store_id")
    migration.new.columns[name] = f"cast({sql} as numeric)"
    return causes("schema", MICROBATCH, "unknown")


@fault()
def other_column(migration, dice):
    migration.new.columns["currency"] = "cast('EUR' as text)"
    return causes("schema", MICROBATCH, "unknown")


# ---- The order of rows ----


def unstable_column(migration, name, sql):
    add_column(migration, name, sql)
    migration.unstable_columns.add(name)
    return causes("row_order", *ANY_SIDE)


@fault(lambda design: design.totals)
def float_sum(migration, dice):
    return unstable_column(migration, "weight", dice.choice(["sum(weight)", "avg(weight)"]))


@fault(lambda design: design.totals)
def unordered_list(migration, dice):
    return unstable_column(migration, "order_ids", "string_agg(cast(order_id as text), ',')")


@fault(lambda design: not design.totals and design.old_reads_whole_days, ["whole days"])
def window_ties(migration, dice):
    return unstable_column(migration, "place", "row_number() over (partition by order_day, region order by store_id)")


@fault(lambda design: not design.totals and design.deduplication == "row_number")
def tied_repeats(migration, dice):
    for order in dice.sample(dice.share, 15):
        migration.shop.orders.append(replace(order, amount=order.amount + 1))
        migration.unstable_keys.add((str(order.order_id),))
    return causes("row_order", *ANY_SIDE)
