"""Vendors' real ADBC drivers, each in front of what stands in for its warehouse. One of these takes the place of the
ODBC bridge: batchproof connects by a dbt profile, and each statement that the engine refuses is noted."""

import json
import socket


class Vendor:
    url = None
    environment = None

    def __init__(self, engine, directory):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise SystemExit("Vendors' drivers look for credentials on their own. Run this under tests/with-loopback.")
        self.engine = engine
        self.directory = directory
        (directory / "dbt_project.yml").write_text("name: shop")
        self.count = 0
        self.refused = []
        self.flags = self.profile_flags("shop", self.serve())

    def profile_flags(self, name, output):
        folder = self.directory / "profiles" / name
        folder.mkdir(parents=True)
        (folder / "profiles.yml").write_text(json.dumps({"shop": {"target": "t", "outputs": {"t": output}}}))
        return ["--profiles-dir", str(folder), "--profile", "shop"]

    def checks(self, suite):
        return []
