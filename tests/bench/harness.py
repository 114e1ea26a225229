"""What the benchmarks share: a database and a folder each, timing, and the lines of the result."""

import json
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

REPEATS = 5


def run(command, statuses=(0,), **options):
    """Seconds that a command takes, and its output. Any other exit status ends the benchmark."""
    started = time.perf_counter()
    done = subprocess.run([str(part) for part in command], capture_output=True, encoding="utf-8", **options)
    seconds = time.perf_counter() - started
    if done.returncode not in statuses:
        raise SystemExit(f"{command[0]} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return seconds, done.stdout


def medians(*jobs):
    """The median seconds of each job. They take turns, so that a busy spell hits all alike."""
    rounds = [[job() for job in jobs] for _ in range(REPEATS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def require(condition, message):
    if not condition:
        raise SystemExit(f"wrong result: {message}")


def show(label, figure, remark=""):
    print(f"  {label:<52}{figure:>10}  {remark}".rstrip(), flush=True)


def goal(text, met):
    return f"(goal {text}: {'met' if met else 'MISSED'})"


def show_faster(label, seconds, own, least=None):
    ratio = seconds / own
    show(
        label,
        f"{seconds:.2f} s",
        f"batchproof is {ratio:.1f}x faster {goal(f'{least}x', ratio >= least) if least else ''}",
    )


def show_share(label, own, seconds, most):
    ratio = own / seconds
    show(label, f"{own:.2f} s", f"{ratio:.2f}x that {goal(f'at most {most}x', ratio <= most)}")


@dataclass
class Bench:
    options: object
    database: str
    folder: Path

    @property
    def url(self):
        return f"postgresql://{os.environ['PGUSER']}@{os.environ['PGHOST']}:{os.environ['PGPORT']}/{self.database}"

    def scaled(self, count):
        return max(1, round(count * self.options.scale))

    def psql(self, script):
        return run(["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", self.database], input=script)

    def write(self, files):
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def batchproof(self, *arguments, wrapper=()):
        """Seconds, and the models of its report."""
        command = [*wrapper, self.options.batchproof, *arguments, "--json", "-"]
        seconds, output = run(command, statuses=(0, 1), cwd=self.folder)
        return seconds, json.loads(output)["models"]

    def write_profile(self):
        output = {
            "type": "postgres",
            "host": os.environ["PGHOST"],
            "port": int(os.environ["PGPORT"]),
            "user": os.environ["PGUSER"],
            "password": "",
            "dbname": self.database,
            "schema": "analytics",
        }
        self.write({"profiles.yml": json.dumps({"shop": {"target": "bench", "outputs": {"bench": output}}})})

    def dbt(self, *arguments):
        environment = {**os.environ, "DO_NOT_TRACK": "1", "DBT_PROFILES_DIR": str(self.folder)}
        return run([self.options.dbt, *arguments], cwd=self.folder, env=environment)[0]
