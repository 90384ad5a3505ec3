"""``split`` and ``links``."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyg_deepwalk.cli import inputs, reports
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.output import check_outputs

if TYPE_CHECKING:
    from pyg_deepwalk.evaluation import EdgeSplit

logger = logging.getLogger(__name__)
_SHARES = {"validation": 0.05, "test": 0.10}


def run(command: str, args: list[str]) -> None:
    (_split if command == "split" else _links)(Parser.of(command), args)


def _split(parser: Parser, args: list[str]) -> None:
    inputs.add_graph(parser)
    parser.add_argument("--output", required=True, help="The folder to write the split to.")
    _add_shares(parser)
    reports.add_seed(parser)
    options = parser.parse_args(args).as_dict()

    from pyg_deepwalk.evaluation.links.split_files import FILES

    paths = [Path(options["output"], name) for name in FILES]
    check_outputs(*paths, inputs=inputs.input_paths(options))
    split = _new_split(inputs.load_inputs(options), options)
    split.save(options["output"])
    for part, path in zip(split.positives, paths, strict=False):
        print(f"{part:<12}{split.positives[part].shape[1]:>12,} edges  {path}")
    logger.info(
        "Train on %s, then run: pyg-deepwalk links --split %s --vectors FILE",
        *(paths[0], options["output"]),
    )


def _links(parser: Parser, args: list[str]) -> None:
    inputs.add_graph(parser, nargs="?")
    parser.add_argument("--split", help="In place of a graph, the folder that split wrote.")
    parser.add_argument("--vectors", help="Vectors trained on that split. By default, train them.")
    inputs.add_list(parser, "--scores", str, f"Any of {reports.SCORES}. By default all.")
    inputs.add_list(
        parser,
        "--baselines",
        str,
        "none, or any of common_neighbors, adamic_adar, preferential_attachment, random. "
        "By default all.",
    )
    inputs.add_list(parser, "--hits", int, "The values of k for Hits@k. By default 10 and 100.")
    reports.add_part(parser)
    _add_shares(parser)
    reports.add_training(parser)
    reports.add_output(parser)
    options = parser.parse_args(args).as_dict()
    _check_flags(options, parser.get_defaults().as_dict())
    show, training = reports.Printer(options), reports.pop_training(options)

    from pyg_deepwalk.embeddings.vectors import Embeddings
    from pyg_deepwalk.evaluation import EdgeSplit

    if options["split"] is None:
        split = _new_split(data := inputs.load_inputs(options), options)
    else:
        split = EdgeSplit.load(options["split"])
        data = inputs.load_inputs(options | {"graph": split.train})
    if options["vectors"] is None:
        from pyg_deepwalk.embedder.trainers import trainer

        vectors: Any = trainer(data, split, training)
    else:
        vectors = Embeddings.load(options["vectors"])

    from pyg_deepwalk.evaluation import evaluate_links

    scoring = {name: options[name] for name in ("scores", "baselines", "hits", "part", "seed")}
    show(evaluate_links(vectors, split, **reports.given(scoring)))


def _add_shares(parser: Parser) -> None:
    for part, share in _SHARES.items():
        parser.add_argument(
            f"--{part}", type=float, default=share, help=f"The {part} edges' share."
        )


def _new_split(data: Any, options: dict[str, Any]) -> EdgeSplit:
    from pyg_deepwalk.evaluation import split_edges

    return split_edges(data.graph, **{name: options[name] for name in (*_SHARES, "seed")})


def _check_flags(options: dict[str, Any], defaults: dict[str, Any]) -> None:
    """Refuses vectors that are older than their split, and flags that would have no effect."""
    if (options["graph"] is None) == (options["split"] is None):
        raise InputError("Give either a graph or --split with the folder of a saved split.")
    if options["split"] is None and options["vectors"] is not None:
        raise InputError(
            "Vectors made before the split may have seen its held-out edges. Run split, train on "
            "its train.edges, and give --split with --vectors."
        )
    if options["split"] is not None:
        used = ["split", "vectors", "scores", "baselines", "hits", "part", "seed", "output"]
        used += [] if options["vectors"] else ["encoding", *reports.pop_training(dict(options))]
        for name, value in options.items():
            if name not in used and value != defaults[name]:
                beside = "--split and --vectors" if options["vectors"] else "--split"
                raise InputError(f"--{name} has no effect beside {beside}. Drop it.")
