"""The ways to write a sound migration. With no fault planted, every design gives two equal tables."""

from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class Design:
    warehouse: str
    grain: str
    deduplication: str | None
    join: str
    anti_join: str | None
    old_filter: str
    old_write: str
    lookback: int
    nightly: bool

    @property
    def totals(self):
        return self.grain == "totals"

    @property
    def old_has_row_key(self):
        return self.old_write in ("merge", "delete+insert")

    @property
    def old_reads_whole_days(self):
        return self.old_filter != "load" or self.totals or self.old_write == "replace_days"

    @property
    def rewrite_merges(self):
        return self.warehouse == "postgres"

    @property
    def sound(self):
        if self.old_write == "append":
            return not self.old_reads_whole_days
        return (self.warehouse, self.old_write) != ("bigquery", "delete+insert")


# A value that is listed twice is drawn twice as often.
CHOICES = {
    "warehouse": ["postgres", "postgres", "snowflake", "bigquery", "databricks"],
    "grain": ["rows", "totals"],
    "deduplication": [None, None, "row_number", "not_exists"],
    "join": ["left", "inner"],
    "anti_join": [None, None, "not_exists", "left_join"],
    "old_filter": ["load", "clock", "maximum"],
    "old_write": ["merge", "delete+insert", "append", "replace_days"],
    "lookback": [1, 2, 3],
    "nightly": [False, False, False, True],
}
DESIGNS = [design for values in product(*CHOICES.values()) if (design := Design(*values)).sound]
