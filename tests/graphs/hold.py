"""What batchproof's report on a graph must say, given what dbt built from it."""

from tests.graphs.graph import SIDES
from tests.graphs.record import failures
from tests.migrations.databases import bag, row_faults


class Truth:
    """dbt's tables, each with its header first."""

    def __init__(self, graph, recording):
        self.graph = graph
        self.runs = {side: recording[side]["runs"] for side in SIDES}
        self.incremental = [model.name for model in graph.built() if model.materialized == "incremental"]

    def rows(self, name, side):
        return self.runs[side][-1][name]

    def only_in(self, name):
        legacy, microbatch = (bag(self.rows(name, side)) for side in SIDES)
        return [(legacy - microbatch).total(), (microbatch - legacy).total()]

    def differs(self, name):
        return any(self.only_in(name))

    def empty(self, name):
        return all(len(self.rows(name, side)) == 1 for side in SIDES)

    def ever_differs(self, name):
        """An ephemeral model leaves no table, so it is taken to differ if its SQL does."""
        model = self.graph.models[name]
        if model.materialized == "ephemeral":
            return model.changed
        return any(bag(old[name]) != bag(new[name]) for old, new in zip(*self.runs.values(), strict=True))


def causes(model):
    errors = (finding for finding in model["findings"] if finding["severity"] == "error")
    return [finding for finding in errors if not finding["code"].startswith("audit.")]


def table_faults(truth, name, tables, database):
    for side in SIDES:
        if tables.get(side):
            yield from row_faults(f"{name}'s {side} table", truth.rows(name, side), database.rows(tables[side]))
        else:
            yield f"{name}'s {side} table is not named"


def parent_faults(truth, model, database):
    """A table or snapshot that is the same on both sides may have been read in some other way than by playing it."""
    listed = {parent["model"]: parent for parent in model["replay"].get("parent_tables", [])}
    ancestors = truth.graph.ancestors(model["name"])
    stored = {each.name for each in truth.graph.built() if each.name in ancestors and each.materialized != "view"}
    for name in sorted(listed.keys() | stored):
        if name not in stored:
            yield f"parent_tables has {name}, which is no table above it"
        elif name in listed:
            yield from table_faults(truth, name, listed[name], database)
        elif name in truth.incremental or truth.differs(name):
            yield f"parent_tables lacks {name}"


def cause_faults(truth, model):
    name, codes = model["name"], sorted({cause["code"] for cause in causes(model)})
    explained = sum(cause["rows"] for cause in causes(model))
    differing = model["only_in_legacy"] + model["only_in_microbatch"]
    if explained != differing:
        yield f"the causes account for {explained} rows of {differing}"
    if differing and not truth.graph.models[name].changed and codes != ["upstream"]:
        yield f"is unchanged, but its causes are {', '.join(codes) or 'none'} and not upstream alone"
    if "upstream" in codes and not any(map(truth.ever_differs, truth.graph.ancestors(name))):
        yield "has the cause upstream, but its ancestors are the same on both sides at every run"


def comparison_faults(truth, model, database):
    """The verdict, the counts and the kept tables of a model that was compared."""
    name = model["name"]
    wanted, reported = truth.only_in(name), [model.get("only_in_legacy"), model.get("only_in_microbatch")]
    if (model["verdict"], reported) != ("different" if any(wanted) else "identical", wanted):
        yield f"{model['verdict']} by {reported} rows, where dbt's tables differ by {wanted}"
    yield from table_faults(truth, name, model.get("tables", {}), database)
    yield from parent_faults(truth, model, database)


def model_faults(truth, model, database):
    name = model["name"]
    if model["verdict"] not in ("identical", "different"):
        if model["verdict"] != ("not_checked" if model.get("unchanged") else "error") or not truth.empty(name):
            yield f"dbt succeeds, but the verdict is {model['verdict']}: {model.get('error', '')}"
        return
    yield from comparison_faults(truth, model, database)
    yield from cause_faults(truth, model)


def status_faults(truth, status, models):
    findings = [finding for model in models for finding in model["findings"]]
    objects = any(each["severity"] == "error" and each["code"].startswith("audit.") for each in findings)
    allowed = {1} if any(model["verdict"] == "different" for model in models) else {0, int(objects)}
    if any(truth.empty(model["name"]) for model in models):
        allowed.add(2)
    if status not in allowed:
        yield f"exit status {status}, not {' or '.join(map(str, sorted(allowed)))}"


def faults(graph, recording, status, report, database):
    if failed := failures(recording):
        if status != 2:
            yield f"exit status {status}, but dbt fails on {failed[0]}"
        return
    truth, models = Truth(graph, recording), {model["name"]: model for model in report["models"]}
    if "error" in report:
        yield f"dbt succeeds, but batchproof stops: {report['error']}"
    for name in truth.incremental:
        if name in models:
            yield from (f"{name}: {fault}" for fault in model_faults(truth, models[name], database))
        elif truth.differs(name):
            yield f"{name}: is not in the report, and dbt's tables differ by {truth.only_in(name)} rows"
    yield from (f"{name}: is reported, but is not incremental" for name in models if name not in truth.incremental)
    notes = [note for part in (report, *models.values()) for note in part.get("notes", [])]
    yield from (f"a note says: {note}" for note in notes if "could not be finished" in note)
    yield from status_faults(truth, status, [models[name] for name in truth.incremental if name in models])
