"""DuckDB itself, for the strategies of dbt-duckdb."""

import duckdb

from engines import Engine, Refusal


class Session:
    def __init__(self, connection):
        self.connection = connection

    def run(self, statement):
        try:
            self.connection.execute(statement)
            columns = [(column[0], str(column[1])) for column in self.connection.description or []]
            return columns, self.connection.fetchall()
        except duckdb.Error as error:
            raise Refusal(error) from error


class DuckDB(Engine):
    dbms = "DuckDB"
    database = "memory"

    def __init__(self):
        self.connection = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.connection.execute("set global timezone = 'UTC'")

    def connect(self):
        return Session(self.connection.cursor())
