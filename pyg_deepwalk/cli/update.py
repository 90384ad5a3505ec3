"""``infer`` and ``update``."""

import logging

from pyg_deepwalk.cli.inputs import MODEL_HELP, OUTPUT_HELP
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.embedder.options import FIXED_BY_MODEL, InferOptions, UpdateOptions
from pyg_deepwalk.readers.options import ReadOptions

logger = logging.getLogger(__name__)
_EDGES_HELP = "A file of new edges. It is read as the model's first graph was."


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("edges", nargs="?" if command == "update" else None, help=_EDGES_HELP)
    parser.add_argument("--output", required=True, help=OUTPUT_HELP)
    if command == "update":
        parser.add_argument("--save_model", help="A .pt file for the new model. It may be MODEL.")
    kind = InferOptions if command == "infer" else UpdateOptions
    parser.add_options(kind, ReadOptions, skip=FIXED_BY_MODEL)
    options = parser.parse_args(args).as_dict()

    from pyg_deepwalk.embedder.functions import infer, update

    if command == "infer":
        size = len(infer(**options))
    else:
        size = update(**options, progress=True).model.num_nodes
    logger.info("Wrote %s vectors to %s.", f"{size:,}", options["output"])
    if command == "update" and options["save_model"] is None:
        logger.info("%s is unchanged. --save_model keeps the new model.", options["model"])
