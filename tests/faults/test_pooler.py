"""Every command through PgBouncer in transaction mode."""

import os
import shutil
import signal
import socket
import subprocess
import time

from support import COMPARE, HANGS, OPEN_GATE, REPLAY, SELECT, SLEEPERS, VERIFY, WAITS, ShopTest, hooked, psql

PGBOUNCER = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
VOLUME = ["volume", "public.steady", "--event-time", "at", "--at", "2025-03-01"]
STEADY = "create table public.steady as select date '2025-01-01' + g / 9 as at from generate_series(0, 999) g"

# What another client of the pool would meet.
SESSION = """
select name || '=' || setting from pg_settings where source = 'session' and name <> 'application_name' order by 1;
select current_user, current_setting('shop.tenant', true);
select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid();
select count(*) from pg_prepared_statements;
select pg_my_temp_schema();
"""
# The day of the second event depends on the zone.
DAY = "select id, cast(happened_at as date) as day, happened_at from {{ source('raw', 'events') }}"
SET_ZONE = "set timezone = 'America/New_York'"
ZONE_FUNCTION = f"create function public.go_west() returns void language plpgsql as $$ begin {SET_ZONE}; end $$"


class Pooler(ShopTest):
    def start_pooler(self, size=1, mode="transaction", more=""):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.write("users.txt", f'"{os.environ["PGUSER"]}" ""\n')
        self.write(
            "pooler.ini",
            f"[databases]\n* = host=127.0.0.1 port={os.environ['PGPORT']}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\nauth_type = trust\n"
            f"auth_file = users.txt\npool_mode = {mode}\ndefault_pool_size = {size}\n{more}\n",
        )
        self.directory.chmod(0o755)
        user = ["-u", "nobody"] if os.getuid() == 0 else []
        pooler = subprocess.Popen([PGBOUNCER, "-q", *user, "pooler.ini"], cwd=self.directory)
        self.addCleanup(pooler.wait)
        self.addCleanup(pooler.kill)
        self.pool = f"postgresql://127.0.0.1:{self.port}/{self.database}"
        while subprocess.run(["pg_isready", "-qd", self.pool]).returncode != 0:
            self.assertIsNone(pooler.poll(), "PgBouncer did not start")
            time.sleep(0.02)
        self.fresh = psql(self.pool, SESSION)

    def assert_pool_is_fresh(self):
        self.assertEqual(psql(self.pool, SESSION), self.fresh)

    def assert_as_direct(self, arguments, status, **options):
        reports = []
        for url in (self.url, self.pool):
            self.assert_status(self.batchproof(*arguments, "--json", "report.json", url=url, **options), status)
            reports.append(self.report()["models"])
        self.assertEqual(*[[self.summary(model) for model in models] for models in reports])
        self.assert_pool_is_fresh()
        self.assert_untouched()

    @staticmethod
    def summary(model):
        findings = [(finding["code"], finding["message"]) for finding in model.get("findings", [])]
        return model["verdict"], model.get("rows"), findings

    def test_each_command_answers_as_it_does_directly_and_leaves_nothing(self):
        self.sql(STEADY)
        self.before = self.state()
        self.start_pooler()
        for arguments, status in [(REPLAY, 1), (COMPARE, 1), (VERIFY, 1), (VOLUME, 0), (["audit"], 0)]:
            with self.subTest(command=arguments[0]):
                self.assert_as_direct(arguments, status)
        for arguments in ([*REPLAY, "--dry-run"], ["clean", "--dry-run"], ["clean"]):
            with self.subTest(command=arguments):
                self.assert_status(self.batchproof(*arguments, url=self.pool), 0)
                self.assert_pool_is_fresh()

    def test_verify_applies_a_hooks_setting_and_leaves_none(self):
        self.sql(f"{SET_ZONE}; create table public.days as {DAY.split('{')[0]} raw.events")
        self.write("models/days.sql", hooked(materialized="incremental", pre_hook=SET_ZONE) + DAY)
        self.before = self.state()
        self.start_pooler()
        self.assert_as_direct(["verify", "days", "--event-time", "happened_at", *VERIFY[2:]], 0)

    def test_what_one_side_sets_reaches_its_own_query_and_nothing_else(self):
        self.sql(ZONE_FUNCTION)
        self.start_pooler()
        for setting in (
            hooked(pre_hook=SET_ZONE),
            hooked(pre_hook={"sql": SET_ZONE, "transaction": False}),
            hooked(sql_header=SET_ZONE + ";"),
            hooked(pre_hook="select set_config('timezone', 'America/New_York', false)"),
            hooked(pre_hook="select public.go_west()"),
            f'{{% do run_query("{SET_ZONE}") if execute %}}',
        ):
            with self.subTest(setting=setting):
                self.write_models(lookback=2, legacy=setting + DAY, microbatch=DAY)
                self.assert_as_direct(REPLAY, 1)

    def test_a_hook_s_objects_and_locks_last_for_its_step_alone(self):
        self.start_pooler()
        hooks = ["create temporary table wanted as select 1 as id union select 2", "select pg_advisory_lock(7)"]
        header = hooked(pre_hook=[*hooks, "set shop.tenant = 'a'"])
        self.write_models(legacy=f"{header}{SELECT} where id in (table wanted)", microbatch=f"{SELECT} where id < 3")
        self.assert_as_direct(REPLAY, 0)

    def test_the_profile_s_role_and_search_path_hold(self):
        role = f"{self.database}_builder"
        self.sql(
            f"create role {role} in role pg_read_all_data; grant create on database {self.database} to {role};"
            "create function raw.who() returns text language sql as 'select current_user'"
        )
        self.start_pooler()
        self.write(
            "profiles.yml",
            f"shop:\n  target: t\n  outputs:\n    t: {{type: postgres, host: 127.0.0.1, port: {self.port}, "
            f"dbname: {self.database}, schema: elsewhere, role: {role}, search_path: 'raw, public'}}\n",
        )
        self.write_models(2, legacy=f"{hooked(sql_header='set work_mem = 8192;')}{SELECT} where who() = '{role}'")
        self.assert_status(self.batchproof(*REPLAY, url=""), 0)
        self.assert_pool_is_fresh()

    def test_options_that_the_pooler_drops_still_hold(self):
        self.start_pooler(more="ignore_startup_parameters = options")
        in_utc = DAY.replace("cast(happened_at", "cast(happened_at at time zone 'UTC'")
        self.write_models(lookback=2, legacy=DAY, microbatch=in_utc)
        self.assert_as_direct(REPLAY, 0)
        for options in (r"-c shop.tenant=a\ b -c timezone=America/New_York", "--timezone=America/New_York"):
            self.assert_as_direct(REPLAY, 1, env={"PGOPTIONS": options})

    def test_others_and_clean_use_the_pool_during_a_replay(self):
        self.add_gate()
        self.start_pooler(size=2)
        self.write_models(lookback=2, microbatch=hooked(sql_header="set shop.tenant = 'a';") + WAITS)
        process = self.start_hanging(REPLAY, url=self.pool)
        self.assert_pool_is_fresh()
        self.assertIn("may still be running", self.batchproof("clean", url=self.pool).stdout)
        psql(self.pool, OPEN_GATE)
        self.assert_status(self.finish(process), 0)

    def test_a_replay_that_is_stopped_leaves_the_pool_as_it_was(self):
        self.start_pooler()
        self.write_models(microbatch=hooked(sql_header="set shop.tenant = 'a';") + HANGS)
        for number in (signal.SIGINT, signal.SIGKILL):
            with self.subTest(signal=number.name):
                process = self.start_hanging(REPLAY, url=self.pool)
                process.send_signal(number)
                self.assertEqual(self.finish(process).returncode, -number)
                self.wait_for(SLEEPERS, lambda count: count == 0)
                self.assert_pool_is_fresh()
                if number == signal.SIGKILL:
                    self.assertIn("Removed", self.clean())
                self.assert_untouched()

    def test_a_pool_in_statement_mode_is_refused(self):
        self.start_pooler(mode="statement")
        done = self.batchproof(*COMPARE, url=self.pool)
        self.assert_status(done, 2)
        self.assertIn("transaction or session mode", done.stderr)
        self.assert_pool_is_fresh()

    def test_through_odbc(self):
        self.start_pooler()
        self.write_models(lookback=2, legacy=hooked(pre_hook=SET_ZONE) + DAY, microbatch=DAY)
        place = f"Server=127.0.0.1;Port={self.port};Database={self.database};Uid={os.environ['PGUSER']}"
        for arguments in (REPLAY, COMPARE):
            self.assert_status(self.batchproof(*arguments, url=f"odbc:Driver={{PostgreSQL Unicode}};{place}"), 1)
            self.assert_pool_is_fresh()
