"""What BigQuery's tables have and the emulator's lack: locations, pseudo-columns and required filters."""

import dataclasses
import re

import sqlglot
from sqlglot import exp
from zetasql import types

from engines import Refusal

RESERVED = re.compile("_TABLE_|_FILE_|_PARTITION", re.IGNORECASE)
PSEUDO_COLUMNS = re.compile(r"\b(_TABLE_SUFFIX|_PARTITIONTIME|_PARTITIONDATE)\b", re.IGNORECASE)
STORED = "stored"  # before the name of a pseudo-column, which the emulator holds as an ordinary one


def below(node):
    for field in dataclasses.fields(node):
        value = getattr(node, field.name)
        yield from filter(dataclasses.is_dataclass, value if isinstance(value, list) else [value])


def all_below(node):
    yield node
    for child in below(node):
        yield from all_below(child)


def filtered_alone(condition):
    """The columns that a conjunct names with no other."""
    if isinstance(condition, types.ResolvedFunctionCall) and condition.function.name.endswith("$and"):
        return {column for part in condition.argument_list for column in filtered_alone(part)}
    named = {each.column.column_id for each in all_below(condition) if isinstance(each, types.ResolvedColumnRef)}
    return named if len(named) == 1 else set()


def check_filters(node, demands, filtered=frozenset()):
    """A filter counts through projections and other filters alone, which is less than BigQuery may allow."""
    if isinstance(node, types.ResolvedTableScan) and (wanted := demands.get(node.table.name)):
        table, columns = wanted
        if not any(column.column_id in filtered and column.name in columns for column in node.column_list):
            names = ", ".join(f"'{column}'" for column in columns)
            raise Refusal(
                f"Cannot query over table '{table}' without a filter over column(s) {names} that can be used for "
                "partition elimination"
            )
    if isinstance(node, types.ResolvedFilterScan):
        filtered = filtered | filtered_alone(node.filter_expr)
    elif not isinstance(node, types.ResolvedProjectScan):
        filtered = frozenset()
    for child in below(node):
        check_filters(child, demands, filtered)


def for_emulator(statement, hidden):
    """`hidden` has the stored pseudo-columns of each table. A wildcard's shards are the one table NAME_all."""
    if not any(name in statement for name in hidden):
        return statement
    tree = sqlglot.parse_one(PSEUDO_COLUMNS.sub(lambda name: STORED + name[0].lower(), statement), read="bigquery")
    for table in tree.find_all(exp.Table):
        select = table.parent_select
        for star in select.expressions if select and table.name in hidden else []:
            if isinstance(star, exp.Star):
                star.set("except_", [*(star.args.get("except_") or []), *map(exp.column, hidden[table.name])])
    return tree.sql("bigquery").replace("_*`", "_all`")


class Locations:
    """A dataset is in the US unless it was created elsewhere. No statement reaches two locations."""

    def __init__(self):
        self.of = {}

    def create(self, dataset, location):
        if dataset in self.of:
            raise Refusal(f"Already Exists: Dataset {dataset}")
        self.of[dataset] = location or "US"

    def find(self, dataset):
        if dataset not in self.of:
            raise Refusal(f"Not found: Dataset {dataset} was not found in location US")
        return self.of[dataset]

    def within(self, location):
        return [dataset for dataset, place in self.of.items() if place.lower() == location]

    def check(self, datasets):
        known = [dataset for dataset in datasets if dataset in self.of]
        for dataset in known:
            if self.of[dataset] != self.of[known[0]]:
                raise Refusal(f"Not found: Dataset {dataset} was not found in location {self.of[known[0]]}")
