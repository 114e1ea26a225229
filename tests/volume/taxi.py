"""taxi.py BATCHPROOF CSV: hold `volume`, with its default settings, against New York's daily taxi passengers.

The CSV has the columns day and passengers, from 2014-07-01 to 2015-01-31. The data is the NYC Taxi and Limousine
Commission's, and the five windows were labelled by the authors of the Numenta Anomaly Benchmark.
"""

import csv
import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

WINDOWS = [
    ("2014-10-30", "2014-11-03"),
    ("2014-11-25", "2014-11-29"),
    ("2014-12-23", "2014-12-27"),
    ("2014-12-29", "2015-01-03"),
    ("2015-01-24", "2015-01-29"),
]
FIRST_JUDGED = "2014-07-29"
PLANTED_DAYS = 87
MOST_OTHER_DAYS = 3
FAULTS = {"empty day": [0], "halved day": [0.5], "doubled day": [2], "five-day outage": [0] * 5}


def anomalies(batchproof, rows):
    """The flagged days of each variant. Every variant is a group, and is judged apart."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "taxi.db"
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("create table taxi (variant text, day date, passengers integer)")
            database.executemany("insert into taxi values (?, ?, ?)", rows)
        flags = ["--event-time", "day", "--sum", "passengers", "--by", "variant", "--from", FIRST_JUDGED]
        command = [batchproof, "volume", "taxi", *flags, "--at", "2015-02-01", "--db", f"sqlite:{path}", "--json", "-"]
        report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return {(day["group"], day["day"]) for day in report["models"][0]["days"] if day["anomaly"]}


def main(batchproof, source):
    with open(source, encoding="utf-8", newline="") as file:
        real = {row["day"]: int(row["passengers"]) for row in csv.DictReader(file)}
    days = sorted(real)
    flagged = sorted(day for _, day in anomalies(batchproof, [("real", *row) for row in real.items()]))
    found = sum(any(first <= day <= last for day in flagged) for first, last in WINDOWS)
    others = [day for day in flagged if not any(first <= day <= last for first, last in WINDOWS)]
    print(f"labelled windows: {found} of {len(WINDOWS)}\nother days: {len(others)} {others}")
    passed = found == len(WINDOWS) and len(others) <= MOST_OTHER_DAYS
    first = days.index(FIRST_JUDGED)
    for name, factors in FAULTS.items():
        rows, planted = [], set()
        for start in range(first, first + PLANTED_DAYS):
            changes = dict(zip(days[start:], factors, strict=False))
            planted |= {(days[start], day) for day in changes}
            rows += [(days[start], day, real[day] * changes.get(day, 1)) for day in days if changes.get(day) != 0]
        caught = len(planted & anomalies(batchproof, rows))
        print(f"{name}: {caught} of {len(planted)}")
        passed = passed and caught == len(planted)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
