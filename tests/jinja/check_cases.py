"""Hold the expected values in cases/*.txt against Jinja itself, set up as dbt sets it up.

cases_test.c describes the format, and holds batchproof to the same values.
"""

import itertools
import json
import os
import sys
import time
import warnings
from decimal import Decimal
from pathlib import Path

import time_machine
from dbt.context.base import get_context_modules
from jinja2.sandbox import SandboxedEnvironment

JINJA = SandboxedEnvironment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
MODULES = get_context_modules() | {"itertools": itertools}  # dbt's wrapper needs a running project


def read_cases(path):
    """Yield each case's line, template, marker and expectation."""
    lines = []
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        if line[:2] in ("=>", "!!", "??"):
            expected = line[3:]
            yield number, "\n".join(lines), line[:2], json.loads(expected) if expected.startswith('"') else expected
            lines = []
        elif lines or (line and not line.startswith("#")):
            lines.append(line)


def render(template):
    """The output, or the exception."""
    decimals = {"price": "12.50", "tiny": "-0.00000012", "big": "12345678901234567890123456"}
    names = {name: Decimal(text) for name, text in decimals.items()}
    try:
        return JINJA.from_string(template).render(names, modules=MODULES, given="global", members={1, 2, 3})
    except Exception as error:
        return error


def freeze():
    os.environ["TZ"] = "UTC"
    time.tzset()
    warnings.simplefilter("ignore")
    time_machine.travel("2025-03-09 06:30:15+00:00", tick=False).start()


def main():
    freeze()
    count = wrong = 0
    for path in sorted(Path(__file__).parent.glob("cases/*.txt")):
        for line, template, marker, expected in read_cases(path):
            result = render(template)
            count += 1
            if not {"=>": result == expected, "!!": isinstance(result, Exception), "??": isinstance(result, str)}[
                marker
            ]:
                wrong += 1
                print(f"{path}:{line}: Jinja gives {result!r}")
    print(f"{count - wrong} of {count} template cases agree with Jinja")
    return 1 if wrong or not count else 0


if __name__ == "__main__":
    sys.exit(main())
