"""Lists, NumPy arrays and tensors, whose shape says what they hold."""

import io
from collections.abc import Mapping
from numbers import Real
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd
from scipy import sparse

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy, is_adjacency
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.core.types import is_tensor, to_list
from pyg_deepwalk.io.sizes import require_unpacking
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.ends import refuse_triples
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.frames import FrameTable
from pyg_deepwalk.readers.matrices import read_matrix
from pyg_deepwalk.readers.objects import edges_of
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.table import Table

_MEANINGS = {
    "pyg": "an edge_index",
    "edgelist": "one edge to a row",
    "matrix": "an adjacency matrix",
}


def read_array(array: Any, name: str, options: ReadOptions) -> RawEdges | Table:
    """Reads rows of edges, an ``edge_index`` or an adjacency matrix."""
    if is_adjacency(array):
        return edges_of(Graph.from_edge_index(array), options.weight_attribute() and "weight")
    values = as_numpy(array)
    if values.dtype.names:
        return FrameTable(pd.DataFrame(values), name)
    if values.ndim != 2:
        raise InputError(f"{name} has the shape {list(values.shape)}. Give pairs or a matrix.")
    kind = options.format if options.format in _MEANINGS else _format(array, name, options)
    if kind == "matrix":
        return read_matrix(values, name, options)
    if kind == "pyg":
        return edges_of(Graph.from_edge_index(array), None)
    return _read_rows(pd.DataFrame(values), name, options)


def read_numpy(file: File, options: ReadOptions) -> RawEdges | Table:
    """Reads the file of SciPy's ``save_npz``, or one array that NumPy saved."""
    with file.binary() as stream, file.parsed_as("a SciPy sparse matrix or one NumPy array"):
        if is_zipfile(content := io.BytesIO(stream.read())):
            require_unpacking(ZipFile(content), str(file))
        content.seek(0)
        saved = np.load(content)
        if isinstance(saved, Mapping) and "format" in saved:
            content.seek(0)
            matrix = sparse.load_npz(content)
            getattr(matrix, "check_format", tuple)()  # Conversions trust the indices.
            return read_matrix(matrix, str(file), options)
        if len(arrays := list(saved.values()) if isinstance(saved, Mapping) else [saved]) != 1:
            raise InputError(f"{file} holds {some(saved.files)}. Save the graph alone.")
    return read_array(arrays[0], str(file), options)


def read_list(source: Any, options: ReadOptions) -> RawEdges | Table:
    """Reads tuples as edges. Lists of numbers may also be an ``edge_index`` or a matrix."""
    name, rows = "The list", list(map(to_list, source))
    width, *others = {len(row) if isinstance(row, list | tuple) else 0 for row in rows} or {2}
    wide = rows and (2 < width >= len(rows) or options.format)
    if wide and not others and all(type(r) is list and _are_numbers(r) for r in rows):
        return read_array(np.array(rows), name, options)
    if others or width < 2 or (width > 3 and not options.describe_edges):
        raise InputError(
            f"{name} holds neither pairs nor triples. Give sequences=True if each item is a list "
            "of ids, or else give (source, target) or (source, target, weight) for each edge."
        )
    if rows and isinstance(rows[0][-1], dict):
        raise InputError(f"{name} has attributes, as networkx lists them. Give the graph itself.")
    return _read_rows(pd.DataFrame(rows, columns=range(width), dtype=object), name, options)


def _format(array: Any, name: str, options: ReadOptions) -> str:
    """Returns the one format that fits an array's shape, or asks."""
    height, width = (values := as_numpy(array)).shape
    if values.dtype.kind not in "biuf" or options.columns:
        return "edgelist"
    if (pairs := values.dtype.kind in "iu" and height == 2) and is_tensor(array):
        return "pyg"
    fits = {"pyg": pairs, "edgelist": width in (2, 3), "matrix": height == width}
    # Zeros and ones in any shape may be the matrix of a bipartite graph.
    ends = values if pairs else values[:, :2]
    binary = height != width and values.size > 2 and np.isin(ends, (0, 1)).all()
    if sum(fits.values()) == 1 and not binary:
        return max(fits, key=fits.__getitem__)
    likely = "matrix" if binary or not any(fits.values()) else None
    kinds = sorted(_MEANINGS, key=lambda kind: (kind != likely, not fits[kind]))
    remedy = ", or ".join(f'format="{kind}" for {_MEANINGS[kind]}' for kind in kinds)
    raise InputError(f"{name} has the ambiguous shape {[height, width]}. Give {remedy}.")


def _read_rows(frame: Any, name: str, options: ReadOptions) -> RawEdges | Table:
    """Pairs are edges, and a number beside a pair is its weight."""
    width = frame.shape[1]
    weighted = width == 3 and _are_numbers(frame[2].head())
    if weighted and options.columns is None and options.weight in ("auto", None):
        refuse_triples(FrameTable(frame, name))
    if width == 2 or (weighted and 2 not in (options.columns or ())):
        frame.columns = ["source", "target", "weight"][:width]
    return FrameTable(frame, name)


def _are_numbers(cells: Any) -> bool:
    return all(isinstance(cell, Real) for cell in cells)
