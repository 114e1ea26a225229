"""A Trino server on loopback, with an Iceberg catalog and a Hive catalog in a temporary folder."""

import socket
import subprocess
import tempfile
import time
from pathlib import Path

import trino

from engines import Engine, Refusal

JVM = "-Xmx2g -XX:+UseG1GC -XX:TieredStopAtLevel=1 -Djdk.attach.allowAttachSelf=true -Duser.timezone=UTC"


class Trino(Engine):
    zoned = "timestamp(6) with time zone"

    def __init__(self, environment):
        self.directory = tempfile.TemporaryDirectory()
        home = Path(self.directory.name)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        settings = {
            "config": f"coordinator=true http-server.http.port={port} discovery.uri=http://127.0.0.1:{port} "
            f"node.environment=test node.bind-ip=127.0.0.1 node.internal-address=127.0.0.1 plugin.dir={home}/plugin "
            f"catalog.config-dir={home}/catalog task.concurrency=1",
            "catalog/iceberg": "connector.name=iceberg iceberg.catalog.type=TESTING_FILE_METASTORE "
            f"hive.metastore.catalog.dir=file://{home}/iceberg",
            "catalog/hive": "connector.name=hive hive.metastore=file hive.security=allow-all "
            "hive.timestamp-precision=MICROSECONDS "
            f"hive.metastore.catalog.dir=file://{home}/hive",
        }
        server = environment / "opt/trino-server"
        for folder in ("catalog", "plugin"):
            (home / folder).mkdir()
        for name, lines in settings.items():
            (home / f"{name}.properties").write_text(lines.replace(" ", "\n"))
        for plugin in ("iceberg", "hive"):
            (home / "plugin" / plugin).symlink_to(server / "plugin" / plugin)
        command = [environment / "bin/java", *JVM.split(), "-cp", f"{server}/lib/*", "-Dconfig=config.properties"]
        with (home / "log").open("w") as log:
            self.server = subprocess.Popen([*command, "io.trino.server.TrinoServer"], cwd=home, stdout=log, stderr=log)
        place = {"host": "127.0.0.1", "port": port, "user": "test", "catalog": "iceberg", "timezone": "UTC"}
        self.output = {"type": "trino", "schema": "built", **place}
        self.connection = trino.dbapi.connect(**place)
        while "SERVER STARTED" not in (home / "log").read_text():
            if self.server.poll() is not None:
                raise RuntimeError((home / "log").read_text()[-4000:])
            time.sleep(1)

    def run(self, statement):
        cursor = self.connection.cursor()
        try:
            rows = cursor.execute(statement).fetchall()
        except trino.exceptions.TrinoQueryError as error:
            raise Refusal(error) from error
        return [(column.name, column.type_code) for column in cursor.description or []], rows

    def close(self):
        self.server.kill()
        self.server.wait()
        self.directory.cleanup()
