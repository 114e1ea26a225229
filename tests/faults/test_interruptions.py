"""Signals, a stopped server, time limits, a full disk, and other replays."""

import os
import resource
import signal
import subprocess

from support import (
    COMPARE,
    GATE,
    HANGS,
    REPLAY,
    REPORTS,
    SELECT,
    SESSIONS,
    SLEEPERS,
    VERIFY,
    WAITS,
    WITH_REPORTS,
    ShopTest,
)

SLOW_VIEW = "create view public.slow as select * from public.legacy where (select pg_sleep(600)) is not null"


class Interruptions(ShopTest):
    def slow_commands(self):
        """Each with the number of its connections that hang."""
        self.write_models(legacy=HANGS, microbatch=HANGS)
        self.sql(SLOW_VIEW)
        self.before = self.state()
        return [
            (REPLAY, 2),
            (["compare", "public.slow", *COMPARE[2:]], 1),
            (VERIFY, 1),
            (["volume", "public.slow", "--event-time", "happened_at"], 1),
        ]

    def assert_no_pass_reported(self):
        report = self.report()
        self.assertTrue(report is None or report["status"] == "error", report)

    def test_a_signal_cancels_every_query_and_removes_the_scratch(self):
        for arguments, sleepers in self.slow_commands():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                with self.subTest(command=arguments[0], signal=number.name):
                    process = self.start_hanging(arguments, sleepers, wrapper=["env", "--default-signal=HUP"])
                    process.send_signal(number)
                    self.assertIn(self.finish(process).returncode, (-number, 128 + number))
                    self.assertEqual(self.sql(SLEEPERS), "0")
                    self.assert_no_pass_reported()
                    self.assert_untouched()

    def test_under_nohup_a_hangup_stops_nothing(self):
        self.add_gate()
        self.write_models(lookback=2, microbatch=WAITS)
        process = self.start_hanging(REPLAY, wrapper=["nohup"])
        process.send_signal(signal.SIGHUP)
        self.sql("insert into public.gate values (true)")
        self.assert_status(self.finish(process), 0)

    def test_timeout_cancels_the_statement(self):
        for arguments, _ in self.slow_commands():
            with self.subTest(command=arguments[0]):
                done = self.batchproof(*arguments, *WITH_REPORTS, "--timeout", "2s")
                self.assert_status(done, 2)
                self.assertIn("--timeout", done.stderr)
                self.assertEqual(self.sql(SLEEPERS), "0")
                self.assertEqual(self.report()["status"], "error")
                self.assert_untouched()

    def test_timeout_ends_a_wait_for_a_lock(self):
        hold = "begin; lock raw.events; select pg_sleep(600)"
        holder = subprocess.Popen(["psql", "-Xq", "-d", self.database, "-c", hold], stderr=subprocess.DEVNULL)
        self.addCleanup(holder.wait)
        self.addCleanup(holder.kill)
        self.wait_for(SLEEPERS, lambda count: count == 1)
        done = self.batchproof(*REPLAY, "--timeout", "1s")
        self.assert_status(done, 2)
        self.assertIn("--timeout", done.stderr)

    def test_a_failure_on_one_side_stops_the_other(self):
        """The legacy model has 200 runs to go, of a second each."""
        slow = SELECT + " {% if is_incremental() %} where (select pg_sleep(1)) is not null {% endif %}"
        self.write_models(legacy=slow, microbatch=SELECT + " where 1 / (id - id) = 0")
        done = self.batchproof(*REPLAY[:3], "--from", "2025-03-02", "--to", "2025-03-10T08:00", "--every", "1h")
        self.assert_status(done, 2)
        self.assertIn("division by zero", done.stderr)
        self.assert_untouched()

    def test_the_server_stops_midway(self):
        control = os.environ["POSTGRES_CTL"].split()
        self.write_models(microbatch=HANGS)
        for mode in ("fast", "immediate"):
            with self.subTest(mode=mode):
                process = self.start_hanging(REPLAY)
                subprocess.run([*control, "-m", mode, "stop"], check=True)
                try:
                    done = self.finish(process)
                finally:  # with the options that it had
                    subprocess.run([*control, "restart"], check=True, capture_output=True)
                self.assert_status(done, 2)
                self.assertIn("batchproof clean", done.stderr)
                self.assertEqual(self.report()["status"], "error")
                self.assertIn("Removed", self.clean())
                self.assert_untouched()

    def test_clean_removes_a_killed_replay_and_nothing_else(self):
        self.sql(GATE + "create schema shared")
        for place in ([], ["--scratch-schema", "shared"]):
            with self.subTest(place=place):
                self.sql("truncate public.gate")
                self.before = self.state()
                self.write_models(lookback=2, microbatch=WAITS)
                killed = self.start_hanging([*REPLAY, *place])
                killed.kill()
                self.finish(killed)
                self.sql(SESSIONS.replace("count(*)", "pg_terminate_backend(pid, 10000)"))
                dead = set(self.state()) - set(self.before)
                self.assertTrue(dead)

                lookalike = f"shared.{max(dead).split('.')[1]}_mine"
                self.sql(f"create table {lookalike} ()")
                alive = self.start_hanging([*REPLAY, *place])
                listed = self.batchproof("clean", "--dry-run").stdout
                self.assertIn(max(dead).split(".")[1], listed)
                self.assertLessEqual(dead, set(self.state()))
                self.assert_status(self.batchproof("clean"), 0)
                self.assertFalse(dead & set(self.state()))

                self.sql("insert into public.gate values (true)")
                self.assert_status(self.finish(alive), 0)
                self.sql(f"drop table {lookalike}")
                self.assert_untouched()

    def test_replays_at_once_do_not_meet(self):
        self.sql(GATE)
        self.before = self.state()
        for place in ([], ["--scratch-schema", "public"]):
            with self.subTest(place=place):
                self.sql("truncate public.gate")
                processes = []
                for lookback in (1, 2):
                    self.write_models(lookback, microbatch=WAITS)
                    processes.append(self.start_hanging([*REPLAY, *place], len(processes) + 1))
                self.sql("insert into public.gate values (true)")
                self.assertEqual([self.finish(process).returncode for process in processes], [1, 0])
                self.assert_untouched()

    def test_a_report_that_does_not_fit_leaves_the_old_one(self):
        def limit():
            """Fails a write partway, as a full disk does, and needs no mount."""
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

        self.write_models(lookback=2)
        for flag, name in REPORTS.items():
            with self.subTest(flag=flag):
                self.write(name, "the last report")
                files = set(self.directory.iterdir())
                done = self.batchproof(*REPLAY, flag, name, preexec_fn=limit)
                self.assert_status(done, 2)
                self.assertIn(name, done.stderr)
                self.assertEqual((self.directory / name).read_text(), "the last report")
                self.assertEqual(set(self.directory.iterdir()), files)
                self.assert_untouched()

    def test_output_to_a_full_disk_is_no_pass(self):
        self.write_models(lookback=2)
        for arguments in (REPLAY, [*REPLAY, "--json", "-"]):
            with self.subTest(arguments=arguments), open("/dev/full", "w") as full:
                done = self.batchproof(*arguments, stdout=full)
                self.assert_status(done, 2)
                self.assertIn("cannot write to standard output", done.stderr)
                self.assert_untouched()

    def test_a_closed_pipe_leaves_no_scratch(self):
        reading, writing = os.pipe()
        os.close(reading)
        done = self.batchproof(*REPLAY, stdout=writing, stderr=writing)
        os.close(writing)
        self.assertIn(done.returncode, (2, -signal.SIGPIPE))
        self.assert_untouched()

    def test_a_plan_past_the_limit_is_refused_and_nothing_is_kept(self):
        model = (self.directory / "models/microbatch.sql").read_text() + " limit 100"
        self.write("models/microbatch.sql", model.replace("'day'", "'hour'").replace("2025-03-01", "2015-03-01"))
        done = self.batchproof(*REPLAY, "--keep")
        self.assert_status(done, 2)
        self.assertIn("--history", done.stderr)
        self.assert_untouched()
