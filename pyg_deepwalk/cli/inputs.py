"""What several commands share: their flags, what those load, and how a report is printed."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from pyg_deepwalk.cli.parser import Flags, Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.options import option_names
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.evaluation.options import PairOptions
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.readers.options import LabelOptions, ReadOptions

if TYPE_CHECKING:
    from pyg_deepwalk.embeddings.vectors import Embeddings
    from pyg_deepwalk.evaluation import Report
    from pyg_deepwalk.readers.source import Source

logger = logging.getLogger(__package__)
GRAPH_HELP = "A graph file, or a dataset's name."
MODEL_HELP = "A saved model or a checkpoint."
OUTPUT_HELP = "The file for the vectors: .parquet, .csv, .npz, .npy, or word2vec's .txt or .bin."
REPORT_HELP = "A file to save the report in: .json, .csv, .md or .tex."
VECTORS_HELP = "Vectors of any method with their ids, a saved model, or a checkpoint."


def parse_with_graph(parser: Parser, name: str = "graph", **how: bool) -> Flags:
    """Adds the graph, as ``graph`` or ``--graph``, its labels and how to read both, and parses."""
    parser.add_argument(name, help=GRAPH_HELP, **how)
    parser.add_argument("--labels", help="A file of ids and labels. By default, a dataset's own.")
    traffic = "Whether the label is the logarithm of a Wikipedia page's monthly visits."
    parser.add_argument("--traffic", type=bool, default=False, help=traffic)
    parser.add_options(ReadOptions)
    parser.add_options(LabelOptions, prefix="label.")
    return parser.parse()


def input_paths(flags: Flags) -> list[object]:
    """Returns the parsed options that may name a file, which an output must not replace."""
    return [flags[name] for name in ("graph", "labels", "vectors", "features", "init", "names")]


def load_inputs(
    flags: Flags, vectors: Embeddings | None = None, *, need_labels: bool = False
) -> Source:
    """Loads the graph and the labels that the flags of :func:`parse_with_graph` name.

    With no graph, the labels follow the ids of ``vectors``, in a graph that has no edges.
    """
    import numpy as np

    from pyg_deepwalk.evaluation.inputs import without_edges
    from pyg_deepwalk.links.sources import load_training_source

    source, reading = flags["graph"], flags.parsed(ReadOptions)
    labels, label = flags["labels"], flags.parsed(LabelOptions, "label.")
    if labels is None and label != LabelOptions():
        raise InputError("The --label.* flags describe a file. Name it with --labels.")
    if source is None and reading.describe_edges:
        raise InputError("The flags for reading describe a graph. Give --graph, or drop them.")
    source = without_edges(vectors) if source is None and vectors is not None else source
    data = load_training_source(source, reading, labels, label)
    if flags["traffic"]:
        if labels is not None:
            raise InputError("--traffic and --labels both name the labels. Give one of them.")
        if data.traffic is None:
            raise InputError("Only chameleon, crocodile and squirrel have traffic. Drop --traffic.")
        data = replace(data, labels=replace(data.traffic, y=np.log(data.traffic.y)))
    if need_labels and data.labels is None:
        where = f"{flags['graph']} has no labels" if flags["graph"] else "There are no labels"
        other = "" if flags["graph"] else ", or a dataset's name with --graph"
        raise InputError(f"{where}. Give a file of them with --labels{other}.")
    return data


class Printer:
    """Checks ``--output`` at once, and is later called with the report.

    Args:
        flags: The parsed flags, whose inputs the report will name.
        inputs: Further files that no output may replace.
        outputs: Further files that the command writes.
    """

    def __init__(
        self, flags: Flags, inputs: Iterable[object] = (), outputs: Iterable[StrPath | None] = ()
    ) -> None:
        from pyg_deepwalk.evaluation.report import check_report_path

        self.output, self.details = flags["output"], bool(flags["details"])
        names = "graph", "labels", "vectors", "features", "init", *option_names(PairOptions)
        self.sources = {name: flags[name] for name in names if flags[name]}
        self.sources |= {name: v for name, v in flags.given.items() if name.startswith("label.")}
        self.sources |= flags.keywords(ReadOptions)
        self.sources |= {"labels": "ln(traffic)"} if flags["traffic"] else {}
        if self.output is not None:
            check_report_path(self.output)
        check_outputs(self.output, *outputs, inputs=[*input_paths(flags), *inputs])

    def __call__(self, report: Report) -> None:
        report.settings.update(self.sources)
        print(report.to_text(details=self.details), flush=True)
        if self.output is not None:
            report.save(self.output)
