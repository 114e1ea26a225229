"""Serves an engine to odbc_bridge.c on a loopback port, and notes each statement that the engine refuses.
With TRACE set, it prints each statement and its rows."""

import json
import os
import re
import socketserver
import threading

from engines import Refusal, as_text

TAG = re.compile(r"^/\* batchproof-\w+ \*/ ")


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def send(self, **answer):
        self.wfile.write(json.dumps(answer).encode() + b"\n")

    def handle(self):
        bridge = self.server
        self.rfile.readline()  # the connection string
        with bridge.lock:
            session = bridge.engine.connect()
        self.send(dbms=bridge.engine.dbms)
        for line in self.rfile:
            statement = TAG.sub("", json.loads(line))
            try:
                with bridge.lock:
                    bridge.count += 1
                    columns, rows = session.run(statement)
            except Refusal as refusal:
                bridge.refused.append((statement, refusal))
                self.send(state=refusal.state, message=str(refusal))
            else:
                if os.environ.get("TRACE"):
                    print(statement, "->", rows, flush=True)
                self.send(columns=columns, rows=[[as_text(value) for value in row] for row in rows])


class Bridge(socketserver.ThreadingTCPServer):
    daemon_threads = True
    environment = None

    def __init__(self, engine, driver):
        super().__init__(("127.0.0.1", 0), Connection)
        self.engine = engine
        self.lock = threading.Lock()  # the emulators take one statement at a time
        self.count = 0
        self.refused = []
        self.url = f"odbc:Driver={driver};Port={self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def checks(self, suite):
        return []
