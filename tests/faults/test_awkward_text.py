"""Names and values that look like SQL, markup or terminal codes stay text in every output."""

import contextlib
import html.parser
import json
import re
import sqlite3
from xml.etree import ElementTree

from support import REPLAY, REPORTS, SELECT, WITH_REPORTS, ShopTest

# <mark> stands in no report of itself, so one that is parsed as an element came from here.
AWKWARD = [
    'it\'s "q" `b` \\ %s $1; --',
    "</script><mark>&amp;]]>",
    "|[a](b)<mark>*c*",
    "a\n::error::b\r\n# c",
    "\x1b[2J\x07\x01\x9b\u202e",
]
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def name(text):
    return '"' + text.replace('"', '""') + '"'


def string(text):
    return "'" + text.replace("'", "''") + "'"


class Elements(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names = set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.names.add(tag)


class AwkwardText(ShopTest):
    def outputs(self, status, *arguments):
        """Checks each format, and returns the JSON report as text without escapes."""
        environment = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(self.directory / "summary.md")}
        done = self.batchproof(*arguments, *WITH_REPORTS, env=environment)
        self.assert_status(done, status)
        texts = {flag: (self.directory / path).read_bytes().decode() for flag, path in REPORTS.items()}
        for text in (done.stdout, done.stderr, texts["--markdown"], texts["--junit"], texts["--html"]):
            self.assertNotRegex(text, CONTROLS)
        self.assertNotRegex(done.stdout + done.stderr, r"(?m)^\s*::error::b")
        self.assertNotIn("mark", Elements(texts["--html"]).names)
        self.assertFalse(ElementTree.fromstring(texts["--junit"]).findall(".//mark"))
        prose = re.sub(r"(?s)(?<![\\`])(`+)(?!`).*?(?<!`)\1(?!`)|\\.", "", texts["--markdown"])
        self.assertNotRegex(prose, r"(?m)<mark>|\[a\]\(b\)|^# c")
        return repr(json.loads(texts["--json"]))


class InUnicode(AwkwardText):
    def test_compare(self):
        for text in AWKWARD:
            with self.subTest(text=text):
                column, left, right = name(text), f"{name(text)}.{name(text)}", f"{name(text)}.b"
                self.sql(f"""create schema {name(text)};
                    create table {left} as select id, happened_at, {string(text)} as {column} from raw.events;
                    create table {right} as select id, happened_at, {column} || '!' as {column} from {left}""")
                self.before = self.state()
                report = self.outputs(1, "compare", left, right, "--event-time", "happened_at", "--key", "id")
                self.assertIn(repr(text + "!")[1:-1], report)
                self.outputs(0, "compare", left, right, "--event-time", "happened_at", "--ignore-column", text)
                self.outputs(2, "compare", left, name(text + "?"), "--event-time", "happened_at")
                self.outputs(2, "compare", left, right, "--event-time", name(text + "?"))
                self.assert_untouched()

    def test_replay(self):
        for text in AWKWARD:
            with self.subTest(text=text):
                self.sql(f"update raw.events set note = {string(text)}")
                self.before = self.state()
                query = SELECT.replace("note", f"note as {name(text)}")
                self.write_models(legacy=query, microbatch=query)
                self.assertIn(repr(text)[1:-1], self.outputs(1, *REPLAY, "--scratch-schema", name(text)))
                self.write_models(microbatch=SELECT + " where note::integer = 1")
                self.outputs(2, *REPLAY)
                self.assert_untouched()


class InBytes(AwkwardText):
    """PostgreSQL sends a client that asks for UTF-8 no other bytes; SQLite sends whatever it holds."""

    def test_values_that_are_no_utf8(self):
        with contextlib.closing(sqlite3.connect(self.directory / "bytes.db")) as database:
            database.executescript("""
                create table a as select 1 as id, '2025-03-01' as happened_at, cast(x'636166e9' as text) as note;
                create table b as select id, happened_at, cast(x'636166e8' as text) as note from a""")
        self.url = "sqlite:bytes.db"
        self.assertIn("caf", self.outputs(1, "compare", "a", "b", "--event-time", "happened_at"))

    def test_an_argument_that_is_no_utf8(self):
        self.outputs(2, "compare", b'"caf\xe9"', "public.legacy", "--event-time", "happened_at")
