"""adbc-driver-snowflake, which talks to fakesnow's own server."""

import asyncio
import base64
import gzip
import importlib
import json
import logging
import os
import socket
import threading
import types

import shop
import uvicorn
from bridge import TAG
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from engines import backslash_string
from engines.snowflake import answer_in_its_place, declared_type, for_fakesnow
from starlette.applications import Starlette
from starlette.routing import Route

from vendors import Vendor

server = importlib.import_module("fakesnow.server")  # fakesnow has a function of that name too

SIGN_IN_ROUTE = "/session/v1/login-request"
QUERY_ROUTE = "/queries/v1/query-request"
MADE_UP_JWT = ".".join(
    base64.urlsafe_b64encode(part).decode().rstrip("=") for part in (b'{"alg":"RS256"}', b'{"iss":"i","sub":"s"}', b"x")
)


def as_query(columns, rows):
    selects = [
        "select "
        + ", ".join(f'{backslash_string(value)} as "{name}"' for (name, _), value in zip(columns, row, strict=True))
        for row in rows
    ]
    return " union all ".join(selects) or "select 1"


async def body_of(request):
    body = await request.body()
    return json.loads(gzip.decompress(body) if request.headers.get("Content-Encoding") == "gzip" else body)


class Snowflake(Vendor):
    def serve(self):
        server.shared_fs = self.engine.instance
        server.logger.setLevel(logging.CRITICAL)
        os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
        self.sign_ins = []
        self.last_columns = {}
        self.one_at_a_time = asyncio.Lock()
        own = [Route(SIGN_IN_ROUTE, self.sign_in, methods=["POST"]), Route(QUERY_ROUTE, self.query, methods=["POST"])]
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        http = uvicorn.Server(uvicorn.Config(Starlette(routes=own + server.routes), log_level="critical"))
        threading.Thread(target=http.run, args=([listener],), daemon=True).start()
        self.place = {"type": "snowflake", "account": "made_up", "user": "u", "database": "shop", "schema": "public"}
        self.place |= {"host": "127.0.0.1", "port": listener.getsockname()[1], "protocol": "http"}
        return self.place | {"password": "made-up"}

    async def sign_in(self, request):
        self.sign_ins.append((await body_of(request))["data"] | dict(request.query_params))
        return await server.login_request(request)

    async def query(self, request):
        statement = TAG.sub("", (await body_of(request))["sqlText"])
        session = request.headers["Authorization"]
        answer = answer_in_its_place(statement, self.last_columns.get(session))

        async def body():
            return json.dumps({"sqlText": as_query(*answer) if answer else for_fakesnow(statement)}).encode()

        self.count += 1
        async with self.one_at_a_time:
            response = await server.query_request(types.SimpleNamespace(headers={"Authorization": session}, body=body))
        outcome = json.loads(response.body)
        if outcome["success"]:
            self.last_columns[session] = [
                (each["name"], declared_type(each["type"].upper(), each["precision"], each["scale"]))
                for each in outcome["data"]["rowtype"]
            ]
        else:
            self.refused.append((statement, outcome["message"]))
        response.status_code = 200  # else the driver would try again
        return response

    def check_sign_in(self, suite, name, fields, expected):
        flags = self.profile_flags(name, self.place | fields)
        self.sign_ins.clear()
        done = suite.batchproof("debug", flags=flags)
        if "Scratch    ok" not in done.stdout:
            yield f"debug did not get through: {done.stdout}{done.stderr}"
        for key, value in expected.items():
            if self.sign_ins and self.sign_ins[0].get(key) != value:
                yield f"the driver sent {key} {self.sign_ins[0].get(key)}, not {value}"

    def checks(self, suite):
        key = rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.DER,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(b"sesame"),
        )
        ways = {
            "password": (
                {"password": "p@ss/w:o?r%d+ &", "role": "r", "warehouse": "w"},
                {"PASSWORD": "p@ss/w:o?r%d+ &", "ACCOUNT_NAME": "made-up", "roleName": "r", "warehouse": "w"},
            ),
            "key": (
                {"private_key": base64.b64encode(key).decode(), "private_key_passphrase": "sesame"},
                {"AUTHENTICATOR": "SNOWFLAKE_JWT", "PASSWORD": None},
            ),
            "jwt": ({"authenticator": "jwt", "token": "a/b+c=="}, {"AUTHENTICATOR": "OAUTH", "TOKEN": "a/b+c=="}),
            "access token": (
                {"authenticator": "programmatic_access_token", "token": "made.up"},
                {"AUTHENTICATOR": "PROGRAMMATIC_ACCESS_TOKEN", "TOKEN": "made.up"},
            ),
            "workload identity": (
                {"authenticator": "workload_identity", "workload_identity_provider": "OIDC", "token": MADE_UP_JWT},
                {"AUTHENTICATOR": "WORKLOAD_IDENTITY", "PROVIDER": "OIDC", "TOKEN": MADE_UP_JWT},
            ),
        }
        for name, (fields, expected) in ways.items():
            yield f"sign-in: {name}", self.check_sign_in(suite, name, fields, expected)
        yield "sign-in: a second factor is asked for once", self.check_asks_once(suite)
        yield "driver: what is not applied is named", self.check_notes(suite)

    def check_asks_once(self, suite):
        flags = self.profile_flags(
            "mfa", self.place | {"authenticator": "username_password_mfa", "password": "made-up"}
        )
        self.sign_ins.clear()
        done = suite.batchproof(*suite.write_project(shop.PAIRS["snowflake"]["timing"]), flags=flags)
        if done.returncode == 2 or len(self.sign_ins) != 1:
            yield f"{len(self.sign_ins)} sign-ins, and exit status {done.returncode}: {done.stderr}"

    def check_notes(self, suite):
        model = shop.incremental("merge", unique_key="id", snowflake_warehouse="large")
        suite.write_project(shop.Pair(model, model))
        done = suite.batchproof(
            "debug", flags=self.profile_flags("tag", self.place | {"password": "p", "query_tag": "t"})
        )
        for note in (
            "The profile's `query_tag` is not applied",
            "The `snowflake_warehouse` of 2 models is not applied",
        ):
            if note not in done.stderr:
                yield f"it does not say {note!r}: {done.stderr}"
