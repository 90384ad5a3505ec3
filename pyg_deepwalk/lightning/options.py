"""The options of the module and of its data. Imports nothing heavy, so that ``--help`` is quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyg_deepwalk.readers.options import LabelOptions


@dataclass(frozen=True)
class Scoring:
    """How the vectors are scored.

    Args:
        classifiers: The classifiers for test: one name, or a list such as [logistic,mlp]. validate
            uses the first.
        repeats: The number of random node splits that test averages over. validate uses one. Each
            given split is scored once, and with 1 only the first if their test nodes differ.
    """

    classifiers: Sequence[str] | str = ("logistic", "mlp")
    repeats: int = 5


@dataclass(frozen=True)
class DataOptions:
    """A graph, and what its vectors are scored on.

    Args:
        graph: A dataset's name, a graph file, or the class_path and init_args of a PyG dataset. In
            Python, also anything that read_graph takes.
        labels: A label file, which is joined to the graph by id. A dataset has its own labels.
        label: How to read the label file.
        link_prediction: Whether to hold 15% of the edges out of training, and score those.
        split_seed: The seed for the splits of the nodes and of the edges.
        split: random draws splits of the nodes, even if the data has masks or a split column. By
            default such a given split is used.
    """

    graph: Any = None
    labels: Any = None
    label: LabelOptions = LabelOptions()  # noqa: RUF009  It is frozen.
    link_prediction: bool = False
    split_seed: int = 0
    split: str | None = None


def take_plain_data(parser: Any) -> None:
    """Narrows the flags of type ``Any``, for which the parser would import any class named."""
    hints = {"graph": dict | str, "labels": str, "features": bool | str, "init": str}
    for name, hint in hints.items():
        if action := parser._option_string_actions.get(f"--data.{name}"):
            action._typehint = hint | None


def add_endings(parser: Any, *, then_test: bool = True) -> None:
    """Adds the flags that say what follows training."""
    parser.add_argument("--output", type=str | None, help="Where fit or predict saves the vectors.")
    if then_test:
        parser.add_argument("--then_test", type=bool, default=False, help="Run test after fit.")
