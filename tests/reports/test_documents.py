import json
import re
from html import unescape
from pathlib import Path

import cmarkgfm
import pytest
from jsonschema import Draft202012Validator
from junitparser import Error, Failure, JUnitXml
from samples import AWKWARD, NAMES

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/report.schema.json").read_text())


def closed(schema):
    """The schema lets later releases add keys. This one does not, so that a key it fails to describe is caught."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    describes_object = schema.get("type") == "object" and "properties" in schema
    return {key: closed(value) for key, value in schema.items()} | (
        {"additionalProperties": False} if describes_object else {}
    )


def read_json(reports, name):
    return json.loads((reports / f"{name}.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", [*NAMES, "demo/report"])
def test_json_obeys_the_schema(reports, name):
    Draft202012Validator.check_schema(SCHEMA)
    Draft202012Validator(closed(SCHEMA)).validate(read_json(reports, name))


def test_the_schema_refuses_a_verdict_without_its_counts(reports):
    report = read_json(reports, "replay")
    del report["models"][0]["only_in_legacy"]
    assert not Draft202012Validator(SCHEMA).is_valid(report)


def test_json_keeps_values_as_they_are(reports):
    samples = read_json(reports, "awkward")["models"][0]["samples"]
    values = {row[AWKWARD] for sample in samples for row in (sample["legacy"], sample["microbatch"]) if row}
    assert values == {"x", AWKWARD, "\\xff\x1b"}


@pytest.mark.parametrize("name", NAMES)
def test_junit_agrees_with_json(reports, name):
    report = read_json(reports, name)
    (suite,) = JUnitXml.fromfile(str(reports / f"{name}.xml"))
    outcomes = [type(outcome) for case in suite for outcome in case.result]
    assert ("error" if Error in outcomes else "fail" if Failure in outcomes else "pass") == report["status"]
    assert (suite.failures, suite.errors) == (outcomes.count(Failure), outcomes.count(Error))
    assert [case.name for case in suite][: len(report["models"])] == [model["name"] for model in report["models"]]


@pytest.mark.parametrize("name", ["awkward", "stopped"])
def test_markdown_renders_names_as_text(reports, name):
    html = cmarkgfm.github_flavored_markdown_to_html((reports / f"{name}.md").read_text(encoding="utf-8"))
    assert not re.search(r"<(a|img)\b", html)
    assert "@f" not in html
    assert AWKWARD[1:] in unescape(html).replace("\N{WORD JOINER}", "")


def test_markdown_tables_have_a_row_for_each_model(reports):
    html = cmarkgfm.github_flavored_markdown_to_html((reports / "audit.md").read_text(encoding="utf-8"))
    assert html.split("</table>")[0].count("<tr>") == 1 + len(read_json(reports, "audit")["models"])


@pytest.mark.parametrize("name", ["changed", "migrate", "verify"])
def test_a_comment_on_a_few_models_is_short(reports, name):
    assert len((reports / f"{name}.md").read_text(encoding="utf-8").splitlines()) <= 60
