"""``infer`` and ``update``."""

import logging

from pyg_deepwalk.cli.inputs import MODEL_HELP, OUTPUT_HELP
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.embedder.options import FIXED_BY_MODEL, INFER, UPDATE

logger = logging.getLogger(__name__)
_EDGES_HELP = "A file of new edges. It is read as the model's first graph was."


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("edges", nargs="?", help=_EDGES_HELP)
    parser.add_argument("--output", required=True, help=OUTPUT_HELP)
    parser.add_options(*INFER if command == "infer" else UPDATE, skip=[*FIXED_BY_MODEL, "progress"])
    options = parser.parse_args(args).as_dict()

    from pyg_deepwalk.embedder.functions import infer, update

    if command == "infer":
        size = len(infer(**options))
    else:
        size = update(**options, progress=True).model.num_nodes
    logger.info("Wrote %s vectors to %s.", f"{size:,}", options["output"])
    if command == "update" and options["save_model"] is None:
        logger.info("%s is unchanged. --save_model keeps the new model.", options["model"])
