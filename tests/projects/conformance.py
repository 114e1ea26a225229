"""Hold what batchproof loads from a project, by its files and by its manifest, against `dbt parse`.

conformance.py BATCHPROOF DESCRIBE DBT [PROJECT]

Nothing connects: `dbt parse` needs a profile but no database. Without PROJECT it takes the one beside this file.
"""

import datetime
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

KINDS = {"model", "seed", "snapshot", "source"}
# dbt's defaults that nothing in batchproof reads, and keys that are compared in another form.
PASSED_OVER = {
    "access", "check_cols", "contract", "delimiter", "docs", "freshness", "on_configuration_change",
    "snapshot_meta_column_names", "quoting", "tags",
}  # fmt: skip
PROFILE = """
conformance:
  target: prod
  outputs:
    prod: {type: postgres, host: 127.0.0.1, port: 1, user: u, password: p, dbname: warehouse, schema: analytics}
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    if done.returncode:
        sys.exit(f"{command[0]} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def plain_config(config):
    plain = {key: value for key, value in config.items() if key not in PASSED_OVER and value not in (None, [], {})}
    for key in {"pre-hook", "post-hook"} & plain.keys():
        plain[key] = [hook["sql"] for hook in plain[key]]
    if "begin" in plain:
        plain["begin"] = datetime.datetime.fromisoformat(plain["begin"])
    return plain


def expectations(node, root):
    package = "" if node["package_name"] == root else f"dbt_packages/{node['package_name']}/"
    yield "problem", None
    yield "path", package + node["original_file_path"]
    yield "fqn", node["fqn"]
    yield "tags", set(node["tags"])
    yield "parents", set(node.get("depends_on", {}).get("nodes", []))
    yield "loaded_at_field", node.get("loaded_at_field")
    if node["resource_type"] == "source":  # Its relation_name follows the project's quoting, though source() does not.
        parts = [(node[part], node["quoting"][part] is False) for part in ("database", "schema", "identifier")]
        yield "relation", ".".join(name if bare else f'"{name}"' for name, bare in parts)
    elif node["relation_name"]:
        yield "relation", node["relation_name"]


def differences(manifest, loaded):
    nodes = {
        key: node for key, node in (manifest["nodes"] | manifest["sources"]).items() if node["resource_type"] in KINDS
    }
    for key in sorted(nodes.keys() ^ loaded.keys()):
        yield f"{key}: only {'dbt' if key in nodes else 'batchproof'} has it"
    for key in sorted(nodes.keys() & loaded.keys()):
        for field, expected in expectations(nodes[key], manifest["metadata"]["project_name"]):
            actual = set(loaded[key][field]) if isinstance(expected, set) else loaded[key][field]
            if actual != expected:
                yield f"{key}: {field} is {actual!r}; dbt has {expected!r}"
        ours, theirs = plain_config(loaded[key]["config"]), plain_config(nodes[key]["config"])
        for field in sorted(ours.keys() | theirs.keys()):
            if ours.get(field) != theirs.get(field):
                yield f"{key}: config {field} is {ours.get(field)!r}; dbt has {theirs.get(field)!r}"


def main():
    batchproof, describe, dbt = (Path(path).absolute() for path in sys.argv[1:4])
    source = Path(sys.argv[4]) if len(sys.argv) > 4 else Path(__file__).parent / "shop"
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(shutil.copytree(source, Path(scratch) / "project"))
        (Path(scratch) / "profiles.yml").write_text(PROFILE, encoding="utf-8")
        os.environ.pop("BATCHPROOF_DB", None)
        os.environ.update(DBT_PROFILES_DIR=scratch, DBT_PROFILE="conformance", DO_NOT_TRACK="1")
        run(dbt, "parse", "--no-send-anonymous-usage-stats", cwd=project)
        path = project / "target" / "manifest.json"
        manifest = json.loads(path.read_text(encoding="utf-8"))
        faults = []
        for way, arguments in (("files", []), ("manifest", [path])):
            loaded = json.loads(run(describe, project, *arguments))
            faults += [f"{way}: {fault}" for fault in differences(manifest, loaded)]
        # A project must not look changed beside its own manifest; if it did, `check` would ask for a database.
        report = subprocess.run(
            [batchproof, "check", "--project-dir", project, "--state", path, "--json", "-"],
            capture_output=True,
            check=False,
        )
        faults += [f"check: {model['name']}: {model['notes']}" for model in json.loads(report.stdout)["models"]]
        faults += [f"check exited with {report.returncode}"] * bool(report.returncode)
    print(*faults, f"{len(loaded)} nodes, {len(faults)} differences from dbt", sep="\n")
    return 1 if faults or not loaded else 0


if __name__ == "__main__":
    sys.exit(main())
