"""The options of a backtest. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Any

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.types import GraphSource
from pyg_deepwalk.links.options import RecommendOptions

MAX_K = 1000
#: The options of ``embed`` that a backtest does not take. Given vectors may have seen the test.
NOT_TAKEN = ("init", "sequences", "types")


@dataclass(frozen=True, kw_only=True)
class BacktestOptions:
    """What is held out, and which lists are scored.

    Args:
        until: The date or time from which rows are held out. By default, about the latest tenth
            of the rows is.
        test: In place of a date, a second file with the purchases to score, read like the log.
        k: The length of each list.
        score: What the model ranks by, as in recommend.
        sample: The number of customers to score, drawn at random. By default all are scored.
    """

    until: Any = None
    test: GraphSource | None = None
    k: int = 10
    score: str = RecommendOptions.score
    sample: int | None = None

    def __post_init__(self) -> None:
        if self.until is not None and self.test is not None:
            raise InputError("until and test both say what is held out. Give one of them.")
        vars(self)["k"] = check_int("k", self.k, 1, MAX_K)
        RecommendOptions(score=self.score)
        if self.sample is not None:
            vars(self)["sample"] = check_int("sample", self.sample)
