"""``sweep``."""

import json

from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.options import TRAINING
from pyg_deepwalk.experiments.options import Seeds, SweepOptions


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    grid = (
        "Training options with the values to try, such as: walk_length=10,40 epochs=1,2. "
        "By default, the built-in search varies those that you do not give."
    )
    parser.add_argument("--grid", nargs="+", action="extend", help=grid)
    output = f"{REPORT_HELP} The heatmaps and the progress so far are saved next to it."
    parser.add_argument("--output", help=output)
    parser.add_argument("--save_model", help="A .pt file for the model of the best options.")
    parser.add_options(SweepOptions, *TRAINING, Seeds)
    inputs.add_labelled_graph(parser)
    flags = parser.parse(args)
    output, model, values = flags["output"], flags["save_model"], _grid(flags["grid"] or [])

    from pyg_deepwalk.experiments.sweeps.files import files_beside
    from pyg_deepwalk.experiments.sweeps.run import sweep

    show = Printer(flags, outputs=[model, *(files_beside(output) if output else ())])
    data = inputs.load_inputs(flags, need_labels=flags["task"] == "nodes")
    options = flags.keywords(SweepOptions, *TRAINING, Seeds)
    show(sweep(data, values or None, output=output, save_model=model, **options))


def _grid(words: list[str]) -> dict[str, list[object]]:
    grid: dict[str, list[object]] = {}
    for word in words:
        name, _, values = word.partition("=")
        if not values or name in grid:
            raise InputError(f"--grid takes each option once, as in epochs=1,2, not {word!r}.")
        grid[name] = [_value(text.strip()) for text in values.strip("[]").split(",")]
    return grid


def _value(text: str) -> object:
    for parse in (int, float, json.loads):
        try:
            return parse(text.lower())
        except ValueError:
            continue
    return text
