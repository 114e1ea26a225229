"""A hot standby, on which nothing can be written, not even a temporary table."""

import os
import shlex
import socket
import subprocess
from pathlib import Path

from support import COMPARE, VERIFY, WITH_REPORTS, ShopTest, psql


class Standby(ShopTest):
    def start_standby(self):
        control = shlex.split(os.environ["POSTGRES_CTL"])
        owner = control[: next(index for index, word in enumerate(control) if word.endswith("pg_ctl"))]
        data = Path(os.environ["POSTGRES_LOG"]).with_name(self.database)
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        subprocess.run([*owner, "pg_basebackup", "-D", data, "-R", "--checkpoint=fast", "--no-sync"], check=True)
        control = [*owner, "pg_ctl", "--silent", "-D", data, "-l", data / "log"]
        settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        subprocess.run([*control, "-w", "-o", settings, "start"], check=True)
        self.addCleanup(subprocess.run, [*control, "-m", "immediate", "stop"], check=True)
        return f"postgresql://127.0.0.1:{port}/{self.database}"

    def test_verify_and_compare_work_there(self):
        url = self.start_standby()
        self.assertEqual(psql(url, "select pg_is_in_recovery()"), "t")
        self.assert_status(self.batchproof(*VERIFY, *WITH_REPORTS, url=url), 1)
        report = self.report()
        self.assertEqual((report["models"][0]["missing"], len(report["repair"])), (1, 1))
        self.assert_status(self.batchproof(*COMPARE, url=url), 1)
