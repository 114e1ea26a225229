"""Apache Spark with Delta Lake, in local mode."""

import os
import re
import tempfile
from pathlib import Path

from delta import configure_spark_with_delta_pip
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from engines import Engine, Refusal, backslash_string

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.jars.ivySettings": str(Path(__file__).with_name("ivysettings.xml").resolve()),
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.sources.partitionOverwriteMode": "dynamic",
    "spark.sql.session.timeZone": "UTC",
    # The tables are tiny, so all the time goes into planning and compiling.
    "spark.sql.shuffle.partitions": "1",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.databricks.delta.stats.skipping": "false",
    "spark.databricks.delta.stats.collect": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}
# A Delta table costs several times as much to create and read, so a table is Parquet until its rows are changed.
CHANGE = re.compile(
    r"\s*(?:delete from|update|merge(?:\s+with schema evolution)?\s+into|insert overwrite table"
    r"|insert into(?=.*replace where))\s+(\S+)",
    re.IGNORECASE | re.DOTALL,
)


class Databricks(Engine):
    dbms = "Spark SQL"
    database = "spark_catalog"
    quote = "`"
    text = "string"
    zoned = "timestamp"
    wall = "timestamp_ntz"
    double = "double"
    string = staticmethod(backslash_string)

    def __init__(self):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        self.directory = tempfile.TemporaryDirectory()
        builder = SparkSession.builder.master("local[1]").config(map=SETTINGS)
        builder = builder.config("spark.sql.warehouse.dir", self.directory.name)
        self.spark = configure_spark_with_delta_pip(builder).getOrCreate()

    def connect(self):
        return self

    def is_delta(self, table):
        return ["Provider", "delta", ""] in map(list, self.spark.sql(f"describe extended {table}").collect())

    def run(self, statement):
        try:
            change = CHANGE.match(statement)
            if change and not self.is_delta(change[1]):
                self.spark.sql(f"convert to delta {change[1].split('.', change[1].count('.') - 1)[-1]} no statistics")
            frame = self.spark.sql(statement)
            return [(field.name, field.dataType.simpleString()) for field in frame.schema], frame.collect()
        except (PySparkException, Py4JJavaError) as error:
            raise Refusal(error) from error

    def close(self):
        self.spark.stop()
        self.directory.cleanup()
