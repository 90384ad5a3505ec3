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

_REMEDIES = {
    "matrix": 'format="matrix" for an adjacency matrix',
    "pyg": 'format="pyg" for an edge_index',
    "edgelist": 'format="edgelist" for one edge to a row',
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
    kinds = _formats(values, is_tensor(array), options)
    if len(kinds) > 1:
        raise InputError(
            f"{name} has the shape {list(values.shape)}, which is ambiguous. "
            f"Give {', or '.join(_REMEDIES[kind] for kind in kinds)}."
        )
    if kinds == ["matrix"]:
        return read_matrix(values, name, options)
    if kinds == ["pyg"]:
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
    name = "The list"
    rows = list(map(to_list, source))
    widths = {len(row) if isinstance(row, list | tuple) else 0 for row in rows}
    if len(widths) > 1 or min(widths, default=2) < 2:
        raise InputError(
            f"{name} holds neither pairs nor triples. Give sequences=True if each item is a list "
            "of ids, or else give (source, target) or (source, target, weight) for each edge."
        )
    if rows and (widths != {2} or options.format) and isinstance(rows[0], list):
        numbers = all(isinstance(cell, Real) for row in rows for cell in row)
        if numbers and (len(rows) <= len(rows[0]) or options.format):
            return read_array(np.array(rows), name, options)
    if widths == {3} and all(isinstance(row[2], dict) for row in rows):  # As networkx lists them.
        wanted = options.weight_attribute()
        weighted = any(wanted in row[2] for row in rows)
        rows = [(a, b, more.get(wanted, 1))[: 2 + weighted] for a, b, more in rows]
        names = ["source", "target", wanted][: 2 + weighted]
        return FrameTable(pd.DataFrame(rows, columns=names, dtype=object), name)
    if max(widths, default=0) > 3 and not options.describe_edges:
        raise InputError(
            f"{name} has {max(widths)} values to an item. Give sequences=True if they are all ids, "
            "or else choose two with columns=[0, 1]."
        )
    frame = pd.DataFrame(rows, columns=range(max(widths, default=2)), dtype=object)
    return _read_rows(frame, name, options)


def _formats(values: np.ndarray, from_torch: bool, options: ReadOptions) -> list[str]:
    """Returns the formats that an array of this shape may have, the likeliest first."""
    height, width = values.shape
    if options.format in _REMEDIES:
        return [options.format]
    if values.dtype.kind not in "biuf" or options.columns:
        return ["edgelist"]
    whole = values.dtype.kind in "iu"
    if whole and height == 2 and (from_torch or (width > 3 and values.max() > 1)):
        return ["pyg"]
    if values.dtype == bool:
        return ["matrix"]
    if height == width and (width > 3 or (not values.trace() and (values == values.T).all())):
        return ["matrix"]
    binary = values.size > 2 and np.isin(values[:, :2], (0, 1)).all()
    if width in (2, 3) and height != width and not binary and not (whole and height == 2):
        return ["edgelist"]
    kinds = ["matrix", "edgelist"] if binary or width > 3 else ["edgelist", "matrix"]
    return ["pyg", *kinds] if whole and height == 2 else kinds


def _read_rows(frame: Any, name: str, options: ReadOptions) -> RawEdges | Table:
    """Pairs are edges, and a number beside a pair is its weight."""
    width = frame.shape[1]
    weighted = width == 3 and all(isinstance(cell, Real) for cell in frame[2].head())
    if weighted and options.columns is None and options.weight in ("auto", None):
        refuse_triples(FrameTable(frame, name))
    if width == 2 or (weighted and 2 not in (options.columns or ())):
        frame.columns = ["source", "target", "weight"][:width]
    return FrameTable(frame, name)
