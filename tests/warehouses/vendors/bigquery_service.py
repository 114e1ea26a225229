"""As much of BigQuery's two APIs as the ADBC driver uses: jobs over REST, and their results as Arrow over gRPC. The
emulator keeps no result in a table that could be read that way."""

import concurrent.futures
import datetime
import decimal
import http.server
import json
import ssl
import threading
import urllib.parse

import grpc
import pyarrow
from engines import Refusal
from google.cloud.bigquery_storage_v1 import types

RESULTS = "_results"
WRITTEN = "written"
ARROW_TYPES = {
    "INTEGER": (pyarrow.int64(), int),
    "INT64": (pyarrow.int64(), int),
    "FLOAT": (pyarrow.float64(), float),
    "BOOLEAN": (pyarrow.bool_(), bool),
    "NUMERIC": (pyarrow.decimal128(38, 9), decimal.Decimal),
    "BIGNUMERIC": (pyarrow.decimal256(76, 38), decimal.Decimal),
    "DATE": (pyarrow.date32(), datetime.date.fromisoformat),
    "DATETIME": (pyarrow.timestamp("us"), lambda value: value),
    "TIMESTAMP": (pyarrow.timestamp("us", "UTC"), lambda value: value),
}


def as_batch(columns, rows):
    arrays = []
    for i, (_, name) in enumerate(columns):
        kind, read = ARROW_TYPES.get(name, (pyarrow.string(), str))
        arrays.append(pyarrow.array([None if row[i] is None else read(row[i]) for row in rows], kind))
    return pyarrow.RecordBatch.from_arrays(arrays, [name for name, _ in columns])


class Request(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        try:
            status, answer = 200, self.server.service.answer(urllib.parse.urlparse(self.path).path, body, self.headers)
        except Refusal as refusal:
            reasons = [{"message": str(refusal), "reason": "invalidQuery"}]
            status, answer = 400, {"error": {"code": 400, "message": str(refusal), "errors": reasons}}
        text = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Service:
    def __init__(self, run, key, certificate):
        """`run` takes a job's configuration, and gives its columns and rows; or None for a job that writes a table."""
        self.run = run
        self.lock = threading.Lock()
        self.jobs = {}
        self.token_requests = []
        self.bearers = []
        self.downloads = 0  # of tables that a job wrote
        rest = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Request)
        rest.service, rest.handle_error = self, lambda *arguments: None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        rest.socket = context.wrap_socket(rest.socket, server_side=True)
        threading.Thread(target=rest.serve_forever, daemon=True).start()
        self.rest_port = rest.server_address[1]
        methods = {
            "CreateReadSession": grpc.unary_unary_rpc_method_handler(
                self.open_result, types.CreateReadSessionRequest.deserialize, types.ReadSession.serialize
            ),
            "ReadRows": grpc.unary_stream_rpc_method_handler(
                self.read_result, types.ReadRowsRequest.deserialize, types.ReadRowsResponse.serialize
            ),
        }
        handler = grpc.method_handlers_generic_handler("google.cloud.bigquery.storage.v1.BigQueryRead", methods)
        self.storage = grpc.server(concurrent.futures.ThreadPoolExecutor(4), [handler])
        credentials = grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
        self.storage_port = self.storage.add_secure_port("127.0.0.1:0", credentials)
        self.storage.start()

    def answer(self, path, body, headers):
        if path.endswith("token"):
            self.token_requests.append((headers["Host"] + path, dict(urllib.parse.parse_qsl(body))))
            return {"access_token": f"from-{headers['Host']}", "token_type": "Bearer", "expires_in": 3600}
        if path.endswith(":generateAccessToken"):
            account = path.split("/")[-1].split(":")[0]
            return {"accessToken": f"as-{account}", "expireTime": "2100-01-01T00:00:00Z"}
        if path.endswith("/jobs"):
            self.bearers.append(headers["Authorization"])
            return self.start(json.loads(body))
        kind, name = path.split("/")[-2:]
        if name == WRITTEN:
            return {"schema": {"fields": []}}
        job = self.jobs[name]
        if kind == "jobs":
            return job["resource"]
        if job["refusal"]:
            raise job["refusal"]
        fields = [{"name": name, "type": "STRING"} for name, _ in job["columns"]]
        return {"jobComplete": True, "totalRows": str(len(job["rows"])), "schema": {"fields": fields}}

    def start(self, resource):
        """As in BigQuery, a refusal shows only when the job is waited for, and a write's result is the whole table."""
        reference = resource["jobReference"]
        job = self.jobs[reference["jobId"]] = {"resource": resource, "columns": [], "rows": [], "refusal": None}
        result = None
        try:
            with self.lock:
                result = self.run(resource["configuration"])
        except Refusal as refusal:
            job["refusal"] = refusal
        job["columns"], job["rows"] = result or ([], [])
        table = {
            "projectId": reference["projectId"],
            "datasetId": RESULTS,
            "tableId": reference["jobId"] if result else WRITTEN,
        }
        resource["configuration"]["query"]["destinationTable"] = table
        resource["status"] = {"state": "DONE"}
        return resource

    def open_result(self, request, context):
        name = request.read_session.table.split("/")[-1]
        if name == WRITTEN:
            self.downloads += 1
            context.abort(grpc.StatusCode.PERMISSION_DENIED, "a table that was written")
        batch = as_batch(self.jobs[name]["columns"], self.jobs[name]["rows"])
        return types.ReadSession(
            arrow_schema={"serialized_schema": batch.schema.serialize().to_pybytes()},
            streams=[{"name": name}] if batch.num_rows else [],
            estimated_row_count=batch.num_rows,
        )

    def read_result(self, request, context):
        job = self.jobs[request.read_stream]
        batch = as_batch(job["columns"], job["rows"])
        serialized = {"serialized_record_batch": batch.serialize().to_pybytes()}
        yield types.ReadRowsResponse(arrow_record_batch=serialized, row_count=batch.num_rows)
