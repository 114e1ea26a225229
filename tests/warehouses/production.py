"""verify, its plan and the audit's count of history, so that each of their statements runs in the dialect."""

import functools
import json
import shutil
from datetime import UTC, datetime, timedelta

import shop
from drills import PARTITIONS
from tables import cast, create

START = datetime(2025, 3, 1, 1, tzinfo=UTC)
FILES = {
    "dbt_project.yml": "name: shop",
    "macros/schema.sql": "{% macro generate_schema_name(name, node) %}raw{% endmacro %}",
    "models/sources.yml": "sources: [{name: raw, tables: [{name: arrived, config: {event_time: at_time}}]}]",
}
COLUMNS = "select id, share, at_time, loaded_at from "
TOTALS = "select at_time, count(*) as events, sum(id) as ids, min(loaded_at) as first_load from "
ABOVE_MAXIMUM = " {% if is_incremental() %} where at_time > (select max(at_time) from {{ this }}) {% endif %}"
# Four rows a day. The third day was never built; 1 is outdated, 5 stands twice, 13 came late, and 23 is pending.
BUILT = [key for key in range(23) if not 8 <= key <= 11 and key != 13] + [5]
CAUSES = {"missed_runs": 4, "lookback": 1, "stale_update": 2, "deduplication": 1, "deleted_upstream": 1}


def event(engine, key, share=None, step=None):
    time = START + (key if step is None else step) * timedelta(hours=6)
    loaded = time + (timedelta(days=2) if key == 13 else timedelta(minutes=5))
    at, loaded = (cast(engine, each.isoformat(" "), "zoned") for each in (time, loaded))
    share = cast(engine, str(share or key / 8), "double")
    return f"select {key} as id, {share} as share, {at} as at_time, {loaded} as loaded_at"


@functools.cache  # several checks read it, and none changes it
def build_production(suite):
    engine = suite.engine
    built = [event(engine, key, share=99 * (key == 1)) for key in BUILT] + [event(engine, 90, step=2.5)]
    create(suite, "arrived", [event(engine, key) for key in range(24)])
    for name in ("batched", "ranked", "merged", "replaced"):
        create(suite, name, built)
    create(suite, "summed", [f"{TOTALS} ({' union all '.join(built)}) as t group by at_time"])
    batches = {"event_time": "at_time", "batch_size": "day", "begin": "2025-03-01"} | PARTITIONS.get(
        suite.warehouse, {}
    )
    replacing = {"bigquery": shop.incremental("insert_overwrite", "", **PARTITIONS["bigquery"]).config}
    replacing = replacing.get(suite.warehouse, shop.incremental("delete+insert", "", unique_key="id").config)
    child = COLUMNS + "{{ ref('batched') }}"
    totals = TOTALS + "{{ ref('batched') }}" + ABOVE_MAXIMUM + " group by at_time"
    models = {
        "batched": shop.incremental("microbatch", COLUMNS + "{{ source('raw', 'arrived') }}", **batches),
        "ranked": shop.incremental("microbatch", f"select * from ({child} order by id limit 100) as t", **batches),
        "merged": shop.incremental("merge", child + ABOVE_MAXIMUM, unique_key="id", event_time="at_time"),
        "summed": shop.incremental("merge", totals, unique_key="at_time", event_time="at_time"),
        "replaced": shop.Model(replacing | {"event_time": "at_time"}, child + ABOVE_MAXIMUM),
    }
    folder = suite.directory / "production"
    shutil.rmtree(folder, ignore_errors=True)
    for name, text in (FILES | {f"models/{name}.sql": model.file() for name, model in models.items()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def check_verify(suite):
    build_production(suite)
    flags = ["--project-dir=production", "--at=2025-03-06T23:00", "--key=id", "--drop-deleted", "--json=-"]
    report = json.loads(suite.batchproof("verify", "batched", *flags).stdout)
    found = {finding["code"]: finding["rows"] for model in report["models"] for finding in model["findings"]}
    if found != CAUSES:
        yield f"named {found} {[model.get('error') for model in report['models']]} {report.get('error', '')}"
    steps = [(sorted(step["models"]), step["batches"]) for step in report.get("repair", [])]
    planned = sorted((name, batches // len(names)) for names, batches in steps for name in names)
    left = report.get("not_repaired")
    if planned != [("batched", 4), ("merged", 0), ("ranked", 4), ("replaced", 0), ("summed", 0)] or left:
        yield f"planned {steps}, and left {left}"


def check_history(suite):
    """Each table has a copy and a deleted row that the source lacks. The children have them from their parent."""
    build_production(suite)
    names = {"batched": "lost_removed_from_inputs", "summed": "lost_with_parent_rebuilt"}
    report = json.loads(suite.batchproof("audit", *names, "--project-dir=production", "--json=-").stdout)
    lost = {model["name"]: model.get("measured", {}).get(names[model["name"]]) for model in report["models"]}
    if lost != dict.fromkeys(names, 2):
        yield f"counted {lost}: {[model.get('error') or model['notes'] for model in report['models']]}"


def checks(suite):
    yield "verify", check_verify(suite)
    if suite.bridge.url:  # audit never connects through a profile
        yield "audit: history", check_history(suite)
