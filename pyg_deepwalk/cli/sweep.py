"""``sweep``."""

import json
from typing import Any

from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.recipes import Recipe
from pyg_deepwalk.embedder.sweeps.files import files_beside
from pyg_deepwalk.embedder.sweeps.options import SEARCHED, SweepOptions
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers.options import ReadOptions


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
    parser.add_options(SweepOptions, *inputs.TRAINING)
    inputs.add_labelled_graph(parser)
    options = parser.parse_args(args).as_dict()
    values, output, model = (
        options["grid"] and _grid(options["grid"]),
        options["output"],
        options["save_model"],
    )
    show = Printer(options, outputs=[model, *(() if output is None else files_beside(output))])
    data = inputs.load_inputs(options, need_labels=options["task"] == "nodes")

    from pyg_deepwalk.embedder.sweeps.run import run_sweep

    reading = ReadOptions(**inputs.pick(options, ReadOptions))
    training = given(inputs.pick(options, SweepOptions, *inputs.TRAINING), args)
    show(run_sweep(data, values, reading, output, model, training))


def given(options: dict[str, Any], args: list[str]) -> dict[str, Any]:
    """Drops the defaults of the options that the built-in search may vary."""
    flags = {word.partition("=")[0] for word in args}
    defaults = vars(Recipe()) | vars(Settings())
    unset = [
        name for name in SEARCHED if f"--{name}" not in flags and options[name] == defaults[name]
    ]
    return {name: value for name, value in options.items() if name not in unset}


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
