"""Real dbt through several troubles at once. Each has its own copy of a model, of its parents and of their events, so
that one invocation of dbt serves them all."""

import dataclasses
import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.migrations import real_dbt
from tests.migrations.record import SOURCES, open_project

REF = re.compile(r"ref\('(\w+)'\)")
# The database refuses the query of each model and batch that raw.failing lists. An empty batch is the whole model.
MAY_FAIL = """
{% if execute and run_query("select count(*) from raw.failing where name = '" ~ this.identifier ~ "' and batch = '"
    ~ (model.batch.id if model.batch else '') ~ "'")[0][0] %} union all select no_such_column {% endif %}
"""


@dataclass
class Variant:
    model: str
    last_run: str
    change: str = ""  # SQL that alters history.EVENTS, its own copy
    failing: list[str] = field(default_factory=list)  # a run, the model that fails in it, and its batch id or nothing
    retries: bool = False
    repeats: list[list[str]] = field(default_factory=list)  # further invocations after its last run, by their flags


def copy_models(files, name, suffix, may_fail):
    text = files[f"models/{name}.sql"]
    copy = REF.sub(rf"ref('\1{suffix}')", text).replace("'raw', 'events'", f"'raw', 'events{suffix}'")
    copies = {f"models/{name}{suffix}.sql": copy + MAY_FAIL * (may_fail == name)}
    for parent in REF.findall(text):
        copies |= copy_models(files, parent, suffix, may_fail)
    return copies


def project_of(migration, variants):
    sources = yaml.safe_load(migration.files["models/sources.yml"])
    tables = sources["sources"][0]["tables"]
    files = {"dbt_project.yml": migration.files["dbt_project.yml"]}
    for suffix, variant in variants.items():
        tables.append(tables[0] | {"name": f"events{suffix}"})
        files |= copy_models(migration.files, variant.model, suffix, variant.failing and variant.failing[1])
    return files | {"models/sources.yml": yaml.safe_dump(sources)}


def run_and_retry(folder, database, at, variants):
    """A variant that is not retried fails in `dbt retry` once more, which changes nothing. Returns what went wrong."""
    failing = {suffix: variant for suffix, variant in variants.items() if variant.failing[:1] == [at]}
    for suffix, variant in failing.items():
        database.execute(f"insert into raw.failing values ('{variant.failing[1]}{suffix}', '{variant.failing[2]}')")
    selected = [f"+{variant.model}{suffix}" for suffix, variant in variants.items()]
    failures = real_dbt.run_dbt(folder, at, "run", "--select", *selected, keeps_results=bool(failing))
    faults = unexpected(failures, failing)
    if retried := {suffix: variant for suffix, variant in failing.items() if variant.retries}:
        for suffix, variant in retried.items():
            database.execute(f"delete from raw.failing where name = '{variant.failing[1]}{suffix}'")
        faults += unexpected(real_dbt.run_dbt(folder, at, "retry"), failing.keys() - retried.keys())
    database.execute("delete from raw.failing")
    return faults


def unexpected(failures, suffixes):
    failed = {"_" + failure.split()[0].rpartition("_")[2] for failure in failures}
    return [] if failed == set(suffixes) else [f"{sorted(suffixes)} were to fail, and these did: {failures}"]


def record(migration, variants, work):
    """Each variant's table, with its header first; or else what went wrong."""
    named = {f"_v{number}": variant for number, variant in enumerate(variants)}
    folder, database = open_project(migration, project_of(migration, named), work)
    database.execute("create schema raw; create table raw.failing (name text, batch text)")
    for suffix, variant in named.items():
        database.execute(f"create table history.events{suffix} as select * from history.events")
        if variant.change:
            database.execute(variant.change.replace("EVENTS", f"events{suffix}"))
    for at in migration.runs:
        running = {suffix: variant for suffix, variant in named.items() if variant.last_run >= at}
        for name in SOURCES[1:] + [f"events{suffix}" for suffix in running]:
            real_dbt.refill(database, name, at)
        failures = run_and_retry(folder, database, at, running) if running else []
        for suffix, variant in running.items():
            for flags in variant.repeats * (variant.last_run == at):
                failures += real_dbt.run_dbt(folder, at, "run", "--select", f"+{variant.model}{suffix}", *flags)
        if failures:
            return {"failures": failures}
    return {"tables": [database.rows(f"analytics.{variant.model}{suffix}") for suffix, variant in named.items()]}


def recorded(migration, variants, cache, work):
    code = [Path(file).read_text(encoding="utf-8") for file in (__file__, real_dbt.__file__)]
    inputs = [dataclasses.asdict(migration), [dataclasses.asdict(variant) for variant in variants], code]
    return real_dbt.cached(cache, f"drill-{migration.seed}", inputs, lambda: record(migration, variants, work))
