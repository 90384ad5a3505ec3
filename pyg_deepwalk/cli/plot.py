"""``plot``."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyg_deepwalk import plots
from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.options import descriptions
from pyg_deepwalk.plots.options import Captions, ConfusionOptions, CurveOptions, Projection

if TYPE_CHECKING:
    from pyg_deepwalk.embeddings.vectors import Embeddings

logger = logging.getLogger(__name__)

KINDS = {
    "tsne": "A t-SNE map of the nodes, coloured by label.",
    "pca": "The same map by PCA, which is quick.",
    "html": "One page with the scores and a map to zoom and search.",
    "confusion": "The confusion matrix of a report.",
    "shares": "A report's scores against the train ratio.",
    "loss": "The loss and validation scores of a run of fit.",
}


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    kinds = parser.add_subcommands(dest="kind", title="kinds")
    for kind, summary in KINDS.items():
        kinds.add_subcommand(kind, _parser_of(kind), help=summary)
    parsed = parser.parse_args(args)
    kind, options = parsed.kind, parsed[parsed.kind].as_dict()
    output = options["path"] = options.pop("output")
    if kind == "confusion":
        plots.confusion_matrix(**options)
    elif kind == "shares":
        plots.share_curves(**options)
    elif kind == "loss":
        plots.loss_curve(**options)
    else:
        _map(kind, options)
    logger.info("Wrote %s.", output)


def _parser_of(kind: str) -> Parser:
    parser = Parser(description=KINDS[kind])
    formats = "An .html file." if kind == "html" else "A .png, .pdf or .svg file."
    parser.add_argument("--output", required=True, help=formats)
    if kind == "confusion":
        parser.add_argument("report", help="A .json report from evaluate.")
        parser.add_options(ConfusionOptions)
    elif kind == "shares":
        parser.add_argument("report", help="A .json report from evaluate or compare with --shares.")
        parser.add_options(CurveOptions)
    elif kind == "loss":
        parser.add_argument("run", help="A run's folder, or its metrics.csv.")
    else:
        _add_map_flags(parser, kind)
    return parser


def _add_map_flags(parser: Parser, kind: str) -> None:
    parser.add_argument("vectors", help=inputs.VECTORS_HELP)
    if kind == "html":
        parser.add_argument("--reports", nargs="+", help=".json reports. By default, it evaluates.")
        parser.add_argument("--names", help="A file of ids and names. By default, a dataset's own.")
        parser.add_argument("--name_column", type=int | str | None, help="The column of the names.")
    else:
        before = "Whether to map the untrained vectors too."
        parser.add_argument("--before", type=bool, default=False, help=before)
    parser.add_argument("--legend", help=descriptions(Captions)["label"])  # --label.* is taken.
    parser.add_options(Projection, Captions, skip=["label", *["method"] * (kind != "html")])
    inputs.add_labelled_graph(parser, "--graph")


def _map(kind: str, options: dict[str, Any]) -> None:
    from pyg_deepwalk.embeddings.vectors import Embeddings
    from pyg_deepwalk.plots.figures import check_picture
    from pyg_deepwalk.plots.webpage import check_page
    from pyg_deepwalk.readers import read_names

    names, column = options.get("names"), options.get("name_column")
    if names is None and column is not None:
        raise InputError("--name_column describes a file. Name it with --names.")
    check = check_page if kind == "html" else check_picture
    check(options["path"], *inputs.input_paths(options))
    vectors = Embeddings.load(options["vectors"])
    data = inputs.load_inputs(options, vectors)
    how = inputs.pick(options, Projection, Captions)
    how.update(path=options["path"], graph=data)
    how["label"] = options["legend"] or ("Log of monthly visits" if options["traffic"] else None)
    if kind != "html":
        before = _untrained(vectors) if options["before"] else None
        plots.node_map(vectors=vectors, method=kind, before=before, **how)
    else:
        if names is not None:
            names = read_names(names, data.graph.ids, column=column, encoding=data.encoding)
        how["graph_name"] = options["graph"] and Path(options["graph"]).name
        plots.html_report(vectors, None, names=names, reports=options["reports"], **how)


def _untrained(vectors: Embeddings) -> Embeddings:
    """Returns the vectors that training began with, which follow from the seed and the row."""
    settings = vectors.metadata.get("settings")
    if not isinstance(settings, dict) or not {"seed", "embedding_dim"} <= set(settings):
        raise InputError(
            "--before needs the seed that DeepWalk's vectors record. "
            "Give a saved model, a checkpoint, or vectors saved as .parquet or .npz."
        )
    import torch

    from pyg_deepwalk import DeepWalk, Embeddings

    nodes = torch.arange(len(vectors))
    ring = torch.stack([nodes, nodes.roll(1)])  # Any edges do, so the graph need not be at hand.
    model = DeepWalk(ring, settings["embedding_dim"], walker="native", seed=settings["seed"])
    return Embeddings(vectors.ids, model())
