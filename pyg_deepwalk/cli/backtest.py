"""``backtest``."""

from pyg_deepwalk.cli.inputs import pick
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.embedder.backtests.options import NOT_TAKEN, BacktestOptions
from pyg_deepwalk.embedder.options import EMBEDDING


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("log", help="A table with a customer and a product in each row.")
    parser.add_argument("--output", help=REPORT_HELP)
    parser.add_options(BacktestOptions, *EMBEDDING, skip=NOT_TAKEN)
    parser.set_defaults(seed=0)
    options = parser.parse_args(args).as_dict()
    log, test = options["log"], options["test"]
    show = Printer(dict.fromkeys(NOT_TAKEN) | options, [log, test])

    from pyg_deepwalk.embedder.backtests.run import backtest

    report = backtest(log, progress=True, **pick(options, BacktestOptions, *EMBEDDING))
    report.settings.update(log=log, test=test)
    show(report)
