"""A file or an object of edges to one clean graph, with a line on what was understood."""

import logging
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
from pyg_deepwalk.readers import hetero, objects, typed
from pyg_deepwalk.readers.edgelist import read_table
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.grids import is_matrix, read_grid
from pyg_deepwalk.readers.kinds import apply_kinds, with_two_kinds
from pyg_deepwalk.readers.logs import EdgeRows, weights_of, with_half_life, with_latest
from pyg_deepwalk.readers.options import FORMATS, ReadOptions
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.readers.summary import summarise
from pyg_deepwalk.readers.table import Table
from pyg_deepwalk.readers.text.opening import open_text

logger = logging.getLogger(__name__)
_SUFFIXES = {suffix: name for name, (suffixes, _) in FORMATS.items() for suffix in suffixes}


def load_edges(
    source: Any, options: ReadOptions, earlier: EdgeSchema | None, known_ids: Sequence[Hashable]
) -> tuple[Graph, EdgeSchema, EdgeRows | None, dict[str, Any]]:
    """Returns a source's graph, its schema, its rows if it has weights, and its ``node_data``.

    The arguments are those of ``load_graph``.
    """
    options, known = earlier.settle(options) if earlier else options, IdIndex(known_ids)
    if earlier and options.columns:
        earlier = replace(earlier, skip_missing=True)
    name, edges, schema = _read(source, options, earlier, known)
    _check_found(name, edges, schema, options, earlier)
    directed = edges.directed if options.directed is None else options.directed
    weights = "none" if edges.weight is None else "column"
    if edges.weight is None and (options.weight == "count" or edges.time is not None):
        weights, edges.weight = "count", np.ones(len(edges.source), np.float32)
    if directed and edges.two_way is not None:
        edges = _with_reverses(edges, edges.two_way)
    if len(known.ids):
        rows = known.find_all(edges.ids).tolist()
        edges.rename([n if r < 0 else known.ids[r] for n, r in zip(edges.ids, rows, strict=True)])
    release_memory()
    schema = replace(schema, directed=directed, weights=weights, weight_column=edges.weight_column)
    schema = typed.with_types(name, edges, schema, options, earlier)
    listed = None
    if edges.weight is not None:
        listed = EdgeRows(edges.source, edges.target, edges.weight, edges.time)
    if earlier is not None:
        quantity = earlier.quantity_column or schema.quantity_column
        schema = replace(schema, time_column=earlier.time_column, quantity_column=quantity)
    elif edges.time is not None:
        schema = replace(schema, auto_half_life=options.half_life is None)
        schema = with_half_life(schema, edges.time, options.half_life)
    if edges.time is not None:
        schema = with_latest(schema, edges.time)
    ends, weight = (edges.source, edges.target), weights_of(listed, schema) if listed else None
    graph, cleaning = clean_and_count(*ends, weight, edges.ids, directed, edges.time is not None)
    if not graph.num_edges and earlier is None:
        skipped = f" ({', '.join(edges.notes)})" if edges.notes else ""
        raise InputError(
            f"{name} has no edges between two nodes{skipped}. There is nothing to train on."
        )
    graph = graph.with_types(edges.node_type, edges.type_names)
    summary = f"{name}: {summarise(graph, schema, cleaning, edges)}."
    logger.info("%s", summary)
    return graph, replace(schema, summary=summary), listed, edges.node_data


def _read(
    source: Any, options: ReadOptions, earlier: EdgeSchema | None, known: IdIndex
) -> tuple[str, RawEdges, EdgeSchema]:
    name, found = open_source(source, options, earlier)
    if isinstance(found, Table):
        if (earlier and not options.format) or not is_matrix(found, options):
            return name, *read_table(found, options, earlier, known)
        found = read_grid(found, options)
    if earlier and options.weight == "auto" and found.weight is None:
        if found.binary:
            found.weight, found.weight_column = np.ones(len(found.source), np.float32), "weight"
        elif earlier.weight_column in found.unused:
            return _read(source, replace(options, weight=earlier.weight_column), earlier, known)
    schema = replace(earlier or EdgeSchema(), unused=found.unused, columns=None)
    if found.two_kinds:
        schema = schema if schema.kinds else with_two_kinds(schema, prefixed=True)
        apply_kinds(name, found, schema, later=earlier is not None)
    return name, found, schema


def open_source(
    source: Any, options: ReadOptions, earlier: EdgeSchema | None
) -> tuple[str, RawEdges | Table]:
    """Returns what messages call a source, and what the reader of its format makes of it."""
    if is_path(source):
        file = File.at(source, options.encoding, options.sheet)
        by_name = _SUFFIXES.get(file.suffix)
        format = options.format or by_name
        if by_name in ("npz", "parquet") and format in ("matrix", "edgelist", "pyg"):
            format = by_name  # The option says what the file holds.
        if not format:
            file.refuse_foreign()
        if format is None or format in ("edgelist", "matrix"):
            return str(file), open_text(file, options, earlier)
        return str(file), resolve_name(f"{__package__}.{FORMATS[format][1]}")(file, options)
    if is_table(source):
        from pyg_deepwalk.readers.frames import FrameTable, as_frame

        table = FrameTable(as_frame(source)).with_labels(options.format == "matrix")
        return table.name, table
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source):
        from pyg_deepwalk.readers.matrices import read_matrix

        return "The matrix", read_matrix(source, "The matrix", options)
    if is_instance(source, "networkx", "Graph"):
        return "The graph", objects.read_networkx(source, "The graph", options)
    if is_data(source):
        return "The Data", objects.read_data(source, options)
    if stores := hetero.stores_of(source):
        return "The HeteroData", hetero.read_stores(stores, options)
    if hasattr(source, "shape") and not hasattr(source, "items"):
        from pyg_deepwalk.readers.arrays import read_array

        return "The array", read_array(source, "The array", options)
    if isinstance(source, Sequence | Set | Iterator) or type(source).__name__.endswith("DataView"):
        from pyg_deepwalk.readers.arrays import read_list

        return "The list", read_list(source, options)
    raise InputError(
        f"A {type(source).__name__} cannot be read as a graph. Give a file's path, a PyG Data, "
        "a networkx graph, a matrix, a DataFrame or a list of pairs."
    )


def _check_found(
    name: str, edges: RawEdges, schema: EdgeSchema, options: ReadOptions, earlier: EdgeSchema | None
) -> None:
    """Refuses a source that lacks what was asked of it."""
    if options.bipartite and len(edges.type_names) != 2 and earlier is None:
        raise InputError(f"{name} has no two columns to take as kinds of node. Drop --bipartite.")
    if options.types and not (schema.types or options.types_from_prefixes):
        raise InputError(f"{name} is not a table with columns of types. Drop --types.")
    if edges.time is None and options.time is not None:
        raise InputError(f"{name} is not a table with a column of times. Drop --time.")
    if edges.time is None and (options.half_life or options.time_format):
        raise InputError(f"{name}: half_life and time_format need a column of times. Give --time.")
    if earlier and earlier.weights == "none" and options.weight is not None:
        raise InputError("The earlier graph has no weights. Drop weight, or embed again with it.")
    if edges.weight is not None or options.weight in (None, "count") or not len(edges.source):
        return
    if options.weight != "auto":
        others = f"one of {some(edges.unused, 8)}, or " if edges.unused else ""
        raise InputError(f"{name} has no weights {options.weight!r}. Give --weight {others}none.")
    if earlier is not None:
        raise InputError(
            f"{name} has no weights, but the earlier graph had them in {earlier.weight_column!r}. "
            "Add them, or give --weight count for a weight of 1 a row."
        )


def _with_reverses(edges: RawEdges, mask: np.ndarray) -> RawEdges:
    size, again = len(mask), np.flatnonzero(mask & (edges.source != edges.target))
    both = edges.take(np.r_[np.arange(size), again])
    both.source[size:], both.target[size:] = edges.target[again], edges.source[again]
    return both
