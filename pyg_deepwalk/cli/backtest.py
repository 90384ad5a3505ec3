"""``backtest``."""

from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.embedder.options import EMBEDDING
from pyg_deepwalk.experiments.backtests.options import NOT_TAKEN, BacktestOptions


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("log", help="A table with a customer and a product in each row.")
    parser.add_argument("--output", help=REPORT_HELP)
    parser.add_options(BacktestOptions, *EMBEDDING, skip=NOT_TAKEN)
    parser.set_defaults(seed=0)
    flags = parser.parse(args)
    log, test = flags["log"], flags["test"]
    show = Printer(flags, [log, test, flags["lists"]])

    from pyg_deepwalk.experiments.backtests.run import backtest

    report = backtest(log, progress=True, **flags.keywords(BacktestOptions, *EMBEDDING))
    report.settings.update(log=log, test=test)
    show(report)
