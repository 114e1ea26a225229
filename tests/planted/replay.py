"""Replay a migration in a database of its own, and read back the report and the tables."""

import csv
import json
import subprocess
import tempfile
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

from tests.planted.migration import SIDES


class ReplayFailed(Exception):
    pass


def psql(database, script):
    command = ["psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", "-d", database]
    done = subprocess.run(command, input=script, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise ReplayFailed(done.stderr.strip())
    return done.stdout


@contextmanager
def fresh_database(name):
    psql("postgres", f"create database {name}")
    try:
        yield name
    finally:
        psql("postgres", f"drop database {name} with (force)")


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


class Replay:
    def __init__(self, batchproof, database, migration, diagnose=False):
        self.migration = migration
        files = migration.files()
        psql(database, files["load.sql"])
        command = [batchproof, *migration.arguments(), f"--db=postgresql:///{database}", "--keep", "--json=-"]
        command += [] if diagnose else ["--no-diagnose"]
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), files)
            done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=600)
        models = json.loads(done.stdout)["models"] if done.stdout else []
        if not models or models[0]["verdict"] not in ("identical", "different"):
            reason = models[0].get("error") if models else done.stderr.strip()[-500:]
            raise ReplayFailed(f"exit status {done.returncode}: {reason}")
        self.errors = [finding for finding in models[0]["findings"] if finding["severity"] == "error"]

        def rows(query):
            return list(csv.DictReader(psql(database, f"copy ({query}) to stdout csv header").splitlines()))

        self.tables = {side: rows(f"table {models[0]['tables'][side]}") for side in SIDES}
        self.full_refreshes = {side: rows(migration.full_refresh(side)) for side in SIDES}

    def key_of(self, row):
        return tuple(row[column] or "" for column in self.migration.key)

    def differences(self, rows, wanted, steady):
        """By key: whether `rows` has fewer copies, more, or other values. Steady leaves out what row order decides."""
        migration = self.migration
        columns = set(migration.old.result_columns()) - (migration.unstable_columns if steady else set())
        copies = defaultdict(lambda: (Counter(), Counter()))
        for index, table in enumerate((rows, wanted)):
            for row in table:
                copies[self.key_of(row)][index][tuple(row[column] for column in columns)] += 1
        return {
            key: "fewer" if has.total() < wants.total() else "more" if has.total() > wants.total() else "changed"
            for key, (has, wants) in copies.items()
            if has != wants and not (steady and key in migration.unstable_keys)
        }

    def differing_keys(self, steady=True):
        return set(self.differences(*self.tables.values(), steady))

    def wrong_rows(self, side, by_query_of=None, steady=True):
        return self.differences(self.tables[side], self.full_refreshes[by_query_of or side], steady)
