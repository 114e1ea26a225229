"""Run `batchproof migrate --write` on seeded random old-style graphs. Real dbt must build from each result the tables
that migrate said it would, and on some of them its runbook must lose no row.

Needs a disposable PostgreSQL (tests/with-postgres), DuckDB's C library in BATCHPROOF_LIBDUCKDB, and the library
built from frozen_clock.c in FROZEN_CLOCK.
"""

import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tests.graphs.conform import old_tables
from tests.graphs.record import recorded_side
from tests.migrations import real_dbt
from tests.migrations.databases import LibraryDuckDB, Postgres
from tests.migrations.seeds import argument_parser
from tests.moves import cutover, judge
from tests.moves.generate import generate
from tests.moves.project import Project
from tests.repairs.conform import seconds_after
from tests.repairs.production import DbtFailed

# Leaving every model as it is would pass all else. Fewer seeds than this are no fair sample.
SAMPLE = 50
LEAST_SHARE_MOVED = 0.4
MUST_OCCUR = ["stayed", "moved with a proven fix", "moved below another", "backfills", "tables whose history was kept"]


def count_moves(graph, report, figures):
    moved = judge.moved(report)
    for model in report["models"]:
        figures["moved" if model["moved"] else "stayed"] += 1
        figures["moved with a proven fix"] += model["moved"] and bool(model["fixes"])
        figures["moved with an accepted difference"] += model["moved"] and model["verdict"] == "different"
        figures["moved below another"] += model["moved"] and bool(graph.ancestors(model["name"]) & moved)


def replay_faults(options, move, old_recording, work, figures, projects):
    graph, folder = move.graph, options.folder / str(move.graph.seed)
    if graph.adapter == "postgres":
        database, url = Postgres("replayed", "UTC"), "postgresql:///replayed"
    else:
        database, url = LibraryDuckDB(folder / "shop.duckdb", "UTC"), f"duckdb:{folder}/shop.duckdb"
    projects.append(
        project := Project(options.batchproof, folder / "written", graph.projects["legacy"], database.output)
    )
    load = real_dbt.whole_history(graph.load) + old_tables(old_recording) * move.is_built
    (folder / "load.sql").write_text(load, encoding="utf-8")
    database.execute(load)
    removals = [f"--removed-at=raw.{name}=_removed_at" for name, removes in graph.sources.items() if removes]
    status, report = project.migrate(seconds_after(graph.runs[-1], 1), url, move, "--keep", *removals)
    if status not in (0, 1):
        yield f"migrate stops with {status}: {report.get('error')}"
        return
    count_moves(graph, report, figures)
    yield from judge.status_faults(graph, status, report)
    yield from judge.file_faults(graph.projects["legacy"], project.files(), report)
    if judge.moved(report):
        written = replace(graph, projects=graph.projects | {"microbatch": project.files()})
        recording = {"legacy": old_recording, "microbatch": recorded_side(written, "microbatch", options.folder, work)}
        yield from judge.table_faults(move, recording, report, database)


def cutover_faults(options, move, old_recording, work, figures, projects):
    graph = move.graph
    production = cutover.open_production(options.batchproof, move, old_recording, work)
    folder = options.folder / str(graph.seed) / "cut_over"
    projects.append(Project(options.batchproof, folder, graph.projects["legacy"], production.database.output))
    try:
        yield from (f"at the cutover: {fault}" for fault in cutover.faults(move, production, projects[-1], figures))
    except DbtFailed as failure:
        yield f"at the cutover: dbt fails on {failure}"


def check(options, move, work, figures):
    """Returns whether it holds. A graph that does not is left with its projects, its rows and all that was said."""
    folder, projects = options.folder / str(move.graph.seed), []
    shutil.rmtree(folder, ignore_errors=True)
    old_recording = recorded_side(move.graph, "legacy", options.folder, work)
    faults = list(replay_faults(options, move, old_recording, work, figures, projects))
    if move.cutover:
        faults += cutover_faults(options, move, old_recording, work, figures, projects)
    for fault in faults:
        print(f"seed {move.graph.seed}: {' '.join(fault.split())}", flush=True)
    if not faults and not options.keep:
        shutil.rmtree(folder)
        return True
    real_dbt.write_project(folder / "old", move.graph.projects["legacy"], {})
    (folder / "said.txt").write_text("\n".join(text for each in projects for text in each.log), encoding="utf-8")
    return not faults


def weaknesses(figures):
    if figures["moved"] < LEAST_SHARE_MOVED * (figures["moved"] + figures["stayed"]):
        yield f"fewer than {LEAST_SHARE_MOVED:.0%} of the models moved"
    yield from (f"no graph had: {name}" for name in MUST_OCCUR if not figures[name])


def main():
    options = argument_parser(__doc__).parse_args()
    figures = Counter()
    with tempfile.TemporaryDirectory() as work:
        held = [check(options, generate(seed), Path(work), figures) for seeds in options.seeds for seed in seeds]
    weak = list(weaknesses(figures)) if len(held) >= SAMPLE else []
    print(", ".join(f"{count} {name}" for name, count in sorted(figures.items())), *weak, sep="\n")
    print(f"{sum(held)} passed, {len(held) - sum(held)} failed")
    return 0 if held and all(held) and not weak else 1


if __name__ == "__main__":
    sys.exit(main())
