"""A seed's shop, its two versions of one model and its run times: sound until a fault edits them."""

from random import Random

from tests.migrations.seeds import config
from tests.planted.shop import DAYS, TABLES, Shop
from tests.planted.version import ORDER_COLUMNS, Version

LEGACY, MICROBATCH = SIDES = ("legacy", "microbatch")
FIRST_RUN_DAY = 3
OLD_REACH = 6


class Migration:
    def __init__(self, seed, design):
        random = Random(f"{seed} migration")
        self.design = design
        self.shop = Shop(seed, design)
        hour = random.choice([2, 4, 6])
        self.schedule = [self.shop.time(day, hours=hour) for day in range(FIRST_RUN_DAY, DAYS)]
        self.runs = list(self.schedule)
        self.staging = random.choice([None, None, "view", "ephemeral"])
        self.orders_have_event_time = True
        self.customers_have_event_time = self.renders_customers = random.random() < 0.3
        self.passes_key = random.random() < 0.25
        self.zone = None
        self.unstable_columns, self.unstable_keys = set(), set()  # what hangs on the order of rows

        spellings = ["ctes", "final_cte", "subqueries"]
        old_spelling = random.choice(spellings)
        new_spelling = random.choice([old_spelling, random.choice(spellings)])
        key = ["order_day", "region"] if design.totals else random.choice(["order_id", ["order_id"]])
        self.old = Version(design, old_spelling, self.old_settings(key), design.old_filter, OLD_REACH)
        self.new = Version(design, new_spelling, self.new_settings(key, random), None, 0)
        self.versions = {LEGACY: self.old, MICROBATCH: self.new}

    def old_settings(self, key):
        if self.design.old_write == "append":
            return {"incremental_strategy": self.appending_strategy}
        if self.design.old_has_row_key:
            return {"incremental_strategy": self.design.old_write, "unique_key": key}
        partition = {"bigquery": {"field": "order_day", "data_type": "date"}, "databricks": ["order_day"]}
        if self.design.warehouse in partition:
            return {"incremental_strategy": "insert_overwrite", "partition_by": partition[self.design.warehouse]}
        return {"incremental_strategy": "delete+insert", "unique_key": "order_day"}

    def new_settings(self, key, random):
        time = "order_day" if self.design.totals or random.random() < 0.3 else "ordered_at"
        settings = {"incremental_strategy": "microbatch", "event_time": time, "batch_size": "day"}
        settings |= {"begin": f"{self.shop.start:%F}", "lookback": self.design.lookback}
        if self.design.rewrite_merges or random.random() < 0.4:
            settings["unique_key"] = key
        if self.design.warehouse == "bigquery":
            data_type = "date" if time == "order_day" else "timestamp"
            settings["partition_by"] = {"field": time, "data_type": data_type, "granularity": "day"}
        return settings

    @property
    def appending_strategy(self):
        return "merge" if self.design.warehouse == "bigquery" else "append"

    @property
    def key(self):
        """The columns that truly tell the model's rows apart."""
        return [self.old.day, "region"] if self.design.totals else ["order_id"]

    def sides_that_miss(self, changes):
        return {
            side
            for side, version in self.versions.items()
            if not all(version.reads(change, self.runs) for change in changes)
        }

    def sources(self):
        event_times = {
            "orders": "ordered_at" if self.orders_have_event_time and not self.staging else None,
            "customers": "signed_up_at" if self.customers_have_event_time else None,
        }
        lines = ["version: 2", "sources:", "  - name: raw", "    tables:"]
        for table in TABLES:
            lines += [f"      - name: {table}", "        config:", "          loaded_at_field: _loaded_at"]
            if event_times.get(table):
                lines.append(f"          event_time: {event_times[table]}")
        return "\n".join(lines) + "\n"

    def files(self):
        inputs = {table: f"{{{{ source('raw', '{table}') }}}}" for table in TABLES}
        files = {"dbt_project.yml": 'name: shop\nversion: "1"\nprofile: shop\n', "models/sources.yml": self.sources()}
        if self.staging:
            header = config(materialized=self.staging, event_time="ordered_at" if self.orders_have_event_time else None)
            files["models/stg_orders.sql"] = f"{header}\nselect {', '.join(ORDER_COLUMNS)}\nfrom {inputs['orders']}\n"
            inputs["orders"] = "{{ ref('stg_orders') }}"
        files["models/sales_old.sql"] = self.old.model(inputs)
        if self.renders_customers:
            inputs["customers"] = "{{ source('raw', 'customers').render() }}"
        files["models/sales_new.sql"] = self.new.model(inputs)
        return files | {"load.sql": self.shop.load_script()}

    def arguments(self):
        arguments = ["replay", "sales_old", "sales_new", f"--warehouse={self.design.warehouse}"]
        arguments += ["--removed-at=raw.orders=_removed_at", *(f"--at={run:%FT%TZ}" for run in self.runs)]
        return arguments + [f"--key={','.join(self.key)}"] * self.passes_key

    def full_refresh(self, side):
        """Plain SQL for what that side's query gives at the last run."""
        there = {table: f"_loaded_at <= '{self.runs[-1]}'" for table in TABLES}
        there["orders"] += f" and coalesce(_removed_at > '{self.runs[-1]}', true)"
        inputs = {table: f"(select * from raw.{table} where {there[table]}) as {table}" for table in TABLES}
        return self.versions[side].query(inputs)
