"""The commands that train in order to choose options or to test them."""

import json

import pyg_deepwalk
from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.options import EMBEDDING, TRAINING
from pyg_deepwalk.experiments.backtests.options import NOT_TAKEN, BacktestOptions
from pyg_deepwalk.experiments.options import Seeds, SweepOptions


def backtest(parser: Parser) -> None:
    parser.add_argument("log", help="A table with a customer and a product in each row.")
    parser.add_argument("--output", help=inputs.REPORT_HELP)
    parser.add_options(BacktestOptions, *EMBEDDING, skip=NOT_TAKEN)
    parser.set_defaults(seed=0)
    flags = parser.parse()
    files = {name: flags[name] for name in ("log", "test", "lists")}
    show = inputs.Printer(flags, files.values())
    show.sources |= files
    options = flags.keywords(BacktestOptions, *EMBEDDING)
    show(pyg_deepwalk.backtest(flags["log"], progress=True, **options))


def sweep(parser: Parser) -> None:
    grid = (
        "Training options with the values to try, such as: walk_length=10,40 epochs=1,2. "
        "By default, the built-in search varies those that you do not give."
    )
    output = f"{inputs.REPORT_HELP} The heatmaps and the progress so far are saved next to it."
    parser.add_argument("--grid", nargs="+", action="extend", help=grid)
    parser.add_argument("--output", help=output)
    parser.add_argument("--save_model", help="A .pt file for the model of the best options.")
    parser.add_options(SweepOptions, *TRAINING, Seeds)
    flags = inputs.parse_with_graph(parser)
    output, model, values = flags["output"], flags["save_model"], _grid(flags["grid"] or [])

    from pyg_deepwalk.experiments.sweeps.files import files_beside

    show = inputs.Printer(flags, outputs=[model, *(files_beside(output) if output else ())])
    data = inputs.load_inputs(flags, need_labels=flags["task"] == "nodes")
    options = flags.keywords(SweepOptions, *TRAINING, Seeds)
    show(pyg_deepwalk.sweep(data, values or None, output=output, save_model=model, **options))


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
