"""Adjacency matrices: SciPy's, Matrix Market and MATLAB."""

import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.io
from scipy import sparse

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.memory import require_memory
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.readers.edges import RawEdges, parse_weights
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.text.dialects import read_metadata

_GRAPH_NAMES = ("network", "a", "adj", "adjacency", "graph")
_LABELS = ("group", "groups", "label", "labels", "y", "gnd")
_CHECK_SIZE = "Check the size that it states."


def read_matrix(
    matrix: Any, name: str, options: ReadOptions, written: bool = False, two_kinds: bool = False
) -> RawEdges:
    """Takes a matrix's entries as edges. Ids count from 0, or as text from 1 if ``written``."""
    entries = sparse.coo_array(matrix)
    if entries.ndim != 2 or entries.dtype.kind not in "biuf":
        raise InputError(f"{name} is not a matrix of real numbers. Give an adjacency matrix.")
    height, width = entries.shape
    if height != width and options.bipartite is False:
        raise InputError(f"{name} is {height} by {width}, and not square. Give --bipartite true.")
    two_kinds = height != width or (two_kinds if options.bipartite is None else options.bipartite)
    sizes = (height, width) if two_kinds else (height,)
    needed = sum(sizes) * (80 if written or two_kinds else 16)  # Ids that are text take the most.
    require_memory(needed, f"{name} is {height:,} by {width:,}, and its nodes", _CHECK_SIZE)
    ids: list[Any] = [[str(i + 1) for i in range(n)] if written else range(n) for n in sizes]
    stored = entries.data != 0
    row, col, values = entries.row[stored], entries.col[stored], entries.data[stored]
    edges = RawEdges.of_two_kinds(row, col, *ids) if two_kinds else RawEdges(row, col, ids[0])
    edges.binary = bool((values == 1).all())
    if (not edges.binary or options.weight != "auto") and options.weight_attribute() == "weight":
        edges.weight_column = "weight"
        edges.weight = parse_weights(
            pa.array(values.astype(np.float64)),
            lambda i: f"{name}, entry ({row[i] + written}, {col[i] + written})",
        )
    return edges


def read_matrix_market(file: File, options: ReadOptions) -> RawEdges:
    with file.binary() as stream:
        # Network Repository's banner has one % where the standard has two.
        content = re.sub(rb"^(\xef\xbb\xbf)?%+", b"%%", stream.read(), count=1)
    comments = re.findall(rb"\A(?:\s*%.*)*", content[:1_000_000])[0]
    # SciPy ends a number without a word at any character that it does not expect.
    body = content[len(comments) :].translate(bytes.maketrans(b"dD", b"ee"))
    if odd := body.translate(None, b"0123456789.eE+- \t\r\nNaIinf\x1a"):
        line = content.count(b"\n", 0, len(comments) + body.index(odd[:1])) + 1
        raise InputError(
            f"{file}, line {line}: {odd[:1].decode('latin-1')!r} cannot be read as part of a "
            "number. Write numbers with a decimal point, and spaces between them."
        )
    content = re.sub(rb"(?i)\binteger\b", b"real", comments, count=1) + body
    with file.parsed_as("Matrix Market"):
        claimed = scipy.io.mminfo(io.BytesIO(content))[2]
        require_memory(16 * claimed, f"{file} states {claimed:,} entries, which", _CHECK_SIZE)
        matrix = scipy.io.mmread(io.BytesIO(content.rstrip() + b"\n"), spmatrix=False)
    said = read_metadata(content[:10_000].decode("latin-1").splitlines())
    edges = read_matrix(matrix, str(file), options, True, said.bipartite)
    edges.directed = said.directed
    return edges


def read_matlab(file: File, options: ReadOptions) -> RawEdges:
    matrices = {name: m for name, m in _load_matlab(file).items() if min(m.shape) > 1}
    usual = [name for name in matrices if name.lower() in _GRAPH_NAMES]
    usual = usual or [name for name, m in matrices.items() if m.shape[0] == m.shape[1]]
    found = options.columns or usual or [name for name, m in matrices.items() if sparse.issparse(m)]
    name = _only(file, found, matrices, 'the graph? Name it with --columns "[name]"')
    return read_matrix(matrices[name], f"{file}, {name}", options)


def read_matlab_labels(file: File, column: int | str | None) -> dict[str, np.ndarray]:
    """Returns columns of row numbers and of their labels, from a vector or a 0/1 matrix."""
    matrices = _load_matlab(file)
    found = [column] if column else [name for name in matrices if name.lower() in _LABELS]
    name = _only(file, found, matrices, "the labels? Name it with column (--label.column)")
    if min((matrix := matrices[name]).shape) == 1:
        labels = (matrix.toarray() if sparse.issparse(matrix) else matrix).ravel()
        return {"id": np.arange(len(labels)), name: labels}
    rows, classes, values = sparse.find(matrix)
    if (values != 1).any():
        raise InputError(f"{file}: {name} is not a matrix of 0 and 1. Name another variable.")
    return {"id": rows, name: classes}


def _only(file: File, found: list[Any], matrices: dict[str, Any], question: str) -> Any:
    if len(found) != 1 or found[0] not in matrices:
        raise InputError(f"{file} has {some([*matrices], 8) or 'no matrix'}. Which is {question}.")
    return found[0]


def _load_matlab(file: File) -> dict[str, Any]:
    """Returns the arrays of numbers, also from structures such as SuiteSparse's ``Problem``."""
    with file.binary() as stream, file.parsed_as("a MATLAB file of version 7 or earlier"):
        saved = scipy.io.loadmat(io.BytesIO(stream.read()), spmatrix=False)
    found = {name: value for name, value in saved.items() if getattr(value, "ndim", 0) == 2}
    for structure in [value for value in found.values() if value.dtype.names and value.size == 1]:
        found |= {field: structure[0, 0][field] for field in structure.dtype.names}
    numbers = {name: m for name, m in found.items() if m.ndim == 2 and m.dtype.kind in "biuf"}
    return {name: m for name, m in numbers.items() if max(m.shape) > 1}
