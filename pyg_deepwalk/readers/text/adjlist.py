"""Adjacency lists: a node and then its neighbours on each line."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.io.arrow import take, to_numpy
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.ids import Coded, Coder, number_ids
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.text.dialects import count_line, read_metadata
from pyg_deepwalk.readers.text.layout import count_comments
from pyg_deepwalk.readers.text.stream import find_filler, read_lines, split


def read_adjacency_list(file: File, options: ReadOptions) -> RawEdges:
    head = file.head()
    count_line(file, head, header=False)  # It refuses METIS.
    skip = count_comments(head)
    delimiter = options.delimiter or {".csv": ",", ".tsv": "\t"}.get(file.suffix)
    coder, widths, tokens = Coder(), [np.empty(0, np.int32)], []
    for lines in read_lines(file, skip, long_lines=True):
        filled = take(lines, np.flatnonzero(~find_filler(lines)))
        cells = split(filled, None if delimiter == " " else delimiter)
        widths.append(to_numpy(pc.list_value_length(cells)))
        tokens.append(cells.flatten())
    coder.add(tokens)
    column, width = coder.finish(), np.concatenate(widths)
    owner = np.repeat(np.cumsum(width) - width, width)
    filled = to_numpy(pc.binary_length(column.values))[column.codes] > 0
    if not filled[owner][filled].all():
        raise InputError(f"{file}: a line has neighbours but no node. Start it with the node's id.")
    is_edge = filled & (owner != np.arange(len(owner)))
    directed = read_metadata(head[:skip]).directed
    heads, codes = filled & ~is_edge, column.codes
    sources, targets = (Coded(column.values, codes[part]) for part in (owner[is_edge], is_edge))
    if options.bipartite:
        first, (source, _listed) = number_ids(sources, Coded(column.values, codes[heads]))
        second, (target,) = number_ids(targets)
        return replace(RawEdges.of_two_kinds(source, target, first, second), directed=directed)
    ids, (source, target, listed) = number_ids(sources, targets, Coded(column.values, codes[heads]))
    loops = np.flatnonzero(source == target)
    if options.bipartite is None and len(loops) and len(np.unique(listed)) < len(ids):
        raise InputError(
            f"{file}: {quote(ids[source[loops[0]]])} is in its own list. Give --bipartite true if "
            "each line is a user and their items, or --bipartite false if all are one kind of node."
        )
    return RawEdges(source, target, ids, directed=directed)
