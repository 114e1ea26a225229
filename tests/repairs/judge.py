"""What a report and its plan must agree with, in the tables that real dbt built."""

from collections import Counter


def bag(rows):
    return Counter(tuple(sorted(row.items())) for row in rows)


def days_of(rows, column):
    return Counter(dict(row).get(column, "")[:10] for row in rows.elements())


def count_faults(model, table, anew, after_run):
    """Each day's counts. What the next run mends is pending."""
    table, anew, after_run = bag(table), bag(anew), bag(after_run)
    column = model["event_time"]
    truth = {"rows": table, "expected": anew, "missing": anew - table, "extra": table - anew}
    truth = {key: days_of(rows, column) for key, rows in truth.items()}
    left = {"missing": days_of(anew - after_run, column), "extra": days_of(after_run - anew, column)}
    whole = model | model["rows"] | {"day": "", "rows": model["rows"]["table"], "pending": False}
    for day in model["days"] if column else [whole]:
        wanted = {key: counts[day["day"]] for key, counts in truth.items()}
        stays = {key: min(wanted[key], counts[day["day"]]) for key, counts in left.items()}
        if day["pending"] and any(stays.values()):
            yield f"{day['day']} is pending, but dbt's next run leaves {stays}"
        if not day["pending"]:
            wanted |= stays
        said = {key: day[key] for key in wanted}
        if said != wanted:
            yield f"{day['day']} has {said}, and in dbt {wanted}"
    listed = {day["day"] for day in model["days"]} if column else {""}
    if unlisted := set(truth["expected"]) - listed:
        yield f"these days of the rebuild are not listed: {sorted(unlisted)}"


def report_faults(production, report, foreseen):
    if [model["name"] for model in sorted(report["models"], key=lambda each: each["name"])] != sorted(foreseen):
        yield f"the report has other models than {sorted(foreseen)}: {report.get('error')}"
    for model in report["models"]:
        name = model["name"]
        if "days" not in model:
            yield f"{name} was not verified: {model.get('error') or model['findings']}"
            continue
        for fault in count_faults(model, production.rows(name), *foreseen[name]):
            yield f"{name}: {fault}"
        if (model["verdict"] == "different") != bool(model["missing"] or model["extra"]):
            yield f"{name} is {model['verdict']}, with {model['missing']} missing and {model['extra']} extra"


def keys_of(rows):
    return {row.get("event_id") or row.get("event_day") or row.get("user_id") for row in rows}


def destroyed(production, before, after):
    for name in production.incremental:
        if lost := keys_of(before[name]) - keys_of(after[name]):
            yield f"the plan destroyed rows of {name}, such as {min(lost)}"


def repair_faults(production, repaired, rebuilt, left):
    """Every table equals a rebuild, but those that the plan said it leaves wrong, and those below them."""
    for name, rows in repaired.items():
        wrong = (bag(rows) - bag(rebuilt[name])).total(), (bag(rebuilt[name]) - bag(rows)).total()
        if any(wrong) and not left & (production.graph.ancestors(name) | {name}):
            yield f"after the plan, {name} has {wrong[0]} rows too many and lacks {wrong[1]}"
        if not any(wrong) and name in left and not left & production.graph.ancestors(name):
            yield f"{name} is said to stay wrong, and is right"
