"""``split`` and ``links``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pyg_deepwalk
from pyg_deepwalk import evaluation
from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Flags, Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.options import option_names
from pyg_deepwalk.core.types import GraphSource
from pyg_deepwalk.embedder.options import TRAINING
from pyg_deepwalk.evaluation.options import LinkOptions, PairOptions, SplitOptions
from pyg_deepwalk.experiments.options import Seeds
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.readers.options import ReadOptions


def split(parser: Parser) -> None:
    parser.add_argument("graph", help=inputs.GRAPH_HELP)
    parser.add_argument("--output", required=True, help="The folder to write the split to.")
    flags = parser.parse(SplitOptions, PairOptions, ReadOptions)

    from pyg_deepwalk.evaluation.links.split_files import FILES

    paths = [Path(flags["output"], name) for name in FILES]
    check_outputs(*paths, inputs=[flags["graph"], *_pair_files(flags)])
    made = _make_split(inputs.load_inputs(flags), flags)
    made.save(flags["output"])
    for (part, edges), path in zip(made.positives.items(), paths, strict=False):
        print(f"{part:<12}{edges.shape[1]:>12,} edges  {path}")
    advice = "Train on %s, then run: pyg-deepwalk links --split %s --vectors FILE"
    inputs.logger.info(advice, paths[0], flags["output"])


def links(parser: Parser) -> None:
    parser.add_argument("graph", nargs="?", help=inputs.GRAPH_HELP)
    parser.add_argument("--split", help="In place of a graph, the folder that split wrote.")
    parser.add_argument("--vectors", help="Vectors trained on that split. By default, train them.")
    parser.add_argument("--output", help=inputs.REPORT_HELP)
    flags = parser.parse(LinkOptions, SplitOptions, PairOptions, *TRAINING, Seeds, ReadOptions)
    _check_flags(flags)
    show, path = inputs.Printer(flags, _pair_files(flags)), flags["vectors"]
    if flags["split"] is None:
        edges = _make_split(data := inputs.load_inputs(flags), flags)
    else:
        edges = evaluation.EdgeSplit.load(flags["split"])
        data = inputs.load_inputs(replace(flags, given={**flags.given, "graph": edges.train}))
    if path is None:
        from pyg_deepwalk.experiments.seeds import trainer

        vectors: Any = trainer(data, edges, flags.config, flags.parsed(Seeds))
    else:
        from pyg_deepwalk.io.vectors import MODEL_SUFFIXES

        is_model = Path(path).suffix.lower() in MODEL_SUFFIXES  # It has its own score too.
        vectors = (pyg_deepwalk.Embedder if is_model else pyg_deepwalk.Embeddings).load(path)
    show(evaluation.evaluate_links(vectors, edges, **flags.keywords(LinkOptions)))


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


def _make_split(data: GraphSource, flags: Flags) -> "evaluation.EdgeSplit":
    if not flags["test_pairs"]:
        return evaluation.split_edges(data, **flags.keywords(SplitOptions))
    given = {name.removesuffix("_pairs"): flags[name] for name in option_names(PairOptions)}
    return evaluation.EdgeSplit.from_pairs(data, seed=flags["seed"], **given)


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
