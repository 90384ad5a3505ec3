"""``embed`` and ``walks``."""

import logging

from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import add_sharpening
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers.options import ReadOptions

logger = logging.getLogger(__name__)
OUTPUT_HELP = "The vectors: .parquet, .csv, .npz, .npy, or word2vec's .txt or .bin."


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("graph", help="A graph file, or a dataset's name.")
    if command == "embed":
        parser.add_argument(
            "--output",
            required=True,
            help=OUTPUT_HELP,
        )
        parser.add_argument("--save_model", help="A .pt file for all that further work needs.")
        parser.add_argument(
            "--epochs",
            type=int,
            help="Passes, each with fresh walks. By default 1, or more for few sequences.",
        )
        parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N.")
        add_sharpening(parser)
    else:
        parser.add_argument("--output", required=True, help="The walks: .csv, or .txt with blanks.")
    parser.add_class_arguments(Settings)
    parser.add_class_arguments(ReadOptions)
    parser.set_defaults(seed=0)
    options = parser.parse_args(args).as_dict()
    source, output = options.pop("graph"), options.pop("output")

    from pyg_deepwalk.embedder.functions import embed
    from pyg_deepwalk.embedder.job import Embedder
    from pyg_deepwalk.io.output import check_outputs

    if command == "embed":
        vectors = embed(source, output=output, progress=True, **options)
        how = f"{vectors.metadata['method']}; walker: {vectors.metadata['settings']['walker']}"
        logger.info("Wrote %s vectors to %s (%s).", f"{len(vectors):,}", output, how)
    else:
        check_outputs(output, inputs=[source])
        Embedder.of(source, **options).save_walks(output)
        logger.info("Wrote the walks to %s.", output)
