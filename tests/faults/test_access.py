"""Roles with few rights, and secrets."""

import os

from support import COMPARE, REPLAY, REPORTS, SELECT, VERIFY, WITH_REPORTS, ShopTest, psql

VOLUME = ["volume", "public.daily", "--event-time", "happened_at", "--at", "2025-03-01"]
DAILY = """create table public.daily as select timestamptz '2025-02-01' + n * interval '1 hour' as happened_at
from generate_series(0, 24 * 28 - 1) n;"""


class ReadOnlyRole(ShopTest):
    def setUp(self):
        super().setUp()
        self.role = f"reader_{self.database}"
        self.sql(f"""{DAILY}
            create role {self.role} login;
            revoke all on database {self.database} from public;
            grant connect on database {self.database} to {self.role};
            grant usage on schema raw to {self.role};
            grant select on all tables in schema raw, public to {self.role};""")
        self.url += f"?user={self.role}"
        self.before = self.state()

    def test_reading_commands_work(self):
        psql("postgres", f"alter role {self.role} set default_transaction_read_only = on")
        for arguments in (COMPARE, [*COMPARE, "--exact"], [*COMPARE, "--key", "id"]):
            self.assert_status(self.batchproof(*arguments, *WITH_REPORTS), 1)
            self.assertEqual(self.report()["models"][0]["only_in_legacy"], 1)
        self.assert_status(self.batchproof(*VOLUME), 0)
        self.assert_status(self.batchproof(*VERIFY, *WITH_REPORTS), 1)
        self.assertEqual(self.report()["repair"][0]["batches"], 1)
        audited = self.batchproof("audit", "legacy", *WITH_REPORTS)
        self.assertIn(audited.returncode, (0, 1), audited.stderr)
        as_owner = self.batchproof("audit", "legacy", *WITH_REPORTS, url=self.url.split("?")[0])
        self.assertEqual(audited.stdout, as_owner.stdout)
        self.assert_status(self.batchproof(*REPLAY, "--dry-run"), 0)
        self.assert_untouched()

    def test_a_replay_names_the_flag_that_it_needs_and_then_works(self):
        done = self.batchproof(*REPLAY)
        self.assert_status(done, 2)
        self.assertIn("--scratch-schema", done.stderr)
        self.sql(f"create schema sandbox; grant usage, create on schema sandbox to {self.role}")
        self.before = self.state()
        self.assert_status(self.batchproof(*REPLAY, "--scratch-schema", "sandbox"), 1)
        self.assert_untouched()


class Secrets(ShopTest):
    """Made-up secrets. The server trusts loopback, so any password connects."""

    SECRET = "s3cr<e>t&-0f7a"
    ENCODED = "s3cr%3Ce%3Et%26-0f7a"

    def assert_hidden(self, status, *arguments, **options):
        done = self.batchproof(*arguments, *WITH_REPORTS, **options)
        self.assert_status(done, status)
        paths = [self.directory / name for name in REPORTS.values()]
        for text in [done.stdout, done.stderr, *(path.read_text() for path in paths if path.exists())]:
            self.assertNotIn("s3cr", text)
            self.assertNotIn("0f7a", text)

    def test_a_password_in_the_url(self):
        server = f"postgresql://{os.environ['PGUSER']}:{self.ENCODED}@127.0.0.1:{os.environ['PGPORT']}"
        self.assert_hidden(1, *REPLAY, url=f"{server}/{self.database}")
        self.assert_hidden(1, *COMPARE, url=f"{self.url}?password={self.ENCODED}")
        self.assert_hidden(1, *COMPARE, url="", env={"BATCHPROOF_DB": f"{server}/{self.database}"})
        self.assert_hidden(2, *COMPARE, url=f"{server}/no_such_database")
        self.assert_hidden(2, *COMPARE, url=f"{server}/{self.database}?no_such_option=1")
        self.assert_hidden(2, *COMPARE, url=server.replace("postgresql", "postgress"))
        self.assert_hidden(2, *COMPARE, url=f"odbc:Driver=NoSuchDriver;PWD={{{self.SECRET}}}")

    def test_a_password_in_a_misplaced_argument(self):
        url = f"postgresql://{os.environ['PGUSER']}:{self.ENCODED}@127.0.0.1:{os.environ['PGPORT']}/{self.database}"
        self.assert_hidden(2, *COMPARE, f"--database={url}")
        self.assert_hidden(2, *COMPARE, url)

    def test_a_password_in_the_profile(self):
        output = f"""type: postgres, host: 127.0.0.1, port: {os.environ["PGPORT"]}, user: {os.environ["PGUSER"]},
            dbname: {self.database}, schema: public, password: "{{{{ env_var('DBT_ENV_SECRET_PASSWORD') }}}}" """
        self.write("profiles.yml", f"shop: {{target: dev, outputs: {{dev: {{{output}}}}}}}")
        environment = {"DBT_ENV_SECRET_PASSWORD": self.SECRET}
        self.assert_hidden(1, *REPLAY, url="", env=environment)
        self.write_models(microbatch="select '{{ target }}'::integer as id")
        self.assert_hidden(2, *REPLAY, url="", env=environment)
        self.write("profiles.yml", f"shop:\n  outputs:\n    dev:\n      password: '{self.SECRET}\n")
        self.assert_hidden(2, *REPLAY, url="")

    def test_a_secret_that_reaches_an_error_or_a_row(self):
        environment = {"DBT_ENV_SECRET_TOKEN": self.SECRET}
        self.write_models(microbatch=SELECT + f" where id = '{self.SECRET}'")
        self.assert_hidden(2, *REPLAY, env=environment)
        self.sql(f"update public.legacy set note = '{self.SECRET}'")
        self.assert_hidden(1, *COMPARE, "--key", "id", env=environment)
