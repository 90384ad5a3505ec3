"""``retrieval``."""

import logging

from pyg_deepwalk.cli.inputs import MODEL_HELP
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.links.options import Selection

logger = logging.getLogger(__name__)


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("--queries", required=True, help="A file for the customers' vectors.")
    parser.add_argument("--items", required=True, help="A file for the vectors to search among.")
    parser.add_options(Selection)
    flags = parser.parse(args)
    paths = flags["queries"], flags["items"]

    from pyg_deepwalk.embedder.job import Embedder
    from pyg_deepwalk.io.vectors import check_format

    model = Embedder.load(flags["model"])
    check_outputs(*paths, inputs=[*model.origin.inputs, flags["only"], flags["exclude"]])
    for path in paths:
        check_format(path, model.model.graph.ids)
    both = model.retrieval_vectors(**flags.keywords(Selection))
    for path, vectors in zip(paths, both, strict=True):
        vectors.save(path)
        logger.info("Wrote %s vectors to %s.", f"{len(vectors):,}", path)
