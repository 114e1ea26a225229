"""fakesnow, which translates Snowflake's SQL for DuckDB."""

import logging
import re

from fakesnow.instance import FakeSnow
from snowflake.connector.constants import FIELD_ID_TO_NAME
from snowflake.connector.errors import Error

from engines import Engine, Refusal, backslash_string

logging.getLogger("sqlglot").setLevel(logging.ERROR)


def declared_type(name, precision, scale):
    return {"FIXED": f"NUMBER({precision},{scale})", "TEXT": "VARCHAR(16777216)", "REAL": "FLOAT"}.get(name, name)


def type_name(column):
    return declared_type(FIELD_ID_TO_NAME[column.type_code], column.precision, column.scale)


def answer_in_its_place(statement, last_columns):
    """fakesnow has no query tags, earlier results or plans. None for any other statement."""
    if statement.startswith("alter session set query_tag"):
        return [], []
    if statement == "describe result last_query_id()":
        return [("name", "VARCHAR"), ("type", "VARCHAR")], last_columns
    if statement.startswith("explain using json "):
        return [("content", "VARCHAR")], [['{"Operations": []}']]
    return None


def for_fakesnow(statement):
    """It has no collations, and DuckDB compares bytes anyway. It adds CASCADE to every DROP SCHEMA."""
    statement = statement.replace("collate(", "(").replace(", 'utf8')", ")")
    return re.sub(r"^(drop schema .*) restrict$", r"\1", statement)


class Session:
    def __init__(self, connection):
        self.connection = connection
        self.last_columns = []

    def run(self, statement):
        if answer := answer_in_its_place(statement, self.last_columns):
            return answer
        try:
            cursor = self.connection.cursor().execute(for_fakesnow(statement))
            self.last_columns = [(column.name, type_name(column)) for column in cursor.description]
            # Its fetchall merges columns that have the same name.
            values = [column.to_pylist() for column in cursor._arrow_table.columns]
            return self.last_columns, list(zip(*values, strict=True))
        except Error as error:
            raise Refusal(error.msg, error.sqlstate or "42000") from error
        except Exception as error:  # some of DuckDB's and SQLGlot's come through as they are
            raise Refusal(repr(error)) from error


class Snowflake(Engine):
    dbms = "Snowflake"
    zoned = "timestamp_tz"
    wall = "timestamp_ntz"
    string = staticmethod(backslash_string)

    def __init__(self):
        self.instance = FakeSnow()
        self.instance.duck_conn.execute("set global autoinstall_known_extensions = false")
        # What SQLGlot makes of md5_number_lower64. DuckDB's takes the other half of the digest, which serves as well.
        self.connect()
        self.instance.duck_conn.execute(f"create macro {self.database}.m_d5_number_lower64(x) as md5_number_lower(x)")

    def connect(self):
        return Session(self.instance.connect(self.database, "public"))

    def run_script(self, session, script):
        """In a merge's VALUES a bare column is the source's, which fakesnow has to be told."""
        qualified = re.sub(
            r"(?<=values)\s*\(.*?\)", lambda found: re.sub(r'"\w+"', r"DBT_INTERNAL_SOURCE.\g<0>", found[0]), script
        )
        super().run_script(session, qualified)

    def batch_bound(self, column, comparison, time):
        return f"{column} {comparison} to_timestamp_tz('{time}')"
