"""``sweep``."""

import json
from typing import Any

from pyg_deepwalk.cli import inputs, reports
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.sweeps.files import files_beside


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    inputs.add_graph(parser)
    parser.add_argument(
        "--grid",
        nargs="+",
        action="extend",
        required=True,
        help="Training options with their values, as in: walk_length=10,40 epochs=1,2.",
    )
    parser.add_argument(
        "--output",
        required=True,
        help="The report: .json, .csv or .md. The heatmaps and the finished cells go beside it.",
    )
    parser.add_argument("--task", default="nodes", help="nodes, to predict labels, or links.")
    parser.add_argument(
        "--scorer",
        help=f"For nodes one of {reports.CLASSIFIERS}; for links one of {reports.SCORES}. "
        "By default logistic or hadamard.",
    )
    parser.add_argument("--metric", help="What to choose by. By default micro_f1, r2 or auc.")
    parser.add_argument("--repeats", type=int, help="Validation splits of the nodes. By default 3.")
    inputs.add_labels(parser)
    reports.add_training(parser)
    options = parser.parse_args(args).as_dict()
    grid, output = _grid(options.pop("grid")), options["output"]
    show = reports.Printer(options, outputs=files_beside(output))
    options = reports.pop_training(options) | options
    data = inputs.load_inputs(options, need_labels=options["task"] == "nodes")

    from pyg_deepwalk.embedder.sweeps.run import sweep

    show(sweep(data, grid, output=output, **options))


def _grid(words: list[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for word in words:
        name, _, values = word.partition("=")
        if not values or name in grid:
            raise InputError(f"--grid takes each option once, as in epochs=1,2, not {word!r}.")
        grid[name] = [_value(text.strip()) for text in values.strip("[]").split(",")]
    return grid


def _value(text: str) -> Any:
    for parse in (int, float, json.loads):
        try:
            return parse(text.lower())
        except ValueError:
            continue
    return text
