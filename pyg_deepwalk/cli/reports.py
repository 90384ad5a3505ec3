"""What the commands that print a report share: the flags for training and splitting, and output."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from pyg_deepwalk.cli.inputs import add_list, input_paths, pop_fields
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.io.output import check_outputs, paths_among
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers.options import ReadOptions

if TYPE_CHECKING:
    from pyg_deepwalk.evaluation import Report

CLASSIFIERS = "logistic, mlp, svm, knn, tree, forest"
SCORES = "dot, cosine, hadamard, average, l1, l2"


def add_output(parser: Parser) -> None:
    parser.add_argument("--output", help="Also write the report: .json, .csv or .md.")


def add_seed(parser: Parser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="Fixes all that is random.")


def add_training(parser: Parser) -> None:
    """Adds the options of ``embed``. Its seed also fixes the splits."""
    parser.add_argument("--epochs", type=int, default=1, help="Passes, each with fresh walks.")
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N.")
    parser.add_class_arguments(Settings, skip={"seed"})
    add_sharpening(parser)
    add_seed(parser)


def pop_training(options: dict[str, Any]) -> dict[str, Any]:
    """Takes the flags of :func:`add_training` out of ``options``, but leaves the seed in both."""
    training = asdict(Settings(**pop_fields(options, Settings)))
    options["seed"] = training["seed"]
    training |= asdict(Sharpening(**pop_fields(options, Sharpening)))
    return training | {name: options.pop(name) for name in ("epochs", "device", "features")}


def add_part(parser: Parser) -> None:
    parser.add_argument("--part", default="test", help="test, or validation to choose settings.")


def add_protocol(parser: Parser) -> None:
    """Adds the flags that say how the labelled nodes are split."""
    add_list(parser, "--shares", float, "The shares of nodes to train on. By default 0.8.")
    parser.add_argument("--folds", type=int, help="Cross-validate with this many folds.")
    parser.add_argument("--repeats", type=int, help="The number of splits: 5, or 1 with --folds.")
    add_part(parser)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leaves out what is unset, so that the library's defaults hold."""
    return {name: value for name, value in options.items() if value is not None}


class Printer:
    """Takes ``output`` and ``details`` out of the options, and checks the output at once.

    Args:
        options: The parsed flags, whose inputs the report will name.
        inputs: Further files that no output may replace.
        outputs: Further files that the command writes.
    """

    def __init__(
        self, options: dict[str, Any], inputs: Iterable[Any] = (), outputs: Iterable[Any] = ()
    ) -> None:
        from pyg_deepwalk.evaluation.report import check_report_path

        self.output, self.details = options.pop("output"), options.pop("details", False)
        self.sources = given({name: options.get(name) for name in ("graph", "labels", "vectors")})
        self.sources |= {f"label.{k}": v for k, v in given(options.get("label", {})).items()}
        defaults = {item.name: item.default for item in fields(ReadOptions)}
        self.sources |= {k: options[k] for k, default in defaults.items() if options[k] != default}
        self.sources |= {"features": options["features"]} if options.get("features") else {}
        if options.get("traffic"):
            self.sources["labels"] = "ln(traffic)"
        if self.output is not None:
            check_report_path(self.output)
        inputs = paths_among(*input_paths(options), options.get("features"), *inputs)
        check_outputs(self.output, *outputs, inputs=inputs)

    def __call__(self, report: Report) -> None:
        report.settings.update(self.sources)
        print(report.to_text(details=self.details), flush=True)
        if self.output is not None:
            report.save(self.output)


def add_sharpening(parser: Parser) -> None:
    parser.add_argument(
        "--features",
        type=bool | str,
        default=False,
        help="A table of ids and numbers to blend in, or true for a dataset's own.",
    )
    parser.add_class_arguments(Sharpening)
