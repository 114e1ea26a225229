"""The runbook, played by real dbt on the old project's tables, after the sources have lost their oldest days."""

import shlex

from tests.graphs.conform import old_tables
from tests.moves import judge
from tests.repairs.conform import seconds_after
from tests.repairs.judge import bag, keys_of
from tests.repairs.production import Production


def open_production(batchproof, move, old_recording, work):
    graph = move.graph
    production = Production(batchproof, graph, work)
    production.load(move.cutover)
    for source in graph.sources.keys() - {"users"}:
        production.database.execute(f"delete from raw.{source} where occurred_at < '{move.kept_from} 00:00:00+00'")
    production.database.execute(old_tables(old_recording))
    return production


def expired(move, rows):
    return [row for row in rows if (row.get("occurred_at") or row.get("event_day") or "9") < move.kept_from]


def loss_faults(move, production, before, report):
    """No step loses a key, or spoils a row that the sources can no longer give, beyond the number that it names."""
    for name in production.incremental:
        rows = production.rows(name)
        spoilt = (bag(expired(move, before[name])) - bag(rows)).total()
        lost = max(spoilt, len(keys_of(before[name]) - keys_of(rows)))
        announced = sum(step["rows_lost"] or 0 for step in report["runbook"]["cutover"] if name in step["models"])
        if lost > announced:
            yield f"the cutover loses {lost} rows of {name}, and announced {announced}"


def is_warned_of(name, report):
    cautions = [caution["text"] for caution in report["runbook"]["cautions"] if caution["model"] == name]
    notes = next(model["choices"] for model in report["models"] if model["name"] == name)
    return any("would lose" in text for text in cautions + notes)


def refresh_faults(move, production, project, report, figures):
    """What a full refresh then loses of the expired days, the audit has counted and migrate has warned of."""
    now = seconds_after(move.cutover, 2)
    _, audit = project.run(now, "audit", f"--db={production.url()}")
    measured = {model["name"]: model.get("measured", {}) for model in audit["models"]}
    before = production.tables()
    production.dbt(now, "run", "--full-refresh")
    for name in sorted(judge.moved(report)):
        lost = len(keys_of(expired(move, before[name])) - keys_of(production.rows(name)))
        counted = measured[name].get("rows_lost_by_full_refresh")
        figures["tables whose history was kept"] += lost > 0
        if counted is None or lost > counted:
            yield f"a full refresh loses {lost} rows of {name}, and the audit counted {counted}"
        if lost and not is_warned_of(name, report):
            yield f"a full refresh loses {lost} rows of {name}, and migrate did not say so"


def faults(move, production, project, figures):
    status, report = project.migrate(move.cutover, production.url(), move)
    if status not in (0, 1):
        yield f"migrate stops: {report.get('error')}"
    if not judge.moved(report):
        return
    figures["cutovers"] += 1
    before = production.tables()
    production.deploy(project.files())
    for step in report["runbook"]["cutover"]:
        if step["command"]:
            production.run_command(move.cutover, step["command"])
            figures["backfills"] += "--event-time-start" in step["command"]
    yield from loss_faults(move, production, before, report)
    if not report["runbook"]["verify"]:
        yield "the runbook has no verify"
    for step in report["runbook"]["verify"]:
        arguments = [*shlex.split(step["command"])[1:], f"--db={production.url()}"]
        if status := project.run(seconds_after(move.cutover, 1), *arguments)[0]:
            yield f"`{step['command']}` ends with {status} after the cutover"
    yield from refresh_faults(move, production, project, report, figures)
