"""adbc-driver-bigquery. Google's hosts are answered for on loopback, and the emulator runs each statement."""

import json
import os
import re

import shop
from bridge import TAG
from engines import Refusal

from vendors import Vendor
from vendors.bigquery_service import Service
from vendors.tunnel import Tunnel, made_up_certificate

REST_HOSTS = [f"{name}.googleapis.com" for name in ("bigquery", "oauth2", "sts", "iamcredentials")] + ["idp.invalid"]
STORAGE_HOST = "bigquerystorage.googleapis.com"
SCRIPT_BREAK = "\n;\n"
DECLARATION = re.compile(r"declare (\w+) int64 default (\d+)")
WITH_ONE_ROW = re.compile(r"select typed\.\* from \(select 1\) as one left join \((.*)\) as typed on true", re.DOTALL)


class BigQuery(Vendor):
    def serve(self):
        key, certificate = self.directory / "key.pem", self.directory / "certificate.pem"
        for path, pem in zip((key, certificate), made_up_certificate([*REST_HOSTS, STORAGE_HOST]), strict=True):
            path.write_bytes(pem)
        self.service = Service(self.run_job, key, certificate)
        tunnel = Tunnel(dict.fromkeys(REST_HOSTS, self.service.rest_port) | {STORAGE_HOST: self.service.storage_port})
        self.key = {"type": "service_account", "client_email": "a@b.invalid", "private_key": key.read_text()}
        self.key_file = self.directory / "account.json"
        self.key_file.write_text(json.dumps(self.key))
        self.environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.environment |= {"HTTPS_PROXY": tunnel.url, "GOOGLE_APPLICATION_CREDENTIALS": str(self.key_file)}
        self.environment |= dict.fromkeys(("SSL_CERT_FILE", "CURL_CA_BUNDLE"), str(certificate))
        self.place = {"type": "bigquery", "project": "shop", "dataset": "dev"}
        return self.place | {"method": "service-account", "keyfile": str(self.key_file)}

    def run_job(self, configuration):
        statements = [TAG.sub("", part) for part in configuration["query"]["query"].split(SCRIPT_BREAK)]
        ends_in_query = statements[-1] == "select 1 limit 0"
        *prelude, statement = statements[:-1] if ends_in_query else statements
        described = WITH_ONE_ROW.fullmatch(statement)
        self.count += 1
        if configuration["query"].get("maximumBytesBilled") == "1" and "count(*)" in statement:
            raise Refusal("Query exceeded limit for bytes billed: 1")
        if DECLARATION.fullmatch(statement):
            return [], []
        for name, value in DECLARATION.findall("".join(prelude)):  # the analyzer reads no scripts
            statement = statement.replace(name, value)
        try:
            result = self.engine.run(statement)
        except Refusal as refusal:
            self.refused.append((described[1] if described else statement, refusal))
            raise
        return ([], []) if ends_in_query else result if re.match(r"\s*\(*(select|with)", statement) else None

    def debug(self, suite, name, fields):
        """The jobs that it has sent."""
        self.service.jobs.clear()
        done = suite.batchproof("debug", flags=self.profile_flags(name, self.place | fields))
        if "Scratch    ok" not in done.stdout:
            yield f"debug did not get through: {done.stdout}{done.stderr}"
        return [job["resource"] for job in self.service.jobs.values()]

    def check_sign_in(self, suite, name, fields, bearer, request):
        self.service.token_requests.clear()
        jobs = yield from self.debug(suite, name, fields)
        if jobs and not self.service.bearers[-1].startswith(f"Bearer {bearer}"):
            yield f"the jobs ran as {self.service.bearers[-1]}"
        if request and not any(request.items() <= form.items() for _, form in self.service.token_requests):
            yield f"no request for a token has {request}: {self.service.token_requests}"

    def check_job_settings(self, suite):
        fields = {"method": "oauth", "execution_project": "payer", "location": "EU", "priority": "batch"}
        fields |= {"maximum_bytes_billed": 10**9, "job_execution_timeout_seconds": 300}
        jobs = yield from self.debug(suite, "settings", fields)
        if not jobs:
            return
        reference, configuration = jobs[-1]["jobReference"], jobs[-1]["configuration"]
        query = configuration["query"]
        sent = reference["projectId"], reference.get("location"), query.get("priority"), query.get("maximumBytesBilled")
        if (*sent, configuration.get("jobTimeoutMs")) != ("payer", "EU", "BATCH", "1000000000", "300000"):
            yield f"a job was sent as {jobs[-1]}"

    def check_header(self, suite):
        """There is no session, so what a header declares must go with each statement."""
        model = shop.incremental("merge", unique_key="id", sql_header="declare least_id int64 default 0;")
        arguments = suite.write_project(shop.Pair(model, model))
        for side in ("legacy", "microbatch"):
            path = suite.directory / "models" / f"{side}.sql"
            path.write_text(f"select * from ({path.read_text()}\n) as whole where id > least_id")
        report = suite.report(*arguments)
        self.refused = []  # batchproof first asks for the model's columns without its header, and can do without
        if report["verdict"] != "identical" or not report["rows"]["legacy"]:
            yield f"the verdict is {report['verdict']}: {report.get('error')}"

    def check_no_download(self):
        if self.service.downloads:
            yield f"the driver set out to download {self.service.downloads} tables that it had written"

    def checks(self, suite):
        endpoint = {"type": "entra", "request_url": "https://idp.invalid/token", "request_data": "a=b"}
        pool = "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/q"
        ways = {
            "inline key": ({"method": "service-account-json", "keyfile_json": self.key}, "", None),
            "refresh token": (
                {"method": "oauth-secrets", "refresh_token": "r/1", "client_id": "i", "client_secret": "made-up"},
                "from-oauth2",
                {"refresh_token": "r/1"},
            ),
            "federation": (
                {"method": "external-oauth-wif", "workload_pool_provider_path": pool, "token_endpoint": endpoint},
                "from-sts",
                {"subject_token": "from-idp.invalid"},
            ),
            "impersonation": ({"method": "oauth", "impersonate_service_account": "r@b.invalid"}, "as-r", None),
        }
        for name, way in ways.items():
            yield f"sign-in: {name}", self.check_sign_in(suite, name, *way)
        yield "driver: the profile's settings reach each job", self.check_job_settings(suite)
        yield "driver: a header's variable", self.check_header(suite)
        yield "driver: no written table is downloaded", self.check_no_download()
