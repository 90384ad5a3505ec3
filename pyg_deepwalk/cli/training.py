"""The commands that make vectors and walks."""

import pyg_deepwalk
from pyg_deepwalk.cli.inputs import GRAPH_HELP, MODEL_HELP, OUTPUT_HELP, logger
from pyg_deepwalk.cli.parser import Flags, Parser
from pyg_deepwalk.embedder.options import EMBEDDING, FIXED_BY_MODEL, INFER, UPDATE


def embed(parser: Parser) -> None:
    ranking = "Whether the saved model gets its ranking, which takes a second training."
    parser.add_argument("--output", required=True, help=OUTPUT_HELP)
    parser.add_argument("--save_model", help="A .pt file for infer, update and recommend.")
    parser.add_argument("--ranking", type=bool, default=True, help=ranking)
    flags = _parse_graph(parser)
    own = {name: flags[name] for name in ("output", "save_model", "ranking", "seed")}
    vectors = pyg_deepwalk.embed(flags["graph"], progress=True, **flags.keywords(*EMBEDDING) | own)
    how = f"{vectors.metadata['method']}; walker: {vectors.metadata['settings']['walker']}"
    logger.info("Wrote %s vectors to %s (%s).", f"{len(vectors):,}", flags["output"], how)


def walks(parser: Parser) -> None:
    output = "The file for the walks: .csv, or .txt with spaces between the ids."
    parser.add_argument("--output", required=True, help=output)
    flags = _parse_graph(parser)
    options = flags.keywords(*EMBEDDING) | {"seed": flags["seed"]}
    pyg_deepwalk.Embedder.of(flags["graph"], **options).save_walks(flags["output"])
    logger.info("Wrote the walks to %s.", flags["output"])


def infer(parser: Parser) -> None:
    flags = _parse_batch(parser, *INFER)
    vectors = pyg_deepwalk.infer(flags["model"], flags["edges"], **flags.keywords(*INFER))
    logger.info("Wrote %s vectors to %s.", f"{len(vectors):,}", flags["output"])


def update(parser: Parser) -> None:
    flags = _parse_batch(parser, *UPDATE)
    options = flags.keywords(*UPDATE)
    new = pyg_deepwalk.update(flags["model"], flags["edges"], progress=True, **options)
    logger.info("Wrote %s vectors to %s.", f"{new.model.num_nodes:,}", flags["output"])
    if flags["save_model"] is None:
        logger.info("%s is unchanged. --save_model keeps the new model.", flags["model"])


def _parse_graph(parser: Parser) -> Flags:
    parser.add_argument("graph", help=GRAPH_HELP)
    parser.add_options(*EMBEDDING)
    parser.set_defaults(seed=0)
    return parser.parse()


def _parse_batch(parser: Parser, *kinds: type) -> Flags:
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("edges", nargs="?", help="New edges, read as the model's first graph was.")
    parser.add_argument("--output", required=True, help=OUTPUT_HELP)
    parser.add_options(*kinds, skip=[*FIXED_BY_MODEL, "progress"])
    return parser.parse()
