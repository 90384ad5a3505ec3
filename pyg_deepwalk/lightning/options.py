"""The options of the module and of its data. Imports nothing heavy, so that ``--help`` is quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyg_deepwalk.readers.options import LabelOptions


@dataclass(frozen=True)
class RunOptions:
    """How long to train, and how to score.

    Args:
        epochs: Each draws fresh walks. The learning rate falls over all of them.
        classifiers: Those that test scores with: one, or [a,b]. validate uses the first.
        repeats: The number of splits of the nodes that test averages. validate uses one.
    """

    epochs: int = 1
    classifiers: Sequence[str] | str = ("logistic", "mlp")
    repeats: int = 5


@dataclass(frozen=True)
class DataOptions:
    """A graph, and what its vectors are scored on.

    Args:
        graph: A dataset's name or a graph file; from Python, anything that read_graph takes.
        labels: A label file, joined on the id. A dataset has its own.
        label: How to read the label file.
        features: A table of ids and numbers to blend in, or true for a dataset's own.
        link_prediction: Whether to hold 15% of the edges out of training, and score those.
        split_seed: Fixes the splits of the nodes and of the edges.
        root: Where datasets are kept.
    """

    graph: Any = None
    labels: Any = None
    label: LabelOptions = LabelOptions()  # noqa: RUF009  It is frozen.
    features: Any = None
    link_prediction: bool = False
    split_seed: int = 0
    root: str = "datasets"


def add_endings(parser: Any, *, then_test: bool = True) -> None:
    """Adds the flags that say what follows training."""
    parser.add_argument(
        "--output", type=str | None, help="Where fit or predict exports the vectors."
    )
    if then_test:
        parser.add_argument(
            "--then_test", type=bool, default=False, help="Whether fit ends with test."
        )
