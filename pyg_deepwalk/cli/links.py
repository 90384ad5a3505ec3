"""``split`` and ``links``."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.evaluation.options import LinkOptions, PairOptions, SplitOptions
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.readers.options import ReadOptions

if TYPE_CHECKING:
    from pyg_deepwalk.evaluation import EdgeSplit
    from pyg_deepwalk.readers.source import Source

logger = logging.getLogger(__name__)


def run(command: str, args: list[str]) -> None:
    (_split if command == "split" else _links)(Parser.of(command), args)


def _split(parser: Parser, args: list[str]) -> None:
    parser.add_argument("graph", help=inputs.GRAPH_HELP)
    parser.add_argument("--output", required=True, help="The folder to write the split to.")
    parser.add_options(SplitOptions, PairOptions, ReadOptions)
    options = parser.parse_args(args).as_dict()
    pair_files = _pair_files(options)

    from pyg_deepwalk.evaluation.links.split_files import FILES

    paths = [Path(options["output"], name) for name in FILES]
    check_outputs(*paths, inputs=[*inputs.input_paths(options), *pair_files])
    split = _make_split(inputs.load_inputs(options), options)
    split.save(options["output"])
    for part, path in zip(split.positives, paths, strict=False):
        print(f"{part:<12}{split.positives[part].shape[1]:>12,} edges  {path}")
    advice = "Train on %s, then run: pyg-deepwalk links --split %s --vectors FILE"
    logger.info(advice, paths[0], options["output"])


def _links(parser: Parser, args: list[str]) -> None:
    parser.add_argument("graph", nargs="?", help=inputs.GRAPH_HELP)
    parser.add_argument("--split", help="In place of a graph, the folder that split wrote.")
    parser.add_argument("--vectors", help="Vectors trained on that split. By default, train them.")
    parser.add_argument("--output", help=REPORT_HELP)
    parser.add_options(LinkOptions, SplitOptions, PairOptions, *inputs.TRAINING, ReadOptions)
    options = parser.parse_args(args).as_dict()
    _check_flags(options, parser.get_defaults().as_dict())
    show = Printer(options, _pair_files(options))

    from pyg_deepwalk.embeddings.vectors import Embeddings
    from pyg_deepwalk.evaluation import EdgeSplit, evaluate_links
    from pyg_deepwalk.io.vectors import MODEL_SUFFIXES

    if options["split"] is None:
        data = inputs.load_inputs(options)
        split = _make_split(data, options)
    else:
        split = EdgeSplit.load(options["split"])
        data = inputs.load_inputs(options | {"graph": split.train})
    if options["vectors"] is None:
        from pyg_deepwalk.embedder.trainers import trainer

        vectors: Any = trainer(data, split, inputs.pick(options, *inputs.TRAINING))
    elif Path(options["vectors"]).suffix.lower() in MODEL_SUFFIXES:  # It has its own score too.
        from pyg_deepwalk.embedder.job import Embedder

        vectors = Embedder.load(options["vectors"])
    else:
        vectors = Embeddings.load(options["vectors"])
    show(evaluate_links(vectors, split, **inputs.pick(options, LinkOptions)))


def _pair_files(options: dict[str, Any]) -> list[str]:
    """Returns the files of a given split, and refuses flags that do not go with them."""
    files = {name: path for name, path in inputs.pick(options, PairOptions).items() if path}
    for name in files:
        for needed in ("test_pairs", name.replace("negatives", "pairs")):
            if needed not in files:
                raise InputError(f"--{name} needs --{needed}. Give both.")
    for name in ("validation", "test", "forest"):
        if files and options[name] != getattr(SplitOptions, name):
            raise InputError(f"--{name} has no effect together with --test_pairs. Drop it.")
    return list(files.values())


def _make_split(data: "Source", options: dict[str, Any]) -> "EdgeSplit":
    from pyg_deepwalk.evaluation import EdgeSplit, split_edges

    if not options["test_pairs"]:
        return split_edges(data, **inputs.pick(options, SplitOptions))
    how = {name: options[name] for name in ("validation_negatives", "test_negatives", "seed")}
    return EdgeSplit.from_pairs(data, options["validation_pairs"], options["test_pairs"], **how)


def _check_flags(options: dict[str, Any], defaults: dict[str, Any]) -> None:
    """Refuses vectors that are older than their split, and flags that would have no effect."""
    if (options["graph"] is None) == (options["split"] is None):
        raise InputError("Give either a graph or --split with the folder of a saved split.")
    if (
        options["split"] is None
        and options["test_pairs"] is None
        and options["vectors"] is not None
    ):
        raise InputError(
            "Vectors made before the split may have seen its held-out edges. Run split, train on "
            "its train.edges, and give --split with --vectors."
        )
    if options["split"] is None and options["vectors"] is not None:
        for name in inputs.pick(options, *inputs.TRAINING).keys() - {"seed"}:
            if options[name] != defaults[name]:
                raise InputError(f"--{name} has no effect together with --vectors. Drop it.")
    if options["split"] is not None:
        used = ["split", "vectors", "output", "root", *inputs.pick(options, LinkOptions)]
        used += [] if options["vectors"] else ["encoding", *inputs.pick(options, *inputs.TRAINING)]
        for name, value in options.items():
            if name not in used and value != defaults[name]:
                beside = "--split and --vectors" if options["vectors"] else "--split"
                raise InputError(f"--{name} has no effect together with {beside}. Drop it.")
