"""bqemulator runs each statement, on DuckDB. That forgives much, so ZetaSQL first checks its names and types."""

import asyncio
import datetime
import re
import threading

import httpx
from bqemulator.config import PersistenceMode, Settings
from bqemulator.server import EmulatorServer
from bqemulator.storage.engine import DuckDBEngine
from google._upb._message import SetAllowOversizeProtos
from zetasql import types
from zetasql.api import Analyzer, CatalogBuilder, TableBuilder
from zetasql.core.exceptions import ServerError

from engines import Engine, Refusal, backslash_string
from engines.bigquery_tables import RESERVED, STORED, Locations, check_filters, for_emulator

SetAllowOversizeProtos(True)  # the analyzer's answer nests deeper than protobuf allows by default

SESSION_FACTS = "select @@project_id, @@dataset_id, @@time_zone"
NAME = r"((?:`[^`]+`|\w+)(?:\.(?:`[^`]+`|\w+))*)"


def path_of(name):
    return tuple(name.replace("`", "").split("."))[-2:]


class Checker:
    """ZetaSQL's analyzer, with the tables that it has seen created."""

    def __init__(self, project):
        self.project = project
        self.language = types.LanguageOptions.maximum_features()
        self.language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
        self.tables = {}
        self.demands = {}  # by a table's name: its whole name, and the columns of which it wants a filter on one
        self.outputs = {}  # by the shape of a statement

    def catalog(self):
        datasets = {}
        for (dataset, _), table in self.tables.items():
            datasets.setdefault(dataset, types.SimpleCatalog(name=dataset)).table.append(table)
        functions = types.ZetaSQLBuiltinFunctionOptions(language_options=self.language)
        root = CatalogBuilder("root").with_builtin_functions(functions).build()
        root.catalog = [*datasets.values(), types.SimpleCatalog(name=self.project, catalog=list(datasets.values()))]
        integer = types.Type(type_kind=types.TypeKind.TYPE_INT64)
        root.named_type = [types.SimpleCatalog.NamedType(name=name, type=integer) for name in ("integer", "bigint")]
        return root

    def shape(self, statement):
        """What decides whether it is valid: its text, with each table's columns for its name, and any date alike."""

        def columns(found):
            table = self.tables.get(path_of(found[0]))
            if not table or table.name in self.demands:
                return found[0]
            return repr([(column.name, column.type.type_kind) for column in table.column])

        statement = re.sub(rf"^create table {NAME}", "create table", statement)
        return re.sub(r"'2025-03-0\d ", "'", re.sub(NAME, columns, statement))

    def analyze(self, statement):
        statement = statement.replace("collate(", "concat(")  # which this build lacks; the types are the same
        options = types.AnalyzerOptions(language_options=self.language)
        try:
            resolved = Analyzer(options, self.catalog()).analyze_statement(statement)
        except ServerError as error:
            raise Refusal(str(error).replace("Table not found:", "Not found: Table")) from error
        outputs = [(output.name, output.column.type) for output in getattr(resolved, "output_column_list", [])]
        if len({name.lower() for name, _ in outputs}) < len(outputs):
            raise Refusal("Duplicate column names in the result are not supported")
        for name, _ in outputs:
            if RESERVED.match(name):
                raise Refusal(f'Invalid field name "{name}"')
        if any(name in statement for name in self.demands):
            check_filters(resolved, self.demands)
        return outputs

    def check(self, statement):
        """The types of the columns of a query. The analyzer is slow, so it sees each shape of statement once."""
        if "INFORMATION_SCHEMA" in statement:
            return None
        shape = self.shape(statement)
        if shape not in self.outputs:
            self.outputs[shape] = self.analyze(statement)
        if created := re.match(rf"\s*create (?:or replace )?table {NAME}", statement):
            table = TableBuilder(path_of(created[1])[1])
            for name, kind in self.outputs[shape]:
                table.add_column(name, kind)
            self.tables[path_of(created[1])] = table.build()
        elif dropped := re.match(rf"\s*drop table (?:if exists )?{NAME}", statement):
            self.tables.pop(path_of(dropped[1]), None)
        return [kind for _, kind in self.outputs[shape]]


def value_of(cell, field):
    if cell["v"] is None:
        return None
    if field["type"] == "TIMESTAMP":
        return datetime.datetime(1970, 1, 1) + datetime.timedelta(microseconds=int(cell["v"]))
    if field["type"] == "DATETIME":
        return datetime.datetime.fromisoformat(cell["v"])
    return cell["v"] == "true" if field["type"] == "BOOLEAN" else cell["v"]


def type_name(kind):
    name = types.TypeKind(kind.type_kind).name.removeprefix("TYPE_")
    return {"DOUBLE": "FLOAT64"}.get(name, name)


def mend_emulator():
    """It would download an extension for geography, which no check needs, and merge look-alike nameless columns."""
    fetch = DuckDBEngine.fetch_arrow

    def fetch_apart(engine, *arguments, **keywords):
        table = fetch(engine, *arguments, **keywords)
        names = table.column_names
        return table.rename_columns([f"f{i}_" if name in names[:i] else name for i, name in enumerate(names)])

    DuckDBEngine.fetch_arrow = fetch_apart
    DuckDBEngine._load_spatial = lambda engine: engine.connection.execute("set autoinstall_known_extensions = false")


class BigQuery(Engine):
    dbms = "BigQuery"
    quote = "`"
    text = "string"
    zoned = "timestamp"
    wall = "datetime"
    double = "float64"
    decimal = "numeric"
    string = staticmethod(backslash_string)

    def __init__(self):
        mend_emulator()
        settings = Settings(
            persistence_mode=PersistenceMode.EPHEMERAL,
            rest_host="127.0.0.1",
            rest_port=0,
            grpc_host="127.0.0.1",
            grpc_port=0,
            log_level="error",
            enable_format_extensions=False,
            query_cache_ttl_seconds=0,
            time_travel_retention_days=0,
        )
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.server = EmulatorServer(settings)
        asyncio.run_coroutine_threadsafe(self.server.start(), self.loop).result()
        self.client = httpx.Client(base_url=self.server.rest_url, trust_env=False, timeout=300)
        self.checker = Checker(self.database)
        self.paying_project = self.database
        self.locations = Locations()
        self.hidden = {}

    def create_table(self, name, rows, demands):
        """In the dataset raw, from rows of SQL values by name. A name that BigQuery reserves is a pseudo-column."""
        stored = {column: STORED + column.lower() if RESERVED.match(column) else column for column in rows[0]}
        selects = ["select " + ", ".join(f"{row[column]} as {stored[column]}" for column in row) for row in rows]
        self.run(f"create table raw.{name.replace('*', 'all')} as {' union all '.join(selects)}")
        table = self.checker.tables["raw", name] = self.checker.tables.pop(("raw", name.replace("*", "all")))
        table.name = name
        for column, real in zip(table.column, stored, strict=True):
            column.name, column.is_pseudo_column = real, real != stored[real]
        if pseudo := [held for real, held in stored.items() if held != real]:
            self.hidden[name] = pseudo
        if demands:
            self.checker.demands[name] = (f"{self.database}.raw.{name}", demands)

    def connect(self):
        return self

    def emulate(self, script):
        request = {"query": script, "useLegacySql": False}
        answer = self.client.post(f"/bigquery/v2/projects/{self.database}/queries", json=request).json()
        if answer.get("errors") or answer.get("error"):
            raise Refusal(answer.get("errors", [answer.get("error")])[0]["message"])
        fields = answer.get("schema", {}).get("fields", [])
        rows = [[value_of(*pair) for pair in zip(row["f"], fields, strict=True)] for row in answer.get("rows", [])]
        return [(field["name"], field["type"]) for field in fields], rows

    def answer_about_places(self, statement):
        """None for any other statement. The dataset raw lies in the EU."""
        plain = statement.replace("`", "")
        text = [("answer", "STRING")]
        if re.search(rf"\b{self.paying_project}\.", plain) and self.paying_project != self.database:
            raise Refusal(f"Access Denied: Project {self.paying_project}")
        if found := re.fullmatch(r"create schema (?:\S+\.)?(\w+)(?: options \(location = '(.*)'\))?", plain):
            self.locations.create(found[1], "EU" if found[1] == "raw" else found[2])
            return self.emulate(statement.split(" options ")[0])
        if found := re.fullmatch(r"drop schema if exists (?:\S+\.)?(\w+) restrict", plain):
            self.locations.of.pop(found[1], None)
        if found := re.fullmatch(r"select @@location(?:, count\(\*\) from (?:\S+\.)?(\w+)\.__TABLES__)?", plain):
            return text, [[self.locations.find(found[1]) if found[1] else "US"]]
        if found := re.fullmatch(r"select schema_name from \w+\.(?:region-(.*)\.)?INFORMATION_SCHEMA.SCHEMATA", plain):
            return text, [[dataset] for dataset in self.locations.within(found[1] or "us")]
        if found := re.fullmatch(r"select table_schema from \w+\.region-(.*)\.INFO.* = lower\('(.*)'\)", plain):
            datasets = self.locations.within(found[1])
            return text, [[dataset] for dataset in datasets if (dataset, found[2]) in self.checker.tables]
        if found := re.search(r"(\w+)\.INFORMATION_SCHEMA.TABLES", plain):
            self.locations.find(found[1])
        if "batchproof_" in plain:
            self.locations.check(re.findall(r"(\w+)\.", plain))
        return None

    def run(self, statement):
        # The emulator has no system variables or table sizes, and its typeof gives DuckDB's names.
        if statement.startswith("set @@query_label"):
            return [], []
        if statement == SESSION_FACTS:
            return [(name, "STRING") for name in ("project", "dataset", "zone")], [[self.paying_project, None, "UTC"]]
        if statement.startswith("select sum(row_count), sum(size_bytes) from "):
            return [(name, "INT64") for name in ("rows", "bytes")], [[10, 1000]]
        if found := re.match(r"select column_name from \S+ where table_name = '(.*?)'", statement):
            _, columns = self.checker.demands.get(found[1], (None, []))
            return [("column_name", "STRING")], [[column] for column in columns[-1:]]
        if answer := self.answer_about_places(statement):
            return answer
        kinds = self.checker.check(statement)
        if statement.startswith("select typeof("):
            kinds = self.checker.check(statement.replace("typeof(", "("))
            return [("type", "STRING")] * len(kinds), [[type_name(kind) for kind in kinds]]
        return self.emulate(for_emulator(statement, self.hidden))

    def run_script(self, session, script):
        """The emulator cannot translate IGNORE NULLS together with DISTINCT, nor unpack a struct of one field."""
        script = re.sub("--.*", "", script)
        script = re.sub(r"set \((\w+)\) = \(\s*select as struct", r"set \1 = (select", script)
        self.emulate(
            re.sub(r"(array_agg\(distinct (.*)) IGNORE NULLS\)(\s*from \S+)", r"\1)\3 where \2 is not null", script)
        )

    def batch_bound(self, column, comparison, time):
        return f"cast({column} as timestamp) {comparison} '{time}'"

    def close(self):
        asyncio.run_coroutine_threadsafe(self.server.stop(), self.loop).result()
