"""What stands in for each warehouse. An engine's sessions have run(statement), which returns (columns, rows) or raises
Refusal; a column is a name and the warehouse's name for its type."""

import datetime
import decimal
import re


class Refusal(Exception):
    def __init__(self, message, state="42000"):
        super().__init__(str(message)[:1000])
        self.state = state


class Engine:
    """The defaults are standard SQL."""

    database = "shop"
    quote = '"'
    text = "varchar"
    zoned = "timestamptz"
    wall = "timestamp"
    double = "double precision"
    decimal = "decimal(10, 2)"

    def string(self, value):
        return "'" + value.replace("'", "''") + "'"

    def batch_bound(self, column, comparison, time):
        """One half of the filter that the adapter puts on an input."""
        return f"{column} {comparison} '{time}'"

    def run_script(self, session, script):
        for statement in re.sub("--.*", "", script).split(";"):
            if statement.strip().lower() not in ("", "begin", "commit"):
                session.run(statement)

    def close(self):
        pass


def backslash_string(value):
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"


def as_text(value):
    """A value as an ODBC driver gives it."""
    if value is None:
        return None
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return str(value.astimezone(datetime.UTC).replace(tzinfo=None))
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, bytes | bytearray):
        return value.hex()
    return str(value)
