"""``embed`` and ``walks``."""

import logging

from pyg_deepwalk.cli.inputs import GRAPH_HELP, OUTPUT_HELP
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.embedder.options import EMBEDDING

logger = logging.getLogger(__name__)
_RANKING_HELP = "Whether the saved model gets its ranking, which takes a second training."
_WALKS_HELP = "The file for the walks: .csv, or .txt with spaces between the ids."


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("graph", help=GRAPH_HELP)
    output = OUTPUT_HELP if command == "embed" else _WALKS_HELP
    parser.add_argument("--output", required=True, help=output)
    if command == "embed":
        parser.add_argument("--save_model", help="A .pt file for infer, update and recommend.")
        parser.add_argument("--ranking", type=bool, default=True, help=_RANKING_HELP)
    parser.add_options(*EMBEDDING)
    parser.set_defaults(seed=0)
    flags = parser.parse(args)
    source, output, options = flags["graph"], flags["output"], flags.keywords(*EMBEDDING)
    options["seed"] = flags["seed"]

    from pyg_deepwalk.embedder.functions import embed
    from pyg_deepwalk.embedder.job import Embedder

    if command == "embed":
        saving = {name: flags[name] for name in ("output", "save_model", "ranking")}
        vectors = embed(source, progress=True, **saving, **options)
        how = f"{vectors.metadata['method']}; walker: {vectors.metadata['settings']['walker']}"
        logger.info("Wrote %s vectors to %s (%s).", f"{len(vectors):,}", output, how)
    else:
        Embedder.of(source, **options).save_walks(output)
        logger.info("Wrote the walks to %s.", output)
