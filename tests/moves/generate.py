"""Seeded random graphs whose incremental models are all old-style, and the flags with which each is migrated."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from tests.graphs import generate as graphs
from tests.graphs.graph import Graph
from tests.graphs.history import History

CUTOVER_SHARE = 4  # every fourth seed


class OldStyleAuthor(graphs.Author):
    def choose_state(self):
        self.edited = True
        return "legacy"


class ShortHistory(History):
    """Three runs, since a rewrite's lookback makes each of them many batches."""

    def schedule(self):
        return super().schedule()[:3]


class HistoryWithCutover(ShortHistory):
    """The rows go on coming through a pause, which ends with the cutover."""

    def schedule(self):
        runs = super().schedule()
        return [*runs, runs[-1] + timedelta(days=self.random.choice([4, 5, 6]))]


@dataclass
class Move:
    graph: Graph  # its legacy side is the project to migrate
    flags: list[str]
    is_built: bool  # whether the database has the old project's tables
    cutover: str | None  # its time
    kept_from: str  # by then, the sources have lost the events before this day


def generate(seed):
    has_cutover = seed % CUTOVER_SHARE == 0
    graph = graphs.generate(seed, HistoryWithCutover if has_cutover else ShortHistory, OldStyleAuthor, careful=0.6)
    # A lookback that is too short has to be mended by a proven fix. An accepted cause lets different tables move.
    flags = ["--lookback=0"] * (seed % 3 == 1) + ["--accept=lookback", "--accept=watermark"] * (seed % 3 == 2)
    first_run = datetime.fromisoformat(graph.runs[0])
    is_built = seed % 7 != 0
    flags += [f"--begin={first_run - timedelta(days=1):%F}"] * (not is_built)
    if has_cutover:
        return Move(replace(graph, runs=graph.runs[:-1]), flags, is_built, graph.runs[-1], f"{first_run:%F}")
    return Move(graph, flags, is_built, None, f"{first_run:%F}")
