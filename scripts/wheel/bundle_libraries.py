"""bundle_libraries.py LIBRARIES TREE: copy into TREE what its program needs from the conda environment LIBRARIES.

auditwheel would put a Python script in the program's place, and leave the libraries looking for their settings in the
folder where they were installed.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

# A path inside the environment becomes the same path from the root, as etc/krb5.conf does, except for these.
SYSTEM_PATHS = {
    "libcrypto": {
        b"/ssl/certs": b"/etc/ssl/certs",  # Debian, Ubuntu
        b"/ssl/cert.pem": b"/etc/pki/tls/cert.pem",  # Red Hat, Amazon Linux
    },
    "libpq": {b"/etc": b"/etc/postgresql-common"},  # pg_service.conf, where dbt's psycopg2 looks too
}
# Debian registers its ODBC drivers by their bare file names.
SEARCHED_TOO = {"libodbc": ["/usr/lib/x86_64-linux-gnu/odbc"]}


def patchelf(*arguments):
    return subprocess.run(["patchelf", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def stem(library):
    return library.partition(".")[0]


def private_name(library):
    """So that a vendor's driver which asks for the system's library of that name gets the system's."""
    return library.replace(".so", "-batchproof.so", 1)


def with_system_paths(library, content, environment):
    prefix = bytes(environment)

    def rewrite(match):
        text = match[0].replace(prefix, b"")
        text = SYSTEM_PATHS.get(stem(library), {}).get(text, text)
        if len(text) > len(match[0]):
            sys.exit(f"{text.decode()} does not fit into {library}. Build in a folder with a longer path.")
        return text.ljust(len(match[0]), b"\0")

    return re.sub(re.escape(prefix) + rb"[^\0]*", rewrite, content)


def bundle_needs(file, search_path, environment, folder):
    """Points the file at private copies of its libraries, and returns the names of those that are new."""
    added = []
    for library in patchelf("--print-needed", file).split():
        original, copy = environment / "lib" / library, folder / private_name(library)
        if not original.exists():  # glibc's
            continue
        patchelf("--replace-needed", library, copy.name, file)
        if not copy.exists():
            copy.write_bytes(with_system_paths(library, original.read_bytes(), environment))
            subprocess.run(["strip", "--strip-unneeded", copy], check=True)
            patchelf("--set-soname", copy.name, copy)
            searched = ["$ORIGIN", *SEARCHED_TOO.get(stem(library), [])]
            added += [library, *bundle_needs(copy, searched, environment, folder)]
    patchelf("--remove-rpath", file)
    patchelf("--set-rpath", ":".join(search_path), file)
    return added


def copy_licences(files, environment, folder):
    folder.mkdir(parents=True)
    lines = [
        "This wheel holds files of these packages, as conda-forge built them, with their search paths changed.",
        "",
    ]
    for record in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if files.isdisjoint(package["files"]):
            continue
        name = package["name"]
        lines.append(f"{name} {package['version']} (build {package['build']}): {package['license']}")
        if package["license"] != "blessing":  # SQLite is in the public domain
            shutil.copytree(Path(package["link"]["source"], "info/licenses"), folder / name)
        for file in package["files"]:  # PCRE2's COPYING only points to this one
            if re.fullmatch(r"share/doc/[^/]+/LICEN[CS]E[^/]*", file):
                shutil.copy(environment / file, folder / name)
    (folder / "README").write_text("\n".join(lines) + "\n")


def main(environment, tree):
    folder = tree / "lib/batchproof"
    folder.mkdir(parents=True)
    program = tree / "bin/batchproof"
    program.write_bytes(with_system_paths(program.name, program.read_bytes(), environment))
    # The second is where they lie inside the wheel, for auditwheel to find.
    searched = ["$ORIGIN/../lib/batchproof", "$ORIGIN/../data/lib/batchproof"]
    libraries = bundle_needs(program, searched, environment, folder)
    unread = shutil.ignore_patterns("build", "*.zi", "leap*")
    shutil.copytree(environment / "share/zoneinfo", tree / "share/batchproof/zoneinfo", ignore=unread)
    files = {"share/zoneinfo/zone.tab", *(f"lib/{library}" for library in libraries)}
    copy_licences(files, environment, tree / "share/doc/batchproof/licenses")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
