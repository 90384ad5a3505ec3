"""A file or an object of edges to one clean graph, with a line on what was understood."""

import logging
import math
import sys
from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.merge import clean_and_count
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.core.types import is_data, is_instance, is_path, is_table
from pyg_deepwalk.io.arrow import release_memory
from pyg_deepwalk.readers import edgelist, hetero, objects, typed
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.ids import number_as_met
from pyg_deepwalk.readers.logs import weights_of, with_times
from pyg_deepwalk.readers.options import FORMATS, ReadOptions
from pyg_deepwalk.readers.reading import EdgeRows, RawEdges, Reading
from pyg_deepwalk.readers.summary import summarise

logger = logging.getLogger(__name__)
_SUFFIXES = {suffix: name for name, (suffixes, _) in FORMATS.items() for suffix in suffixes}


def load_edges(
    source: Any, options: ReadOptions, like: Reading | None, known_ids: Sequence[Hashable]
) -> tuple[Graph, Reading]:
    """Reads a file or an object of edges. The arguments are those of ``load_graph``."""
    options, known = _following(options, like), IdIndex(known_ids)
    if like is not None and (options.columns is not None or options.time is not None):
        like = replace(like, log=True)
    name, edges = _read_edges(source, options, like, known)
    _check_found(name, edges, options, like)
    directed = edges.directed if options.directed is None else options.directed
    counted = edges.weight is None and (options.weight == "count" or edges.time is not None)
    if counted:
        edges.weight = np.ones(len(edges.source), np.float32)
    if directed and edges.two_way is not None:
        _add_reverses(edges, edges.two_way)
    if len(known.ids):
        _adopt_ids(edges, known)
    release_memory()
    weights = "count" if counted else "none" if edges.weight is None else "column"
    reading = Reading("", directed, weights, edges.prefixes, edges.columns, edges.weight_column)
    relations = typed.following(name, edges, like)
    reading = replace(reading, relations=relations, types=edges.types, unused=edges.unused)
    reading = _with_rows(reading, edges, options, like)
    weight = None if reading.rows is None else weights_of(reading.rows, reading)
    graph, cleaning = clean_and_count(edges.source, edges.target, weight, edges.ids, directed)
    if not graph.num_edges and like is None:
        skipped = f" ({', '.join(edges.notes)})" if edges.notes else ""
        raise InputError(
            f"{name} has no edges between two nodes{skipped}. There is nothing to train on."
        )
    summary = f"{name}: {summarise(graph, reading, cleaning, edges)}."
    logger.info("%s", summary)
    return graph, replace(reading, summary=summary)


def _with_rows(
    reading: Reading, edges: RawEdges, options: ReadOptions, like: Reading | None
) -> Reading:
    """Adds the weighted rows and their times. Later rows without times count as the latest."""
    reading = replace(reading, log=edges.log, id_separator=edges.id_separator)
    if edges.weight is None:
        return reading
    rows = EdgeRows(edges.source, edges.target, edges.weight, edges.time)
    before = like or Reading()
    reading = replace(
        reading,
        time_column=before.time_column if edges.time is None else edges.time_column,
        time_format=edges.time_format or before.time_format,
        half_life=before.half_life,
        latest_time=before.latest_time,
        rows=rows,
    )
    if edges.time is None:
        return reading
    half_life = options.half_life or ((like.half_life or math.inf) if like else None)
    reading = with_times(reading, rows, len(edges.ids), half_life)
    if half_life is None:
        edges.notes.append("the decay was chosen on the latest rows")
    return reading


def _following(options: ReadOptions, like: Reading | None) -> ReadOptions:
    if like is None:
        return options
    weight = {"none": None, "count": "count", "column": "auto"}[like.weights]
    return replace(
        options,
        weight=weight if options.weight == "auto" else options.weight,
        directed=like.directed if options.directed is None else options.directed,
        bipartite=bool(like.prefixes) if options.bipartite is None else options.bipartite,
    )


def _read_edges(
    source: Any, options: ReadOptions, like: Reading | None, known: IdIndex
) -> tuple[str, RawEdges]:
    if is_path(source):
        file = File.at(source, options.encoding, options.sheet)
        format = options.format or _SUFFIXES.get(file.suffix)
        if _SUFFIXES.get(file.suffix) == "npz" and format in ("matrix", "edgelist", "pyg"):
            format = "npz"  # The option says what the array holds.
        if not format:
            file.refuse_foreign()
        read = resolve_name(f"{__package__}.{FORMATS[format or 'edgelist'][1]}")
        return str(file), read(file, options, like, known)
    if is_table(source):
        from pyg_deepwalk.readers.frames import FrameTable, as_frame

        table = FrameTable(as_frame(source)).with_labels(options.format == "matrix")
        return table.name, edgelist.read_edge_table(table, options, like)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source):
        from pyg_deepwalk.readers.matrices import read_matrix

        return "The matrix", read_matrix(source, "The matrix", options, like)
    if is_instance(source, "networkx", "Graph"):
        return "The graph", objects.read_networkx(source, "The graph", options, like)
    if is_data(source):
        return "The Data", objects.read_data(source, options)
    if stores := hetero.stores_of(source):
        return "The HeteroData", hetero.read_stores(stores, options)
    if hasattr(source, "shape") and not hasattr(source, "items"):
        from pyg_deepwalk.readers.arrays import read_array

        return "The array", read_array(source, "The array", options, like)
    if isinstance(source, Sequence | Set | Iterator) or type(source).__name__.endswith("DataView"):
        from pyg_deepwalk.readers.arrays import read_list

        return "The list", read_list(source, options, like)
    raise InputError(
        f"A {type(source).__name__} cannot be read as a graph. Give a file's path, a PyG Data, "
        "a networkx graph, a matrix, a DataFrame or a list of pairs."
    )


def _check_found(name: str, edges: RawEdges, options: ReadOptions, like: Reading | None) -> None:
    """Refuses a source that lacks what was asked of it."""
    if options.bipartite and edges.prefixes is None and like is None:
        raise InputError(f"{name} has no two columns to take as kinds of node. Drop --bipartite.")
    if options.types and edges.types is None:
        raise InputError(f"{name} is not a table with columns of types. Drop --types.")
    if edges.time is None and options.time is not None:
        raise InputError(f"{name} is not a table with a column of times. Drop --time.")
    if edges.time is None and (options.half_life or options.time_format):
        raise InputError(f"{name}: half_life and time_format need a column of times. Give --time.")
    if edges.weight is not None or options.weight in (None, "count") or not len(edges.source):
        return
    if options.weight != "auto":
        others = f"one of {some(edges.unused, 8)}, or " if edges.unused else ""
        raise InputError(f"{name} has no weights {options.weight!r}. Give --weight {others}none.")
    if like is not None:
        raise InputError(
            f"{name} has no weights, but the earlier graph had them in {like.weight_column!r}. "
            "Add them, or give --weight count for a weight of 1 a row."
        )


def _add_reverses(edges: RawEdges, mask: np.ndarray) -> None:
    source, target = edges.source, edges.target
    mask = mask & (source != target)
    edges.source, edges.target = np.r_[source, target[mask]], np.r_[target, source[mask]]
    if edges.weight is not None:
        edges.weight = np.r_[edges.weight, edges.weight[mask]]
    if edges.time is not None:
        edges.time = np.r_[edges.time, edges.time[mask]]


def _adopt_ids(edges: RawEdges, known: IdIndex) -> None:
    found = ((node, known.find(node)) for node in edges.ids)
    edges.ids, rows = number_as_met([node if row < 0 else known.ids[row] for node, row in found])
    edges.source, edges.target = rows[edges.source], rows[edges.target]
