"""``infer`` and ``update``."""

import logging

from pyg_deepwalk.cli.embed import OUTPUT_HELP
from pyg_deepwalk.cli.inputs import SWITCH
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.embedder.options import METHODS, REPEATS
from pyg_deepwalk.readers.options import ReadOptions

logger = logging.getLogger(__name__)
_EDGES_HELP = "A file of new edges. It is read as the model's first graph was."


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("model", help="A saved model or a checkpoint.")
    parser.add_argument("--output", required=True, help=OUTPUT_HELP)
    parser.add_argument("--features", help="A table of new features, if the model blends them in.")
    (_add_infer if command == "infer" else _add_update)(parser)
    parser.add_class_arguments(ReadOptions, skip={"directed", "bipartite"})
    options = parser.parse_args(args).as_dict()

    if command == "infer":
        from pyg_deepwalk.embedder.functions import infer

        size = len(infer(**options))
    else:
        from pyg_deepwalk.embedder.functions import update

        size = update(**options, progress=True).model.num_nodes
    logger.info("Wrote %s vectors to %s.", f"{size:,}", options["output"])
    if command == "update" and options["save_model"] is None:
        logger.info("%s is unchanged. --save_model keeps the new model.", options["model"])


def _add_infer(parser: Parser) -> None:
    parser.add_argument("edges", help=_EDGES_HELP)
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=METHODS[0],
        help="The mean over short walks, with or without TF-IDF weights, or of the neighbours.",
    )
    parser.add_argument("--steps", type=int, default=2, help="The length of those walks.")


def _add_update(parser: Parser) -> None:
    parser.add_argument("edges", nargs="?", help=_EDGES_HELP)
    parser.add_argument("--save_model", help="A .pt file for the new model. It may be MODEL.")
    parser.add_argument("--remove_edges", help="A file of edges to remove.")
    parser.add_argument("--remove_nodes", help="A file of nodes to remove, one id to a line.")
    parser.add_argument("--freeze", **SWITCH, help="Keep the old vectors exactly as they are.")
    parser.add_argument(
        "--repeats",
        choices=REPEATS,
        default=REPEATS[0],
        help="What a new weight does to the old weight of the same edge.",
    )
    parser.add_argument(
        "--new_batch", **SWITCH, help="Count all rows, even if they repeat an earlier batch."
    )
    parser.add_argument("--epochs", type=int, default=1, help="Passes over the changed parts.")
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N.")
