"""``fit``, ``validate``, ``test`` and ``predict``."""

import logging
import signal
import sys
import warnings

from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.lightning.options import add_endings, add_flags

_FULL_HELP = "--full_help"


def _run(parser: Parser) -> None:
    command, args = parser.prog.split()[-1], parser.args
    if "--help" in args or "-h" in args:
        _print_short_help(command, parser)
    _run_lightning(command, ["--help"] if _FULL_HELP in args else args)


fit = validate = test = predict = _run


def _print_short_help(command: str, parser: Parser) -> None:
    """Lists the usual options. Lightning's own listing takes seconds to load, and is very long."""
    everything = "Show all options, with --trainer.* for devices and logs, and --checkpoint.*."
    parser.usage = "%(prog)s " + ("--data.graph GRAPH" if command == "fit" else "--ckpt_path FILE")
    parser.usage += " --output FILE" if command == "predict" else " [options]"
    parser.add_argument(_FULL_HELP, action="help", help=everything)
    parser.add_argument("--config", help="A YAML file of options. Later files and flags override.")
    parser.add_argument("--ckpt_path", help="A checkpoint, which remembers its options and data.")
    if command in ("fit", "predict"):
        add_endings(parser, then_test=command == "fit")
    if command != "predict":
        add_flags(parser, training=command == "fit")
    parser.parse_args(["--help"])


def _run_lightning(command: str, args: list[str]) -> None:
    from lightning.pytorch.cli import LightningArgumentParser
    from lightning.pytorch.utilities.exceptions import MisconfigurationException, SIGTERMException

    from pyg_deepwalk.lightning.cli import DeepWalkCLI

    class LightningParser(Parser, LightningArgumentParser):
        pass

    logging.getLogger("lightning.pytorch.utilities.rank_zero").addFilter(_is_no_advert)
    with warnings.catch_warnings():
        # Lightning's use of torch, which a user can do nothing about.
        warnings.filterwarnings("ignore", ".*LeafSpec")
        # Logged values are the same on all ranks, and rank 0 alone predicts.
        warnings.filterwarnings("ignore", ".*sync_dist=True|predict returned None")
        try:
            DeepWalkCLI([command, *args], LightningParser)
        except MisconfigurationException as error:
            raise InputError(f"trainer: {' '.join(str(error).split())}") from error
        except SIGTERMException:  # It would exit with the status of success.
            sys.exit(128 + signal.SIGTERM)
        except SystemExit as stop:  # Lightning turns Ctrl-C into an ordinary failure.
            if isinstance(stop.__context__, KeyboardInterrupt):
                raise stop.__context__ from None
            raise


def _is_no_advert(record: logging.LogRecord) -> bool:
    return "Tip:" not in record.getMessage()
