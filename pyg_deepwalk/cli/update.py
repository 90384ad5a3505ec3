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
    flags = parser.parse(args)

    from pyg_deepwalk.embedder.job import Embedder

    model = Embedder.load(flags["model"])
    if command == "infer":
        size = len(model.infer(flags["edges"], **flags.keywords(*INFER)))
    else:
        new = model.update(flags["edges"], **flags.keywords(*UPDATE), progress=True)
        size = new.model.num_nodes
    logger.info("Wrote %s vectors to %s.", f"{size:,}", flags["output"])
    if command == "update" and flags["save_model"] is None:
        logger.info("%s is unchanged. --save_model keeps the new model.", flags["model"])
