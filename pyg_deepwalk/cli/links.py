"""``split`` and ``links``."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Flags, Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.options import option_names
from pyg_deepwalk.embedder.options import TRAINING
from pyg_deepwalk.evaluation.options import LinkOptions, PairOptions, SplitOptions
from pyg_deepwalk.experiments.options import Seeds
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
    flags = parser.parse(args)
    pair_files = _pair_files(flags)

    from pyg_deepwalk.evaluation.links.split_files import FILES

    paths = [Path(flags["output"], name) for name in FILES]
    check_outputs(*paths, inputs=[*inputs.input_paths(flags), *pair_files])
    split = _make_split(inputs.load_inputs(flags), flags)
    split.save(flags["output"])
    for part, path in zip(split.positives, paths, strict=False):
        print(f"{part:<12}{split.positives[part].shape[1]:>12,} edges  {path}")
    advice = "Train on %s, then run: pyg-deepwalk links --split %s --vectors FILE"
    logger.info(advice, paths[0], flags["output"])


def _links(parser: Parser, args: list[str]) -> None:
    parser.add_argument("graph", nargs="?", help=inputs.GRAPH_HELP)
    parser.add_argument("--split", help="In place of a graph, the folder that split wrote.")
    parser.add_argument("--vectors", help="Vectors trained on that split. By default, train them.")
    parser.add_argument("--output", help=REPORT_HELP)
    parser.add_options(LinkOptions, SplitOptions, PairOptions, *TRAINING, Seeds, ReadOptions)
    flags = parser.parse(args)
    _check_flags(flags)
    show = Printer(flags, _pair_files(flags))

    from pyg_deepwalk.embeddings.vectors import Embeddings
    from pyg_deepwalk.evaluation import EdgeSplit, evaluate_links
    from pyg_deepwalk.io.vectors import MODEL_SUFFIXES

    if flags["split"] is None:
        data = inputs.load_inputs(flags)
        split = _make_split(data, flags)
    else:
        split = EdgeSplit.load(flags["split"])
        data = inputs.load_inputs(replace(flags, given={**flags.given, "graph": split.train}))
    if flags["vectors"] is None:
        from pyg_deepwalk.experiments.seeds import trainer

        vectors: Any = trainer(data, split, flags.config, flags.parsed(Seeds))
    elif Path(flags["vectors"]).suffix.lower() in MODEL_SUFFIXES:  # It has its own score too.
        from pyg_deepwalk.embedder.job import Embedder

        vectors = Embedder.load(flags["vectors"])
    else:
        vectors = Embeddings.load(flags["vectors"])
    show(evaluate_links(vectors, split, **flags.keywords(LinkOptions)))


def _pair_files(flags: Flags) -> list[str]:
    """Returns the files of a given split, and refuses flags that do not go with them."""
    files = {name: path for name, path in flags.keywords(PairOptions).items() if path}
    for name in files:
        for needed in ("test_pairs", name.replace("negatives", "pairs")):
            if needed not in files:
                raise InputError(f"--{name} needs --{needed}. Give both.")
    for name in ("validation", "test", "forest"):
        if files and flags[name] != getattr(SplitOptions, name):
            raise InputError(f"--{name} has no effect together with --test_pairs. Drop it.")
    return [path for name, path in files.items() if name != "allow_repeats"]


def _make_split(data: "Source", flags: Flags) -> "EdgeSplit":
    from pyg_deepwalk.evaluation import EdgeSplit, split_edges

    if not flags["test_pairs"]:
        return split_edges(data, **flags.keywords(SplitOptions))
    given = {name.removesuffix("_pairs"): flags[name] for name in option_names(PairOptions)}
    return EdgeSplit.from_pairs(data, seed=flags["seed"], **given)


def _check_flags(flags: Flags) -> None:
    """Refuses vectors that are older than their split, and flags that would have no effect."""
    if (flags["graph"] is None) == (flags["split"] is None):
        raise InputError("Give either a graph or --split with the folder of a saved split.")
    if flags["vectors"] is not None and flags["split"] is None and flags["test_pairs"] is None:
        raise InputError(
            "Vectors made before the split may have seen its held-out edges. Run split, train on "
            "its train.edges, and give --split with --vectors."
        )
    unused = set(option_names(*TRAINING, Seeds)) if flags["vectors"] else set()
    if flags["split"] is not None:
        unused |= set(option_names(SplitOptions, PairOptions, ReadOptions))
        unused -= {"root"} if flags["vectors"] else {"root", "encoding"}
    for name, value in flags.given.items():
        if name in unused - set(option_names(LinkOptions)) and value != flags.defaults[name]:
            beside = " and ".join(f"--{other}" for other in ("split", "vectors") if flags[other])
            raise InputError(f"--{name} has no effect together with {beside}. Drop it.")
