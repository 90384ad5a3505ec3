"""The options of a backtest. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Any

from pyg_deepwalk.core.errors import InputError, check_choice, check_int
from pyg_deepwalk.core.options import Checked, option
from pyg_deepwalk.core.types import GraphSource
from pyg_deepwalk.links.options import SCORES

MAX_K = 1000
#: The options of ``embed`` that a backtest does not take. Given vectors may have seen the test.
NOT_TAKEN = ("init", "sequences", "types")


@dataclass(frozen=True, kw_only=True)
class BacktestOptions(Checked):
    """What is held out, and which lists are scored.

    Args:
        until: The date or time from which rows are held out. By default, about the latest tenth
            of the rows is.
        test: In place of a date, a second file with the purchases to score, read like the log.
            Rows from before the log's end are refused. Without times, it is refused if one file
            holds all the other's purchases.
        k: The length of each list.
        score: What the model ranks by, as in recommend.
        sample: The most customers to score, drawn at random. With null (None), all are scored.
        lists: Your own lists, to be scored as a further row: a table with a customer and a product
            in each row, best first. In Python also a mapping from each customer to a list.
    """

    until: Any = None
    test: GraphSource | None = None
    k: int = option(10, check_int, 1, MAX_K)
    score: str = option(SCORES[0], check_choice, SCORES)
    sample: int | None = 10_000
    lists: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sample is not None:
            vars(self)["sample"] = check_int("sample", self.sample)
        if self.until is not None and self.test is not None:
            raise InputError("until and test both say what is held out. Give one of them.")
