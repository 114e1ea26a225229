"""One version of the model: its settings, its SQL, and which changes its runs come to read."""

from dataclasses import dataclass, field
from datetime import timedelta
from textwrap import indent

from tests.migrations.seeds import config
from tests.planted.design import Design

UTC_DAY = "cast(ordered_at as date)"
ORDER_COLUMNS = ["order_id", "store_id", "customer_id", "status", "amount", "weight", "ordered_at", "_loaded_at"]


def midnight(time):
    return time.replace(hour=0, minute=0, second=0)


def select(columns, *clauses):
    listed = ",\n".join(f"    {sql}" if sql == name else f"    {sql} as {name}" for name, sql in columns.items())
    return "\n".join(["select", listed, *filter(None, clauses)])


@dataclass
class Version:
    design: Design
    spelling: str
    settings: dict
    filter: str | None
    reach: int  # in days, of the filter
    filters_last: bool = False
    day: str = "order_day"
    day_sql: str = UTC_DAY
    tax: str = "1.20"
    conditions: list = field(default_factory=lambda: ["orders.status <> 'cancelled'"])
    columns: dict = field(default_factory=dict)  # beside the usual ones, or in their place
    kept_column: str | None = None
    lists_updated_columns: bool = False

    @property
    def strategy(self):
        return self.settings["incremental_strategy"]

    @property
    def merges(self):
        if self.strategy == "microbatch":
            return self.design.rewrite_merges
        return self.strategy == "merge" and bool(self.settings.get("unique_key"))

    @property
    def inserts_again(self):
        """Whether a row that it reads a second time can stand beside its first copy."""
        keyless = self.strategy in ("append", "merge") and not self.settings.get("unique_key")
        return keyless or "incremental_predicates" in self.settings or "partitions" in self.settings

    @property
    def removes_rows(self):
        """Whether a row leaves the table once the query no longer gives it."""
        if self.strategy == "microbatch":
            return not self.merges
        by_day = self.strategy == "insert_overwrite" or self.settings.get("unique_key") == self.day
        return by_day and not self.inserts_again

    def reads(self, change, runs):
        """Whether a run reads the change's event time once the change is there."""
        seeing = next((index for index, run in enumerate(runs) if run >= change.known_at), None)
        if not seeing:
            return True
        run, previous = runs[seeing], runs[seeing - 1]
        newest = midnight(previous) - timedelta(seconds=1) if self.design.nightly else previous
        if self.strategy == "microbatch":
            return change.event_time >= midnight(run) - timedelta(self.settings["lookback"])
        if self.filter == "load":
            return not change.silent
        oldest_read = {
            "clock": midnight(run) - timedelta(self.reach),
            "instant": run - timedelta(self.reach),
            "maximum": midnight(newest) - timedelta(self.reach - 1),
            "newest": newest,
            "month": midnight(run).replace(day=1),
        }
        return change.event_time >= oldest_read[self.filter]

    def incremental_block(self, orders):
        time = "ordered_at" if self.day_sql == UTC_DAY else self.day_sql
        if self.filters_last and self.design.totals:
            time = self.day
        loaded = "_loaded_at > (select max(_loaded_at) from {{ this }})"
        if self.design.old_reads_whole_days:
            loaded = f"{self.day_sql} in (select {self.day_sql} from {orders} where {loaded})"
        margin = f" - {self.reach - 1}" if self.reach > 1 else ""
        conditions = {
            "load": loaded,
            "clock": f"{time} >= current_date - {self.reach}",
            "instant": f"{time} >= current_timestamp - interval '{self.reach} days'",
            "maximum": f"{time} >= (select max({self.day}){margin} from {{{{ this }}}})",
            "newest": "ordered_at > (select max(ordered_at) from {{ this }})",
            "month": f"{time} >= date_trunc('month', current_date - {self.reach})",
        }
        return f"\n{{% if is_incremental() %}}\nwhere {conditions[self.filter]}\n{{% endif %}}"

    def result_columns(self):
        if self.design.totals:
            usual = {self.day: self.day, "region": "region", "order_count": "count(*)"}
            usual |= {"buyers": "count(distinct customer_id)", "amount": "sum(amount)", "gross": "sum(gross)"}
            return usual | {"_loaded_at": "max(_loaded_at)"} | self.columns
        names = ["order_id", "store_id", "customer_id", "region", "status", "amount", "gross", "ordered_at", self.day]
        return {name: name for name in [*names, "_loaded_at"]} | self.columns

    def query(self, inputs, block=""):
        """Each step is a CTE or a subquery, by the spelling."""
        ctes = {}

        def step(name, sql, alias=None):
            if self.spelling == "subqueries":
                return f"(\n{indent(sql, '    ')}\n) as {alias or name}"
            ctes[name] = f"{name} as (\n{indent(sql, '    ')}\n)"
            return f"{name} as {alias}" if alias else name

        raw_orders = f"select * from {inputs['orders']}{'' if self.filters_last else block}"
        if self.design.deduplication == "row_number":
            rank = "row_number() over (partition by order_id order by _loaded_at desc) as recency"
            ranked = step("ranked", f"select *, {rank}\nfrom {step('received', raw_orders)}")
            orders = step("orders", f"select * from {ranked}\nwhere recency = 1")
        elif self.design.deduplication == "not_exists":
            received, later = step("received", raw_orders), step("received", raw_orders, "later")
            newer = "later.order_id = received.order_id and later._loaded_at > received._loaded_at"
            orders = step("orders", f"select * from {received}\nwhere not exists (select 1 from {later} where {newer})")
        else:
            orders = step("orders", raw_orders)

        customers = step("customers", f"select customer_id, region from {inputs['customers']}")
        joins = [f"{self.design.join} join {customers} on customers.customer_id = orders.customer_id"]
        conditions = list(self.conditions)
        if self.design.anti_join:
            refunds = step("refunds", f"select order_id from {inputs['refunds']}")
            if self.design.anti_join == "left_join":
                joins.append(f"left join {refunds} on refunds.order_id = orders.order_id")
                conditions.append("refunds.order_id is null")
            else:
                conditions.append(f"not exists (select 1 from {refunds} where refunds.order_id = orders.order_id)")
        columns = {name: f"orders.{name}" for name in ORDER_COLUMNS}
        columns["region"] = "coalesce(customers.region, 'unknown')"
        columns |= {"gross": f"round(orders.amount * {self.tax}, 2)", self.day: self.day_sql}
        sales = step("sales", select(columns, f"from {orders}", *joins, "where " + "\n    and ".join(conditions)))

        result = select(self.result_columns(), f"from {sales}", self.design.totals and f"group by {self.day}, region")
        if self.filters_last or self.spelling == "final_cte":
            result = f"select * from {step('final', result)}{block if self.filters_last else ''}"
        return ("with " + ",\n\n".join(ctes.values()) + "\n\n" if ctes else "") + result + "\n"

    def model(self, inputs):
        settings = dict(self.settings)
        if self.kept_column and self.lists_updated_columns:
            settings["merge_update_columns"] = [name for name in self.result_columns() if name != self.kept_column]
        elif self.kept_column:
            settings["merge_exclude_columns"] = [self.kept_column]
        block = self.incremental_block(inputs["orders"]) if self.filter else ""
        return config(materialized="incremental", **settings) + "\n" + self.query(inputs, block)
