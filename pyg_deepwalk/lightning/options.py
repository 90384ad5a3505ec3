"""The options of the module and of its data. Imports nothing heavy, so that ``--help`` is quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyg_deepwalk.core.errors import check_int
from pyg_deepwalk.core.options import Checked, descriptions, option, option_names
from pyg_deepwalk.embedder.options import TRAINING, Training
from pyg_deepwalk.readers.options import LabelOptions, ReadOptions

# A flag of type Any would make the parser import any class that a config or a checkpoint names.
_SOURCES = {"graph": dict | str, "labels": str, "features": bool | str, "init": str}


@dataclass(frozen=True)
class Scoring(Checked):
    """How the vectors are scored, and whether the last checkpoint gets a ranking.

    Args:
        classifiers: The classifiers for test: one name, or a list such as [logistic,mlp]. validate
            uses the first.
        repeats: The number of random node splits that test averages over. validate uses one. Each
            given split is scored once, and with 1 only the first if their test nodes differ.
        ranking: Whether the checkpoint of a finished run gets what score and recommend learn, by a
            second training.
    """

    classifiers: Sequence[str] | str = ("logistic", "mlp")
    repeats: int = option(5, check_int)
    ranking: bool = True


@dataclass(frozen=True)
class DataOptions:
    """A graph, and what its vectors are scored on.

    Args:
        graph: A dataset's name, a graph file, or the class_path and init_args of a PyG dataset. In
            Python, also anything that read_graph takes.
        labels: A label file, which is joined to the graph by id. A dataset has its own labels.
        label: How to read the label file.
        link_prediction: Whether to hold edges out of training: 5% to validate and 10% to test.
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


def add_flags(parser: Any, *, training: bool = True) -> None:
    """Adds the flags ``--data.*`` and ``--model.*``, or only those that concern scoring."""
    texts = descriptions(Training) | descriptions(DataOptions)
    for name, hint in _SOURCES.items():
        if training or name in ("graph", "labels"):
            parser.add_argument(f"--data.{name}", type=hint | None, help=texts[name])
    skip = {*_SOURCES, "device", "label", *(() if training else ("link_prediction", "ranking"))}
    groups = {"data": (DataOptions, ReadOptions), "data.label": (LabelOptions,)}
    for key, kinds in (groups | {"model": (*(TRAINING if training else ()), Scoring)}).items():
        # An empty group brings a flag such as --model, for a file of these options.
        parser.add_class_arguments(kinds[0], key, skip={*option_names(*kinds)}, instantiate=False)
        for kind in kinds:
            parser.add_class_arguments(kind, key, as_group=False, skip=skip)


def add_endings(parser: Any, *, then_test: bool = True) -> None:
    """Adds the flags that say what follows training."""
    parser.add_argument("--output", type=str | None, help="Where fit or predict saves the vectors.")
    if then_test:
        parser.add_argument("--then_test", type=bool, default=False, help="Run test after fit.")
