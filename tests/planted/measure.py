"""Plant one to three known faults in seeded migrations, and count how often `batchproof replay` names exactly those.

Needs psql and a disposable PostgreSQL (tests/with-postgres). Exits with 1 on a false cause, on a seed that could not be
judged, or where more than 2% of the seeds have unexplained rows.
"""

import argparse
import shlex
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.migrations.seeds import seed_range
from tests.planted.faults import FAULTS
from tests.planted.generate import generate
from tests.planted.judge import OUTCOMES, judge
from tests.planted.replay import write_files

WORKERS = 2
MOST_UNEXPLAINED = 0.02


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batchproof", type=lambda text: str(Path(text).resolve()))
    parser.add_argument("seeds", type=seed_range, nargs="*", help="such as 7 or 1-500")
    parser.add_argument("--alone", action="store_true", help=f"plant one fault a seed, each of {len(FAULTS)} in turn")
    parser.add_argument("--show", nargs=2, metavar=("SEED", "DIR"), help="write a seed's project, rows and command")
    options = parser.parse_args()
    if bool(options.seeds) == bool(options.show):
        parser.error("give either seeds or --show")
    return options


def show(batchproof, plan, folder):
    migration, causes = plan.plant()
    database = f"planted_{plan.seed}"
    script = ["#!/bin/sh", f"# Run under tests/with-postgres. Arguments go to the replay.\n# {plan.design}"]
    for fault, true_causes in causes.items():
        labels = sorted(
            "/".join(filter(None, [cause.code, cause.side, cause.kind])) + " (allowed)" * cause.allowance
            for cause in true_causes
        )
        script.append(f"# {fault}: {', '.join(labels)}")
    script += [
        'set -e\ncd "$(dirname "$0")"',
        f"psql -Xq -d postgres -c 'drop database if exists {database}' -c 'create database {database}'",
        f"psql -Xq -v ON_ERROR_STOP=1 -d {database} -f load.sql",
        shlex.join([batchproof, *migration.arguments(), f"--db=postgresql:///{database}"]) + ' "$@"\n',
    ]
    write_files(folder, migration.files() | {"run.sh": "\n".join(script)})
    (folder / "run.sh").chmod(0o755)
    print(f"tests/with-postgres {shlex.quote(str(folder / 'run.sh'))}")


def print_totals(verdicts):
    by_fault = defaultdict(Counter)
    for verdict in verdicts:
        for fault in verdict.plan.faults:
            by_fault[fault].update(["planted", verdict.faults.get(fault)])
            by_fault[fault].update(f"in {outcome}" for outcome in ("false", "unexplained") if verdict.has(outcome))
    columns = ["planted", "named", "missed", "no effect", "in false", "in unexplained"]
    width = max(map(len, FAULTS))
    print(f"\n{'fault':{width}}", *columns, sep="  ")
    for fault in filter(by_fault.__contains__, FAULTS):
        print(f"{fault:{width}}", *(f"{by_fault[fault][column]:{len(column)}}" for column in columns), sep="  ")
    outcomes = Counter(verdict.outcome for verdict in verdicts)
    idle = sum(verdict.outcome == "exact" and "named" not in verdict.faults.values() for verdict in verdicts)
    print(f"\n{len(verdicts)} seeds, each by its worst: {', '.join(f'{outcomes[name]} {name}' for name in OUTCOMES)}.")
    print(f"In {idle} of the exact ones no fault had an effect.")


def main():
    options = parse_options()
    if options.show:
        show(options.batchproof, generate(int(options.show[0]), options.alone), Path(options.show[1]))
        return 0
    seeds = sorted({seed for seeds in options.seeds for seed in seeds})
    verdicts = []
    with ThreadPoolExecutor(WORKERS) as pool:
        for verdict in pool.map(lambda seed: judge(options.batchproof, generate(seed, options.alone)), seeds):
            verdicts.append(verdict)
            if verdict.complaints:
                plan, reasons = verdict.plan, "; ".join(reason for _, reason in verdict.complaints)
                print(f"seed {plan.seed} {verdict.outcome} [{' + '.join(plan.faults)}]: {reasons}", flush=True)
    print_totals(verdicts)
    unexplained = sum(verdict.has("unexplained") for verdict in verdicts) / len(verdicts)
    print(f"{unexplained:.1%} of the seeds have unexplained rows.")
    return int(unexplained > MOST_UNEXPLAINED or any(verdict.outcome in ("false", "failed") for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main())
