"""The ``pyg-deepwalk`` command."""

import atexit
import gc
import logging
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from io import TextIOWrapper

from pyg_deepwalk import __version__
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.output import exit_on_sigterm

# Each command's module, imported only when it runs, has a function of the command's name.
# That takes a ``Parser``, adds its flags, and runs.
COMMANDS = {
    "embed": ("training", "Turn a graph file into a file of vectors."),
    "walks": ("training", "Write a graph's random walks, with its own node ids."),
    "evaluate": ("scoring", "Score vectors by node classification or regression."),
    "compare": ("scoring", "Train DeepWalk and compare it with seven baselines."),
    "split": ("links", "Write a training graph and held-out edges, for any method."),
    "links": ("links", "Score link prediction on held-out edges."),
    "cluster": ("scoring", "Find communities in vectors, and compare them with Louvain's."),
    "plot": ("plot", "Draw maps, confusion matrices and curves, or an HTML report."),
    "sweep": ("experiments", "Find the best options on validation data, with or without a grid."),
    "infer": ("training", "Compute vectors for new nodes, without training."),
    "update": ("training", "Continue training a saved model around new and changed nodes."),
    "recommend": ("queries", "List the best matches for a node, a basket or all nodes."),
    "retrieval": ("queries", "Export query and item vectors for an inner-product search."),
    "backtest": ("experiments", "Train on a log up to a date, and score lists on the rest."),
    "score": ("queries", "Give a link score to each pair of nodes in a table."),
    "fit": ("trainer", "Train through Lightning, with logs and checkpoints."),
    "validate": ("trainer", "Score a checkpoint on validation data."),
    "test": ("trainer", "Score a checkpoint on test data."),
    "predict": ("trainer", "Export a checkpoint's vectors."),
}
# How torch says it, on the CPU and on a GPU.
_NO_MEMORY = "allocate memory|not enough memory|out of memory|bad_alloc"


def main(args: Sequence[str] | None = None) -> None:
    """Runs one command. A user's mistake ends it with one line and exit status 1."""
    command, *rest = (sys.argv[1:] if args is None else args) or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(f"pyg-deepwalk {__version__}" if command == "--version" else _usage())
        return
    if command not in COMMANDS:
        sys.exit(f"error: {command!r} is not a command. Choose from {', '.join(COMMANDS)}.")
    from pyg_deepwalk.cli.parser import Parser

    module, summary = COMMANDS[command]
    if args is None:  # The process is ours.
        _spare_the_collector(runs_user_code=module == "trainer")
        _print_in_utf8()
    logger, handler = logging.getLogger("pyg_deepwalk"), logging.StreamHandler()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        # Lightning would call our handler in mid-step, where its own waits for the step to end.
        with nullcontext() if module == "trainer" else exit_on_sigterm():
            run = getattr(import_module(f"{__name__}.{module}"), command)
            run(Parser.of(command, summary, rest))
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not re.search(_NO_MEMORY, str(error)):
            raise
        sys.exit(f"error: {command} ran out of memory. Use a smaller input or more memory.")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _spare_the_collector(runs_user_code: bool) -> None:
    """Makes full garbage collections rare, and skips those at exit.

    They search the libraries' objects, find next to nothing, and take a third of a short command.
    A user's callback or logger may need those at exit, to close its files.
    """
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    if not runs_user_code:
        atexit.register(gc.freeze)


def _print_in_utf8() -> None:
    """Redirected output would get the locale's encoding, and cp1252 cannot hold every id."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def _usage() -> str:
    rows = "\n".join(f"  {name:<10}{summary}" for name, (_, summary) in COMMANDS.items())
    return (
        "usage: pyg-deepwalk COMMAND [options]\n       pyg-deepwalk --version\n\n"
        f"DeepWalk node embeddings.\n\ncommands:\n{rows}\n\n"
        "'pyg-deepwalk COMMAND --help' lists a command's options."
    )
