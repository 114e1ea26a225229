"""What a finding says, held against what is true of the shop and the models."""

import json
import re

MOST_ZONES = 3
ZONE = re.compile(r"\b(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific)/[\w/+-]+")
LATE = r"\blate\b"
DELETED = r"\b(?:was|were|been) deleted\b|\bdeleted (?:at|from|in) the source\b"
ADVICE = r"\b(?:give it|add|declare|set|use|needs|switch to) "
ADVISED_KEY = ADVICE + r"a unique_key(?: and | or |\.?$)"
ADVISED_MERGE = ADVICE + r"(?:a unique_key and )?a (?:merge|strategy that merges)\b"
DENIAL = re.compile(r"\b(?:no|not|none|nothing|never|neither|nor|without|if)\b", re.IGNORECASE)


def asserts(text, pattern):
    """Whether a clause says this, and neither denies nor supposes it."""
    for clause in re.split(r"[.,;:]\s", text):
        found = re.search(pattern, clause, re.IGNORECASE)
        if found and not DENIAL.search(clause[: found.start()]):
            return True
    return False


def as_list(value):
    return value if isinstance(value, list) else [value]


def false_statements(finding, shop):
    # Under `lookback`, an update does not make it true that rows came late.
    late = shop.has_late_rows or (shop.has_late_changes and finding["code"] != "lookback")
    if not late and asserts(finding["message"], LATE):
        yield "says late, and no row was"
    if not shop.has_deletes and asserts(finding["message"], DELETED):
        yield "says deleted, and no source row was"


def needless_advice(finding, migration):
    fix = finding.get("fix", {"text": "", "config": {}})
    version = migration.versions.get(finding["side"], migration.new)
    if version.settings.get("unique_key") and asserts(fix["text"], ADVISED_KEY):
        yield "advises a unique_key, and the model has one"
    if version.merges and asserts(fix["text"], ADVISED_MERGE):
        yield "advises a merge, and the model merges"
    if finding["code"] == "filtered_join" and migration.renders_customers and ".render()" in fix["text"]:
        yield "advises .render(), and the model has it"
    if "upstream_event_time" in fix["config"] and migration.orders_have_event_time:
        yield "advises an event_time, and the driving input has one"
    advised = dict(re.findall(r"\b[Ss]et (\w+)='?([\w-]+)", fix["text"])) | fix["config"]
    for name, value in advised.items():
        if name in version.settings and {*map(str, as_list(value))} == {*map(str, as_list(version.settings[name]))}:
            yield f"advises {name}={value}, which the model has"


def false_zones(finding, migration):
    evidence = {key: value for key, value in finding["evidence"].items() if key != "sql"}
    zones = set(ZONE.findall(json.dumps([finding["message"], finding.get("fix"), evidence])))
    if not migration.zone and (zones or "possible_offset" in evidence):
        yield "names a zone, and none was planted"
    elif len(zones) > MOST_ZONES:
        yield f"names {len(zones)} zones"


def false_sentences(finding, migration):
    yield from false_statements(finding, migration.shop)
    yield from needless_advice(finding, migration)
    yield from false_zones(finding, migration)
