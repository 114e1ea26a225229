"""A project's folder, and batchproof in it under a frozen clock."""

import json
import os
import shutil
import subprocess
from datetime import datetime

from tests.migrations import real_dbt


def read_files(folder):
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.name != "profiles.yml")
    return {str(path.relative_to(folder)): path.read_text(encoding="utf-8") for path in paths}


class Project:
    def __init__(self, batchproof, folder, files, output):
        self.batchproof, self.folder = batchproof, folder
        self.log = []
        shutil.rmtree(folder, ignore_errors=True)
        real_dbt.write_project(folder, files, output)

    def files(self):
        return read_files(self.folder)

    def run(self, now, *arguments):
        """The exit status and the report."""
        # `migrate` plans the cutover for the present, and takes no flag for that.
        clock = {
            "LD_PRELOAD": os.environ["FROZEN_CLOCK"],
            "FROZEN_AT": f"{datetime.fromisoformat(now).timestamp():.0f}",
        }
        report = self.folder.with_suffix(".json")
        report.unlink(missing_ok=True)
        done = subprocess.run(
            [self.batchproof, *arguments, f"--json={report}"],
            cwd=self.folder,
            env=os.environ | {"TZ": "UTC"} | clock,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        self.log.append(f"$ batchproof {' '.join(arguments)}  # at {now}\n{done.stdout}{done.stderr}")
        said = json.loads(report.read_text(encoding="utf-8")) if report.exists() else {"error": done.stderr[-300:]}
        return done.returncode, said

    def migrate(self, now, url, move, *flags):
        runs = [f"--at={at}" for at in move.graph.runs]
        return self.run(now, "migrate", "--write", f"--db={url}", *runs, *move.flags, *flags)
