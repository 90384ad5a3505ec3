"""The flags that several commands share, and what they load. Heavy libraries load on use."""

from __future__ import annotations

import argparse
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.readers.options import LabelOptions, ReadOptions

if TYPE_CHECKING:
    from pyg_deepwalk.core.graph import Graph
    from pyg_deepwalk.core.labels import Labels
    from pyg_deepwalk.embeddings.vectors import Embeddings
    from pyg_deepwalk.readers.source import Source

VECTORS_HELP = "Vectors of any method with their ids, a saved model, or a checkpoint."
#: For ``add_argument``: a flag that stands alone, or takes true or false like all others.
SWITCH: dict[str, Any] = {"type": bool, "nargs": "?", "const": True, "default": False}


def add_graph(parser: Parser, name: str = "graph", **how: Any) -> None:
    """Adds the graph, as ``graph`` or ``--graph``, and the flags for reading it."""
    parser.add_argument(name, help="A graph file, or a dataset's name.", **how)
    parser.add_class_arguments(ReadOptions)


def add_labels(parser: Parser) -> None:
    """Adds ``--labels``, ``--traffic`` and ``--label.*``."""
    parser.add_argument("--labels", help="A file of ids and labels. By default, a dataset's own.")
    parser.add_argument(
        "--traffic", **SWITCH, help="Take a Wikipedia dataset's log visits as a numeric label."
    )
    parser.add_class_arguments(LabelOptions, "label", as_group=False)  # No --label of its own.


def add_list(parser: Parser, flag: str, kind: type, help: str) -> None:
    """Adds a flag that takes ``a b``, ``a,b`` or ``[a,b]``, and is ``None`` if it is not given."""

    class Split(argparse.Action):
        def __call__(self, _: Any, namespace: Any, words: Any, option: Any = None) -> None:
            items = " ".join(words).strip("[]").replace(",", " ").split()
            try:
                setattr(namespace, self.dest, [kind(item) for item in items])
            except ValueError:
                parser.error(f"{flag} takes numbers of type {kind.__name__}, not {items}.")

    parser.add_argument(flag, nargs="+", action=Split, help=help)


def pop_fields(options: dict[str, Any], kind: Any) -> dict[str, Any]:
    """Takes the fields of a dataclass out of the parsed options."""
    return {item.name: options.pop(item.name) for item in fields(kind) if item.name in options}


def input_paths(options: dict[str, Any]) -> list[str]:
    """Returns the ``graph``, ``labels`` and ``vectors`` that an output must not replace."""
    return [options[name] for name in ("graph", "labels", "vectors") if options.get(name)]


def load_inputs(
    options: dict[str, Any], vectors: Embeddings | None = None, *, need_labels: bool = False
) -> Source:
    """Takes the flags of :func:`add_graph` and :func:`add_labels` out of ``options`` and loads.

    With no graph, the labels follow the ids of ``vectors``, in a graph that has no edges.
    """
    from pyg_deepwalk.readers.source import load_source

    source, reading = options.pop("graph"), ReadOptions(**pop_fields(options, ReadOptions))
    labels, label = options.pop("labels", None), LabelOptions(**options.pop("label", {}))
    traffic = options.pop("traffic", False)
    if labels is None and label != LabelOptions():
        raise InputError("The --label.* flags describe a file. Name it with --labels.")
    if source is None and vectors is not None:
        if reading.describe_edges:
            raise InputError("The flags for reading describe a graph. Give --graph, or drop them.")
        data = load_source(_without_edges(vectors), reading, labels, label)
    else:
        data = load_source(source, reading, labels, label)
    if traffic:
        if labels is not None:
            raise InputError("--traffic and --labels both name the labels. Give one of them.")
        data = replace(data, labels=_log_traffic(data))
    if need_labels and data.labels is None:
        where = f"{source} has no labels" if source else "There are no labels"
        other = "" if source else ", or a dataset's name with --graph"
        raise InputError(f"{where}. Give a file of them with --labels{other}.")
    return data


def _without_edges(vectors: Embeddings) -> Graph:
    import numpy as np

    from pyg_deepwalk.core.graph import Graph
    from pyg_deepwalk.io.ids import id_text

    # Splits go by row, and two methods' files must get the same splits in whatever order they are.
    ids = sorted(vectors.ids, key=lambda node: (len(text := id_text(node)), text))
    return Graph.from_edge_index(np.empty((2, 0), np.int64), ids=ids)


def _log_traffic(data: Source) -> Labels:
    import numpy as np

    if data.traffic is None:
        raise InputError("Only chameleon, crocodile and squirrel have traffic. Drop --traffic.")
    return replace(data.traffic, y=np.log(data.traffic.y))
