"""Real dbt builds seeded random graphs through outages and late rows. `batchproof verify` must count what is wrong as
dbt's own rebuilds do. dbt then runs the printed plan, and every table must equal a full refresh.

Needs a disposable PostgreSQL (tests/with-postgres) and DuckDB's C library in BATCHPROOF_LIBDUCKDB.
"""

import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.graphs.generate import generate
from tests.migrations.seeds import argument_parser
from tests.repairs import judge
from tests.repairs.production import DbtFailed, Outages, Production

NO_RUN_SOON = "--schedule=0 0 1 7 *"  # so that no day is pending, and the plan must mend all
MOST_ROUNDS = 3


def seconds_after(at, seconds):
    return at.replace(":00Z", f":{seconds:02}Z")


def check_counts(production, at, log):
    report = production.verify(at)
    log.append(report["text"])
    return list(judge.report_faults(production, report, production.foresee(at))), report


def follow_plan(production, at, flags, log, figures):
    """Returns the models that stay wrong. Below a snapshot, the plan asks to be made again."""
    for number in range(1, MOST_ROUNDS + 1):
        now = seconds_after(at, number)
        report = production.verify(now, *flags)
        log.append(report["text"])
        for step in report["repair"]:
            production.run_command(now, step["command"])
            words = step["command"].split()
            figures["full refreshes" if "--full-refresh" in words else "backfills" if step["batches"] else "runs"] += 1
        if not any("Verify it again" in each["why"] for each in report["not_repaired"]):
            break
        figures["second plans"] += 1
    return {each["model"] for each in report["not_repaired"]}


def check(production, log, figures):
    graph = production.graph
    for at in graph.runs[:-1]:
        production.load(at)
        production.dbt(at, "build")
    last = graph.runs[-1]
    production.load(last)
    faults = check_counts(production, last, log)[0] if graph.seed % 2 else []  # before the run, rows are pending
    production.dbt(last, "build")
    found, report = check_counts(production, seconds_after(last, 1), log)
    if faults := faults + found:
        return faults
    figures["wrong tables"] += sum(model["verdict"] == "different" for model in report["models"])
    drops = graph.seed % 4 != 0
    flags = ["--drop-deleted"] * drops + [NO_RUN_SOON] * any(model["pending_rows"] for model in report["models"])
    before = production.tables()
    left = follow_plan(production, last, flags, log, figures)
    repaired = production.tables()
    production.dbt(seconds_after(last, MOST_ROUNDS + 1), "run", "--full-refresh")
    figures["graphs with rows that the plan keeps"] += bool(left)
    faults = [] if drops else list(judge.destroyed(production, before, repaired))
    return faults + list(judge.repair_faults(production, repaired, production.tables(), left))


def main():
    options = argument_parser(__doc__).parse_args()
    figures, passed, failed = Counter(), 0, 0
    with tempfile.TemporaryDirectory() as work:
        for graph in (generate(seed, Outages) for seeds in options.seeds for seed in seeds):
            production, log = Production(options.batchproof, graph, Path(work)), []
            try:
                faults = check(production, log, figures)
            except DbtFailed as failure:
                faults = [f"dbt failed: {failure}"]
            for fault in faults:
                print(f"seed {graph.seed}: {fault}", flush=True)
            if faults or options.keep:
                folder = options.folder / str(graph.seed)
                shutil.rmtree(folder, ignore_errors=True)
                shutil.copytree(production.folder, folder)
                (folder / "verify.txt").write_text("\n".join(log), encoding="utf-8")
                print(f"  the project and what verify said are in {folder}", flush=True)
            failed += bool(faults)
            passed += not faults
    print(", ".join(f"{count} {name}" for name, count in sorted(figures.items())))
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not figures["wrong tables"] else 0


if __name__ == "__main__":
    sys.exit(main())
