"""``sweep``."""

import json
from typing import Any

from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.sweeps.files import files_beside
from pyg_deepwalk.embedder.sweeps.options import SweepOptions


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    grid = "Training options with the values to try, such as: walk_length=10,40 epochs=1,2."
    parser.add_argument("--grid", nargs="+", action="extend", required=True, help=grid)
    output = f"{REPORT_HELP} The heatmaps and the progress so far are saved next to it."
    parser.add_argument("--output", required=True, help=output)
    parser.add_options(SweepOptions, *inputs.TRAINING)
    inputs.add_labelled_graph(parser)
    options = parser.parse_args(args).as_dict()
    values, output = _grid(options["grid"]), options["output"]
    show = Printer(options, outputs=files_beside(output))
    data = inputs.load_inputs(options, need_labels=options["task"] == "nodes")

    from pyg_deepwalk.embedder.sweeps.run import sweep

    show(sweep(data, values, output=output, **inputs.pick(options, SweepOptions, *inputs.TRAINING)))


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
