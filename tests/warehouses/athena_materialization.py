"""Runs dbt-athena's incremental materialization on Trino, which Athena is built on. Its Jinja is the adapter's own.
What the adapter asks of Glue and S3 is done here in SQL."""

import datetime
import re
from types import SimpleNamespace

from engines import Refusal
from macros import JINJA, Relation, Returned

DAY = datetime.timedelta(days=1)
SOURCE = "include/athena/macros/materializations/models/incremental/incremental.sql"
TYPES = {"integer": "integer", "varchar": "string", "date": "date"}


def nothing(*arguments, **keywords):
    return ""


class Table(Relation):
    identifier = database = ""
    is_view = False

    def incorporate(self, **parts):
        return self


class Materialization:
    def __init__(self, engine, macros, manifest):
        self.engine = engine
        self.macros = macros
        self.nodes = {node.name: node for node in manifest.nodes.values()}
        self.built = set()
        self.results = {}
        body = re.sub(r"\{%-? *(end)?materialization.*?%\}", "", (macros.packages / SOURCE).read_text())
        self.template = JINJA.from_string(body)
        engine.run("create schema hive.built")

    def table(self, name):
        return Table(f"{self.nodes[name].config.get('table_type', 'hive')}.built.{name}")

    def execute(self, statement):
        return self.engine.run(statement.strip().removesuffix(";"))

    def columns_of(self, table):
        columns, _ = self.execute(f"select * from {table} limit 0")
        return [SimpleNamespace(name=name, column=name, quoted=f'"{name}"') for name, _ in columns]

    def statement(self, name, caller, **keywords):
        columns, rows = self.execute(caller())
        self.results[name] = SimpleNamespace(table=SimpleNamespace(rows=rows, columns=columns))
        return ""

    def create(self, table, query, config):
        listed = JINJA.from_string("{{ columns | tojson }}").render(columns=config.get("partitioned_by"))
        key = "partitioning" if config.get("table_type") == "iceberg" else "partitioned_by"
        layout = f"with ({key} = array{listed})".replace('"', "'") if config.get("partitioned_by") else ""
        self.execute(f"create table {table} {layout} as {query}")

    def drop_partitions(self, table, conditions):
        """dbt writes NULL as None, which is no partition's value."""
        named = " or ".join(condition for condition in conditions if "None" not in condition)
        if named:
            typed = re.sub(r"'\d{4}-\d\d-\d\d'", r"date \g<0>", named)
            self.execute(f"delete from {table} where {typed}")

    def query(self, node, table, batch):
        from dbt.adapters.athena.relation import AthenaRelation
        from dbt.adapters.base.relation import EventTimeFilter

        def source(schema, name):
            window = EventTimeFilter("happened_at", *batch) if batch and name == "events" else None
            return AthenaRelation.create("iceberg", schema, name, event_time_filter=window)

        exists = table in self.built
        return JINJA.from_string(node.raw_code).render(
            config=nothing, source=source, this=table, is_incremental=lambda: exists
        )

    def write(self, name, batch):
        table = self.table(name)
        config = {key: value for key, value in self.nodes[name].config.to_dict().items() if value is not None}
        context = self.macros.context(config, {}, None, table, lambda name: f'"{name}"', self.columns_of)
        ignored = "log run_hooks persist_docs set_table_classification should_full_refresh"
        context.update(dict.fromkeys(ignored.split(), nothing))
        context.update(
            model={"language": "sql"},
            target=SimpleNamespace(s3_data_naming=""),
            compiled_code=self.query(self.nodes[name], table, batch),
            statement=self.statement,
            load_result=self.results.get,
            load_relation=lambda relation: relation if relation in self.built else None,
            make_temp_relation=lambda relation, suffix, temp_schema: Table(relation + suffix),
            drop_relation=lambda relation: self.execute(f"drop table {relation}"),
            safe_create_table_as=lambda temporary, relation, query, *rest: self.create(relation, query, config),
        )
        vars(context["adapter"]).update(
            dict.fromkeys(["commit", "is_s3_tables_database", "expire_glue_table_versions"], nothing),
            build_catalog_relation=lambda model: None,
            get_relation=lambda **name: None,
            is_list=lambda value: isinstance(value, list),
            convert_type=lambda result, index: TYPES[result.columns[index][1].split("(")[0]],
            clean_up_partitions=self.drop_partitions,
            run_query_with_partitions_limit_catching=lambda statement: self.execute(statement) and "",
        )
        try:
            self.template.render(context)
        except Returned:
            self.built.add(table)

    def run(self, names, start, end):
        """Why the run failed, for each model where it did."""
        failures = {}
        for name in names:
            days = [start + DAY * i for i in range((end - start).days)]
            is_batched = self.nodes[name].config.incremental_strategy == "microbatch"
            try:
                for batch in [(day, day + DAY) for day in days] if is_batched else [None]:
                    self.write(name, batch)
            except (Refusal, ValueError, TypeError) as error:
                failures[name] = str(error)
        return failures
