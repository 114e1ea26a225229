"""The Spark that stands in for Databricks. dbt-spark's `session` method finds it in this process."""

from engines.databricks import Databricks


class Spark(Databricks):
    def __init__(self):
        super().__init__()
        self.spark.conf.unset("spark.sql.sources.partitionOverwriteMode")  # dbt must set it
        self.output = {"type": "spark", "method": "session", "host": "127.0.0.1", "schema": "built"}
