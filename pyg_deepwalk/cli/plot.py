"""``plot``."""

from pathlib import Path

import pyg_deepwalk
from pyg_deepwalk import plots, readers
from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Flags, Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.options import descriptions
from pyg_deepwalk.plots.options import Captions, Projection

KINDS = {
    "tsne": "A t-SNE map of the nodes, coloured by label.",
    "pca": "The same map by PCA, which is quick.",
    "html": "One page with the scores and a map to zoom and search.",
    "confusion": "The confusion matrix of a report.",
    "shares": "A report's scores against the train ratio.",
    "loss": "The loss and validation scores of a run of fit.",
}


def plot(command: Parser) -> None:
    kind, *args = command.args or [""]
    if kind not in KINDS:
        kinds = command.add_subcommands(dest="kind", title="kinds")
        for name, summary in KINDS.items():
            kinds.add_subcommand(name, Parser(), help=summary)
        command.parse_args(command.args)  # It prints the help, or says what is wrong.
    parser = Parser.of(f"plot {kind}", KINDS[kind], args)
    formats = "An .html file." if kind == "html" else "A .png, .pdf or .svg file."
    parser.add_argument("--output", required=True, help=formats)
    if kind == "confusion":
        parser.add_argument("report", help="A .json report from evaluate.")
        parser.add_argument("--classifier", help="One of the report's. By default, its first.")
        flags = parser.parse()
        plots.confusion_matrix(flags["report"], flags["output"], classifier=flags["classifier"])
    elif kind == "shares":
        parser.add_argument("report", help="A .json report from evaluate or compare with --shares.")
        parser.add_argument("--metrics", type=list[str] | None, help="One for each panel.")
        flags = parser.parse()
        plots.share_curves(flags["report"], flags["output"], metrics=flags["metrics"])
    elif kind == "loss":
        parser.add_argument("run", help="A run's folder, or its metrics.csv.")
        flags = parser.parse()
        plots.loss_curve(flags["run"], flags["output"])
    else:
        _draw_map(kind, flags := _parse_map(kind, parser))
    inputs.logger.info("Wrote %s.", flags["output"])


def _parse_map(kind: str, parser: Parser) -> Flags:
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
    return inputs.parse_with_graph(parser, "--graph")


def _draw_map(kind: str, flags: Flags) -> None:
    from pyg_deepwalk.plots.figures import check_picture
    from pyg_deepwalk.plots.webpage import check_page

    names, column = flags["names"], flags["name_column"]
    if names is None and column is not None:
        raise InputError("--name_column describes a file. Name it with --names.")
    check = check_page if kind == "html" else check_picture
    check(flags["output"], *inputs.input_paths(flags))
    vectors = pyg_deepwalk.Embeddings.load(flags["vectors"])
    data = inputs.load_inputs(flags, vectors)
    how = flags.keywords(Projection, Captions)
    how.update(path=flags["output"], graph=data)
    how["label"] = flags["legend"] or ("Log of monthly visits" if flags["traffic"] else None)
    if kind != "html":
        before = _untrained(vectors) if flags["before"] else None
        plots.node_map(vectors=vectors, method=kind, before=before, **how)
    else:
        if names is not None:
            names = readers.read_names(names, data.graph.ids, column=column, encoding=data.encoding)
        how["graph_name"] = flags["graph"] and Path(flags["graph"]).name
        plots.html_report(vectors, None, names=names, reports=flags["reports"], **how)


def _untrained(vectors: "pyg_deepwalk.Embeddings") -> "pyg_deepwalk.Embeddings":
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
