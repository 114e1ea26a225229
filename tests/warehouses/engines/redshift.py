"""SQLGlot reads each statement as Redshift's, and translates it for PostgreSQL, which runs it."""

import logging

import psycopg
import sqlglot
from sqlglot import exp

from engines import Engine, Refusal, backslash_string

logging.getLogger("sqlglot").setLevel(logging.ERROR)

FUNCTIONS = """
create function fnv_hash(anyelement, bigint default 0) returns bigint language sql
    as 'select hashtextextended($1::text, $2)';
create function from_base(hex text, base integer) returns bigint language sql  -- SQLGlot's name for strtol
    as $$ select ('x' || lpad(hex, 16, '0'))::bit(64)::bigint where base = 16 $$;
"""


def for_postgres(node):
    if isinstance(node, exp.Delete | exp.Merge | exp.Update) and node.this and node.this.alias:
        raise Refusal("Redshift gives the target of a write no alias")
    if isinstance(node, exp.Collate):
        return node.this.transform(for_postgres)
    if isinstance(node, exp.Anonymous) and node.name.lower() == "collate":
        return node.expressions[0].transform(for_postgres)
    if isinstance(node, exp.DateDiff | exp.TsOrDsDiff):  # it counts boundaries, where the translation rounds
        node.set("this", exp.Anonymous(this="date_trunc", expressions=[exp.Literal.string(node.unit.name), node.this]))
    return node


class Session:
    def __init__(self, database):
        self.connection = psycopg.connect(dbname=database, autocommit=True)

    def run(self, statement):
        if statement.startswith("set query_group"):
            return [], []
        explain = "explain " * statement.startswith("explain ")  # SQLGlot would leave all that follows as it is
        statement = statement.removeprefix(explain)
        try:
            tree = statement == "begin read only" or sqlglot.parse_one(statement, read="redshift")  # SQLGlot lacks it
            if isinstance(tree, exp.Query | exp.DML | exp.Create):
                statement = tree.transform(for_postgres).sql("postgres")
            cursor = self.connection.execute(explain + statement)
        except sqlglot.errors.SqlglotError as error:
            raise Refusal(error) from error
        except psycopg.Error as error:
            raise Refusal(error, error.sqlstate or "42000") from error
        columns = [(column.name, column.type_display) for column in cursor.description or []]
        return columns, cursor.fetchall() if columns else []


class Redshift(Engine):
    dbms = "Redshift"
    database = "redshift"
    text = "varchar(100)"
    string = staticmethod(backslash_string)

    def __init__(self):
        with psycopg.connect(dbname="postgres", autocommit=True) as connection:
            connection.execute(f"create database {self.database}")
        Session(self.database).connection.execute(FUNCTIONS)

    def connect(self):
        return Session(self.database)
