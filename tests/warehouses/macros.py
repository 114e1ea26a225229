"""Renders the strategy macros of dbt's adapters, from their installed packages, with as much of dbt's context as they
read."""

import copy
import importlib.util
import re
import sys
from types import SimpleNamespace

import jinja2

MACRO = re.compile(r"\{%-?\s*macro\s+(\w+)\s*\(.*?\{%-?\s*endmacro\s*-?%\}", re.DOTALL)
PARENTS = {"redshift": ["postgres"], "databricks": ["spark"]}
JINJA = jinja2.Environment(extensions=["jinja2.ext.do"])
JINJA.filters |= {"as_bool": bool, "as_number": float}


class Returned(Exception):
    pass


def give_back(value):
    raise Returned(value)


def refuse(message):
    raise ValueError(message)


class Config(dict):
    model = None

    def get(self, key, default=None, validator=None):
        return super().get(key, default)

    def require(self, key):
        return self[key]


class Relation(str):
    def render(self):
        return str(self)


class Flag:
    def __init__(self, value):
        self.no_warn = value

    def __bool__(self):
        return self.no_warn


class Macros:
    def __init__(self, packages, warehouse):
        """`packages` is the directory `dbt` in which the adapters are installed."""
        self.packages = packages
        self.prefixes = [warehouse, *PARENTS.get(warehouse, []), "default"]
        self.sources = {}
        for package in ["global_project", *reversed(self.prefixes[:-1])]:
            for path in sorted((packages / "include" / package).rglob("*.sql")):
                self.sources.update({found[1]: found[0] for found in MACRO.finditer(path.read_text())})
        self.templates = {}

    def partition_config(self, raw):
        path = self.packages / "adapters/bigquery/relation_configs/_partition.py"
        specification = importlib.util.spec_from_file_location("partition", path)
        module = sys.modules["partition"] = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        return module.PartitionConfig.parse(raw)

    def bind(self, name, context):
        def call(*arguments, **keywords):
            if name not in self.templates:  # renamed, since Jinja hides a name that starts with _
                self.templates[name] = JINJA.from_string(self.sources[name].replace(name, "macro", 1))
            try:
                return self.templates[name].make_module(context).macro(*arguments, **keywords)
            except Returned as returned:
                return returned.args[0]

        return call

    def context(self, config, flags, batch, this, quote, columns_of):
        """Every macro by name, for one run or batch of one model."""
        config = Config(copy.deepcopy(config))
        if batch:
            config["__dbt_internal_microbatch_event_time_start"] = batch["event_time_start"]
            config["__dbt_internal_microbatch_event_time_end"] = batch["event_time_end"]
        context = {}
        context.update({name: self.bind(name, context) for name in self.sources})

        def dispatch(name, package=None):
            return next(context[f"{prefix}__{name}"] for prefix in self.prefixes if f"{prefix}__{name}" in context)

        context.update(
            {
                "return": give_back,
                "config": config,
                "model": {"config": config, "batch": batch},
                "this": this,
                "log": lambda message: "",
                "exceptions": SimpleNamespace(raise_compiler_error=refuse, warn=lambda message: ""),
                "validation": SimpleNamespace(any=SimpleNamespace()),
                "snowflake__is_catalog_linked_database": lambda *arguments, **keywords: False,
                "create_table_as": lambda temporary, name, sql, language: f"create or replace table {name} as {sql};",
                "adapter": SimpleNamespace(
                    dispatch=dispatch,
                    quote=quote,
                    get_columns_in_relation=columns_of,
                    parse_partition_by=self.partition_config,
                    is_ducklake=lambda relation: False,
                    is_cluster=lambda: True,
                    has_dbr_capability=lambda name: name != "replace_on",  # which Delta Lake lacks
                    behavior=SimpleNamespace(
                        enable_truthy_nulls_equals_macro=Flag(flags.get("enable_truthy_nulls_equals_macro", False)),
                        use_replace_on_for_insert_overwrite=Flag(False),
                    ),
                ),
            }
        )
        return context
