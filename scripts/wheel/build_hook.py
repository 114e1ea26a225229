"""Fills the wheel with what `make install` writes. The wheel holds no Python.

`make wheel` hands over a finished tree in BATCHPROOF_TREE, and its tag in BATCHPROOF_PLATFORM. Under `pip install`
of the source, the program is built here, against this machine's libraries.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class InstalledTree(BuildHookInterface):
    def initialize(self, version, build_data):
        tree = Path(os.environ.get("BATCHPROOF_TREE") or self.build_tree())
        if platform := os.environ.get("BATCHPROOF_PLATFORM"):
            build_data["tag"] = f"py3-none-{platform}"
        else:
            build_data["infer_tag"] = True
        build_data["pure_python"] = False
        build_data["shared_scripts"][str(tree / "bin/batchproof")] = "batchproof"
        for folder in tree.iterdir():
            if folder.name != "bin":
                build_data["shared_data"][str(folder)] = folder.name

    def build_tree(self):
        self.work = tempfile.TemporaryDirectory()  # lasts as long as the hook, which outlives the packing
        tree = f"{self.work.name}/tree"
        # pip hides all output, so a prompt for a password would come out of nowhere.
        environment = {"CFLAGS": "-O2", **os.environ, "WITHOUT_SUDO": "1"}
        make = ["make", f"-j{os.cpu_count() or 1}", f"BUILD={self.work.name}/build", f"DESTDIR={tree}", "PREFIX="]
        for command in (["scripts/need-packages", "make"], [*make, "install"]):
            if subprocess.run(command, cwd=self.root, env=environment).returncode != 0:
                raise SystemExit("batchproof could not be built. The lines above say why.")
        return tree
