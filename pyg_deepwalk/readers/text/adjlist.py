"""Adjacency lists: a node and then its neighbours on each line."""

import numpy as np
import pyarrow.compute as pc

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.arrow import take, to_numpy
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.ids import Coded, Coder, number_ids
from pyg_deepwalk.readers.reading import RawEdges
from pyg_deepwalk.readers.text.dialects import read_metadata
from pyg_deepwalk.readers.text.layout import count_comments
from pyg_deepwalk.readers.text.stream import find_filler, read_lines, split


def read_adjacency_list(file: File, *unused: object) -> RawEdges:
    head = file.head()
    skip = count_comments(head)
    delimiter = {".csv": ",", ".tsv": "\t"}.get(file.suffix)
    coder, widths, tokens = Coder(), [np.empty(0, np.int32)], []
    for lines in read_lines(file, skip, long_lines=True):
        cells = split(take(lines, np.flatnonzero(~find_filler(lines))), delimiter)
        widths.append(to_numpy(pc.list_value_length(cells)))
        tokens.append(cells.flatten())
    coder.add(tokens)
    column, width = coder.finish(), np.concatenate(widths)
    owner = np.repeat(np.cumsum(width) - width, width)
    filled = to_numpy(pc.binary_length(column.values))[column.codes] > 0
    if not filled[owner][filled].all():
        raise InputError(f"{file}: a line has neighbours but no node. Start it with the node's id.")
    is_edge = filled & (owner != np.arange(len(owner)))
    parts = (owner[is_edge], is_edge, filled)
    ids, (source, target, _) = number_ids(*(Coded(column.values, column.codes[p]) for p in parts))
    return RawEdges(source, target, ids, directed=read_metadata(head[:skip]).directed)
