"""Real reports, written once by each command."""

import itertools
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import pytest
from samples import AWKWARD

FORMATS = {"--json": "json", "--html": "html", "--markdown": "md", "--junit": "xml"}
TIMES = {"event_time": "at", "loaded_at_field": "loaded"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def fill_tables(path):
    """Ten years of days, of which one lacks a row, and two tables whose every name and value is awkward."""
    days = [(date(2015, 1, 1) + timedelta(n)).isoformat() for n in range(3653)]
    name = quoted(AWKWARD)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("create table old (id integer, day text, shop text)")
        rows = [(n * 100 + i, day, "ab"[i % 2]) for n, day in enumerate(days) for i in range(20 + n // 200)]
        db.executemany("insert into old values (?, ?, ?)", rows)
        db.execute("create table new as select * from old where id <> 200000")
        db.execute("create table holed as select * from old where day <> '2024-12-20'")
        for table, value in (("plain", "x"), (name, AWKWARD)):
            db.execute(f"create table {table} (id integer, day text, {name} text)")
            db.execute(f"insert into {table} values (1, '2025-03-01', ?), (2, null, cast(x'ff1b' as text))", [value])
        db.execute(f"delete from {name} where id = 2")


def write_large_project(folder):
    """300 models in 30 trees. In one tree the second model loses a late row, which reaches the six below it."""
    parents = [None, 0, 0, 1, 1, 2, 3, 3, 4, 7]
    sources = {"sources": [{"name": "raw", "schema": "main", "tables": [{"name": "events", "config": TIMES}]}]}
    for side in ("before", "after"):
        models = folder / "large" / side / "models"
        models.mkdir(parents=True)
        (models.parent / "dbt_project.yml").write_text("name: large")
        (models / "sources.yml").write_text(json.dumps(sources))
        for tree, place in itertools.product(range(30), range(10)):
            parent = "source('raw', 'events')" if place == 0 else f"ref('tree{tree}_model{parents[place]}')"
            lookback = 0 if (tree, place) == (20, 1) else 3
            config = f"incremental_strategy='microbatch', batch_size='day', begin='2025-03-01', lookback={lookback}"
            config = config if side == "after" else "unique_key='id'"
            (models / f"tree{tree}_model{place}.sql").write_text(
                f"{{{{ config(materialized='incremental', event_time='at', {config}) }}}}\n"
                f"select id, at from {{{{ {parent} }}}}"
            )
    with closing(sqlite3.connect(folder / "large/large.db")) as db, db:
        db.execute("create table events (id integer, at text, loaded text)")
        rows = [(day, f"2025-03-0{day} 01:00:00", f"2025-03-0{day} 02:00:00") for day in (1, 2, 3, 4)]
        db.executemany(
            "insert into events values (?, ?, ?)", [*rows, (5, "2025-03-02 03:00:00", "2025-03-04 02:00:00")]
        )


@pytest.fixture(scope="session")
def reports(tmp_path_factory):
    """The folder that holds NAME.json, NAME.html, NAME.md and NAME.xml for each name in samples.NAMES."""
    folder = tmp_path_factory.mktemp("reports")
    environment = {key: value for key, value in os.environ.items() if key != "BATCHPROOF_DB"}

    def run(status, *arguments):
        command = [os.environ["BATCHPROOF"], *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr

    def write(name, status, *arguments):
        run(status, *arguments, *(word for flag, ending in FORMATS.items() for word in (flag, f"{name}.{ending}")))

    run(0, "demo", "--out", "demo")
    fill_tables(folder / "tables.db")
    shutil.copytree(Path(__file__).with_name("shop"), folder / "shop")
    with closing(sqlite3.connect(folder / "shop.db")) as db:
        db.executescript((folder / "shop/shop.sql").read_text())
    shop = ["--project-dir", "shop", "--db", "sqlite:shop.db"]
    tables = ["--db", "sqlite:tables.db", "--event-time", "day"]
    write("audit", 0, "audit", *shop)
    write("planned", 0, "replay", "sales_legacy", "sales", "--dry-run", *shop)
    write("accepted", 0, "replay", "sales_legacy", "sales", "--accept", "lookback", *shop)
    write("replay", 1, "replay", "sales_legacy", "sales", "--keep", *shop)
    write("drill", 0, "drill", "sales_legacy", "sales", *shop)
    write("verify", 1, "verify", "--select", "visits+", "--at", "2025-03-21T12:00", *shop)
    shutil.copytree(folder / "shop", folder / "before")
    write("unchanged", 0, "check", "--state", "before", *shop)
    for model in ("sales", "visits"):
        shutil.copy(folder / f"before/models/{model}_legacy.sql", folder / f"before/models/{model}.sql")
    write("changed", 1, "check", "--state", "before", *shop)
    write("migrate", 1, "migrate", "sales_legacy", "daily_revenue_legacy", *shop)
    write_large_project(folder)
    large = ["--project-dir", "large/after", "--state", "large/before", "--db", "sqlite:large/large.db"]
    write("large", 1, "check", *large, *(f"--at=2025-03-0{day}T06:00" for day in (2, 3, 4)))
    write("decade", 1, "compare", "old", "new", *tables)
    write("awkward", 1, "compare", "plain", quoted(AWKWARD), "--key", "id", "--where", "id > 0", *tables)
    write("volume", 1, "volume", "holed", "--at", "2025-01-01", "--from", "2024-11-01", "--by", "shop", *tables)
    write("stopped", 2, "compare", "old", quoted("no " + AWKWARD), *tables)
    return folder
