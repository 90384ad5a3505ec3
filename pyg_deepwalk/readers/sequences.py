"""Files of sequences, such as baskets, sessions or exported walks."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import PAD, Graph
from pyg_deepwalk.core.matching import number_sequences
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.core.types import StrPath, is_path
from pyg_deepwalk.io.spreadsheet import unescape
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.logs import EdgeRows

logger = logging.getLogger(__name__)


def read_sequences(path: StrPath, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Yields each line's ids, separated by commas in a .csv, tabs in a .tsv, or else spaces."""
    file = File.at(path, encoding)
    file.refuse_foreign()
    delimiter = {".csv": ",", ".tsv": "\t"}.get(file.suffix)
    _check_delimiter(file, delimiter)
    with file.parsed_as("sequences"), file.text() as stream:
        lines = (line for line in stream if not line.startswith(("# ", "sep=")))
        if delimiter is None:
            yield from filter(None, map(str.split, lines))
            return
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            if ids := [unescape(cell) for cell in map(str.strip, row) if cell]:
                yield ids


def refuse_table(path: StrPath, nodes: np.ndarray) -> None:
    """Refuses numbered lines that are a table under a header, as a log of sessions and items is."""
    lengths = np.diff(np.flatnonzero(nodes == PAD), prepend=-1) - 1
    if len(lengths) > 3 and np.ptp(lengths) == 0:
        first, rest = np.split(nodes, [lengths[0]])
        if not np.isin(rest, first).any():
            raise InputError(
                f"{path} seems to be a table with a header, and not one sequence to a line. Put "
                "each sequence's ids on one line, or drop --sequences to read it as edges."
            )


def _check_delimiter(file: File, delimiter: str | None) -> None:
    """Refuses a file that has another separator, whose lines would each be read as one id."""
    lines = [re.sub(r'"[^"]*"', "x", line) for line in file.head()]
    gaps = sum(max(len(line.split(delimiter)) - 1, 0) for line in lines)
    for other in ",;\t".replace(delimiter or "\t", ""):
        if sum(line.strip().count(other) for line in lines) >= max(gaps, 1):
            raise InputError(
                f"{file} seems to separate its ids with {other!r}. Use commas in a .csv file, "
                "tabs in a .tsv file, or spaces in any other."
            )


def load_sequences(source: Any, encoding: str) -> tuple[Graph, EdgeRows, np.ndarray]:
    """Returns the graph of a file's or an iterable's sequences, their steps, and their nodes.

    The graph joins the ids that follow each other, weighted by how often they do.
    """

    if is_path(source):
        nodes, ids = number_sequences(read_sequences(source, encoding))
        refuse_table(source, nodes)
    elif isinstance(source, Iterable):
        nodes, ids = number_sequences(source)
    else:
        raise InputError(f"A {type(source).__name__} holds no sequences. Give lists of ids.")
    within = (nodes[:-1] != PAD) & (nodes[1:] != PAD)
    counts = np.ones(within.sum(), np.float32)
    sizes = (f"{size:,}" for size in ((nodes == PAD).sum(), len(counts), len(ids)))
    logger.info("Read %s sequences, with %s steps among %s ids.", *sizes)
    rows = EdgeRows(nodes[:-1][within], nodes[1:][within], counts)
    graph = clean_graph(rows.source, rows.target, counts, ids=ids, events=True)
    return graph, rows, nodes
