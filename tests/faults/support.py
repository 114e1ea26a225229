"""A small shop in a database of its own, and ways to watch what batchproof does to it."""

import json
import os
import subprocess
import tempfile
import time
import unittest
import uuid
from pathlib import Path

BINARY = os.environ["BATCHPROOF"]

# The third event arrives after its batch has run for the last time, unless lookback is 2.
SHOP = """
create schema raw;
create table raw.events (id integer, note text, happened_at timestamptz, loaded_at timestamptz);
insert into raw.events values
    (1, 'a', '2025-03-01 10:00Z', '2025-03-01 11:00Z'),
    (2, 'b', '2025-03-02 01:00Z', '2025-03-02 02:00Z'),
    (3, 'c', '2025-03-01 12:00Z', '2025-03-02 12:00Z');
create table public.legacy as select id, note, happened_at from raw.events;
create table public.microbatch as select * from public.legacy where id < 3;
"""
SOURCES = """version: 2
sources:
  - name: raw
    tables:
      - name: events
        config: {loaded_at_field: loaded_at, event_time: happened_at}
"""
SELECT = "select id, note, happened_at from {{ source('raw', 'events') }}"
RUNS = ["--at", "2025-03-02T06:00:00Z", "--at", "2025-03-03T06:00:00Z"]
REPLAY = ["replay", "legacy", "microbatch", *RUNS]
COMPARE = ["compare", "public.legacy", "public.microbatch", "--event-time", "happened_at"]
VERIFY = ["verify", "microbatch", "--at", "2025-03-05"]
REPORTS = {"--json": "report.json", "--html": "report.html", "--markdown": "report.md", "--junit": "report.xml"}
WITH_REPORTS = [word for pair in REPORTS.items() for word in pair]

OBJECTS = r"""
select nspname || coalesce('.' || relname, '') from pg_namespace n left join pg_class c on c.relnamespace = n.oid
where nspname !~ '^(pg_|information_schema)' order by 1
"""
CONTENTS = " union all ".join(
    f"select '{table}' || t::text from {table} t" for table in ("raw.events", "public.legacy", "public.microbatch")
)
SLEEPERS = "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'"
SESSIONS = (
    "select count(*) from pg_stat_activity where datname = current_database() and application_name ~ 'batchproof'"
)
# The first run builds the table, so that there is scratch to remove when the second one hangs.
HANGS = SELECT + " {% if run_started_at.day > 2 %} where (select pg_sleep(600)) is not null {% endif %}"
# Sleeps until the table `gate` has a row.
GATE = """
create table public.gate (open boolean);
create function public.pass_gate() returns boolean language plpgsql as
$$ begin while not exists (select from public.gate) loop perform pg_sleep(0.05); end loop; return true; end $$;
"""
WAITS = SELECT + " {% if is_incremental() %} where (select public.pass_gate()) {% endif %}"
OPEN_GATE = "insert into public.gate values (true)"


def psql(database, script):
    command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", database, "-f", "-"]
    done = subprocess.run(command, input=script, capture_output=True, encoding="utf-8", errors="surrogateescape")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def hooked(**config):
    """What goes before a query to give it hooks or a header."""
    return "{{ config(" + ", ".join(f"{key}={value!r}" for key, value in config.items()) + ") }}\n"


class ShopTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.database = f"faults_{uuid.uuid4().hex[:12]}"
        psql("postgres", f"create database {self.database}")
        self.addCleanup(psql, "postgres", f"drop database {self.database} with (force)")
        self.url = f"postgresql:///{self.database}"
        self.sql(SHOP)
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("dbt_project.yml", "name: shop\nprofile: shop\n")
        self.write("models/sources.yml", SOURCES)
        self.write_models()
        self.before = self.state()

    def sql(self, script):
        return psql(self.database, script)

    def write(self, path, text):
        (self.directory / path).parent.mkdir(exist_ok=True)
        (self.directory / path).write_text(text, encoding="utf-8")

    def write_models(self, lookback=1, legacy=SELECT, microbatch=SELECT):
        shared = "materialized='incremental', unique_key='id'"
        batches = f"event_time='happened_at', batch_size='day', begin='2025-03-01', lookback={lookback}"
        self.write("models/legacy.sql", f"{{{{ config({shared}) }}}}\n{legacy}\n")
        self.write(
            "models/microbatch.sql",
            f"{{{{ config({shared}, incremental_strategy='microbatch', {batches}) }}}}\n{microbatch}\n",
        )

    def state(self):
        """Every schema and table, and the user's rows."""
        return self.sql(f"{OBJECTS}; {CONTENTS} order by 1").splitlines()

    def start(self, *arguments, url=None, env=None, wrapper=(), **options):
        database = [] if url == "" else ["--db", url or self.url]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        environment = os.environ | {"HOME": str(self.directory)} | (env or {})
        command = [*wrapper, BINARY, *arguments, *database]
        process = subprocess.Popen(command, cwd=self.directory, env=environment, stdin=subprocess.DEVNULL, **options)
        self.addCleanup(process.kill)
        return process

    def finish(self, process):
        """Output that is no UTF-8 fails here."""
        out, err = (text.decode() if text else "" for text in process.communicate(timeout=120))
        self.assertNotRegex(err, "Sanitizer|runtime error:")
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def batchproof(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def report(self):
        """Takes the JSON report away; None where there is none."""
        path = self.directory / "report.json"
        report = json.loads(path.read_text(encoding="utf-8")) if path.exists() else None
        path.unlink(missing_ok=True)
        return report

    def wait_for(self, query, condition):
        deadline = time.monotonic() + 60
        while not condition(int(self.sql(query))):
            self.assertLess(time.monotonic(), deadline, f"still waiting for {query}")
            time.sleep(0.02)

    def start_hanging(self, arguments, sleepers=1, **options):
        process = self.start(*arguments, *WITH_REPORTS, **options)
        self.wait_for(SLEEPERS, lambda count: count >= sleepers)
        return process

    def add_gate(self):
        self.sql(GATE)
        self.before = self.state()

    def limited_url(self, connections):
        """Of a new role that may read the shop and create schemas."""
        role = f"{self.database}_{connections}"
        self.sql(
            f"create role {role} login connection limit {connections} in role pg_read_all_data;"
            f"grant create on database {self.database} to {role}"
        )
        return f"postgresql://{role}@/{self.database}"

    def clean(self, *arguments):
        """A server takes a moment to see that a client is gone."""
        self.wait_for(SESSIONS, lambda count: count == 0)
        done = self.batchproof("clean", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_status(self, done, status):
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)

    def assert_untouched(self):
        self.assertEqual(self.state(), self.before)
