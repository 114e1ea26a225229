"""Builds a model's table over the shop's runs with the SQL that the adapter's own macros emit."""

import datetime
from types import SimpleNamespace

import shop
from macros import JINJA, Relation

DAY = datetime.timedelta(days=1)


class Oracle:
    def __init__(self, warehouse, engine, macros):
        self.warehouse = warehouse
        self.engine = engine
        self.session = engine.connect()
        self.macros = macros
        self.tables = 0
        self.session.run("create schema oracle")

    def quote(self, name):
        return f"{self.engine.quote}{name}{self.engine.quote}"

    def columns_of(self, relation):
        columns, _ = self.run(f"select * from {relation} limit 0")
        return [SimpleNamespace(name=name, column=name, quoted=self.quote(name)) for name, _ in columns]

    def run(self, statement):
        return getattr(self.engine, "emulate", self.session.run)(statement)

    def query(self, model, table, exists, now, batch):
        def source(_, name):
            time = f"cast('{now}' as {self.engine.zoned})"
            conditions = [f"loaded_at <= {time}", f"(removed_at is null or removed_at > {time})"]
            if batch and name == "events":
                conditions.append(self.engine.batch_bound("happened_at", ">=", batch["event_time_start"]))
                conditions.append(self.engine.batch_bound("happened_at", "<", batch["event_time_end"]))
            return f"(select * from raw.{name} where {' and '.join(conditions)}) as {name}"

        return JINJA.from_string(model.sql).render(source=source, this=table, is_incremental=lambda: exists)

    def increment(self, model, flags, table, query, batch):
        context = self.macros.context(model.config, flags, batch, table, self.quote, self.columns_of)
        config = context["config"]
        strategy = config.get("incremental_strategy", "default")
        key, predicates = config.get("unique_key"), config.get("incremental_predicates")
        staged = Relation(f"{table}__dbt_tmp")
        columns = self.columns_of(table)
        if self.warehouse == "bigquery":
            partition_by = self.macros.partition_config(config.get("partition_by")) or {}
            arguments = [query, key, partition_by, config.get("partitions"), columns, False, False, predicates]
            return context["bq_generate_incremental_build_sql"](strategy, staged, table, *arguments)
        kind = "table"
        if self.warehouse == "snowflake":
            kind = context["dbt_snowflake_get_tmp_relation_type"](strategy, key, "sql")
        self.run(f"create {kind} {staged} as {query}")
        arguments = {"target_relation": table, "temp_relation": staged, "dest_columns": columns}
        arguments |= {"unique_key": key, "incremental_predicates": predicates}
        script = context[f"get_incremental_{strategy.replace('+', '_')}_sql"](arguments)
        return f"{script}\n; drop {kind} {staged}"

    def batches(self, config, now, first):
        if config.get("incremental_strategy") != "microbatch":
            return [None]
        today = now.replace(hour=0)
        begin = datetime.datetime.fromisoformat(config["begin"]).replace(tzinfo=datetime.UTC)
        start = begin if first else today - config.get("lookback", 1) * DAY
        days = [start + DAY * i for i in range((today - start).days + 1)]
        return [{"event_time_start": day, "event_time_end": day + DAY} for day in days]

    def rows(self, model, flags):
        """The table after the last run. Raises Refusal where the engine refuses dbt's SQL."""
        self.tables += 1
        table = Relation(f"oracle.model_{self.tables}")
        exists = False
        for now in shop.RUNS:
            for batch in self.batches(model.config, now, not exists):
                query = self.query(model, table, exists, now, batch)
                if exists and model.config["materialized"] == "incremental":
                    self.engine.run_script(self.session, self.increment(model, flags, table, query, batch))
                    continue
                partition_by = model.config.get("partition_by") if self.warehouse == "databricks" else None
                self.run(f"drop table if exists {table}")
                layout = f"using delta partitioned by ({partition_by})" if partition_by else ""
                self.run(f"create table {table} {layout} as {query}")
                exists = True
        return shop.rows_of(self.run, table)
