"""What SNAP, KONECT, networkx and others write into a text file besides its edges."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow.compute as pc

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.arrow import matches
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.table import Rows, Table

_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+(\w+)")
_DIRECTED = re.compile(r"[#%]+\s*(kind:\s*)?directed\b(\s*$|[\w ]*(graph|network))", re.IGNORECASE)
_BIPARTITE = re.compile(r"%+\s*kind:.*\bbipartite\b", re.IGNORECASE)
_AS_EDGE_LIST = "Save it as an edge list, with a source and a target on each line."
_DIMACS = re.compile(r"(c\s.*\n|\s*\n)*p\s+[a-z]+\s+\d+\s+\d+\s")


class Metadata(NamedTuple):
    """What the comments on top of a file say. ``names`` are those of KONECT's columns."""

    directed: bool = False
    bipartite: bool = False
    names: tuple[str, ...] = ()


def read_metadata(preamble: list[str]) -> Metadata:
    if preamble and (konect := _KONECT.match(preamble[0])):
        third = "multiplicity" if konect[2] == "unweighted" else "weight"
        names = "source", "target", third, "time"
        return Metadata(konect[1] == "asym", konect[1] == "bip", names)
    return Metadata(any(map(_DIRECTED.match, preamble)), any(map(_BIPARTITE.match, preamble)))


class NetworkxTable(Table):
    """Lines that end in a dictionary of attributes, of which ``weight`` is the third column."""

    is_text = True

    def __init__(self, file: File, lines: Table, weight: str | None) -> None:
        with file.text() as text:
            blocks = iter(lambda: "".join(text.readlines(1 << 20)), "")
            found = weight is not None and any(f"'{weight}': " in block for block in blocks)
        self.name, self.sample, self._lines = lines.name, [], lines
        self.names = ["source", "target", str(weight)][: 2 + found]

    def read(self, coded: Sequence[int], plain: Sequence[int] = ()) -> Rows:
        rows = self._lines.read(coded, [2])
        if (broken := ~matches(rows.plain[0], r"^\s*\{")).any():
            raise InputError(
                f"{rows.place(int(broken.argmax()))}: more than two ids come before the "
                "attributes. If ids contain spaces, separate the columns with tabs."
            )
        if plain:  # An edge without the attribute weighs 1, as in networkx.
            pattern = rf"[{{ ]'\Q{self.names[2]}\E': (?:np\.\w+\()?'?(?P<value>[^,')}}]*)"
            values = pc.struct_field(pc.extract_regex(rows.plain[0], pattern), "value")
            rows.plain[0] = values.fill_null("1")
        return rows


def count_line(file: File, head: list[str], header: bool | None) -> int | None:
    """Returns the line that counts the nodes and the edges below it, if there is one.

    It refuses DIMACS and METIS, whose lines would pass for edges or for adjacency lists.
    """
    if _DIMACS.match("".join(line.strip() + "\n" for line in head if line.strip("c \r\n"))):
        raise InputError(f"{file} is a DIMACS file. {_AS_EDGE_LIST}")
    lines = {i: re.split(r"[\s,;]+", line.strip(" \t\r\n,;")) for i, line in enumerate(head)}
    lines = {i: cells for i, cells in lines.items() if cells[0][:1] not in ("#", "%", "")}
    numbers = [[int(c) for c in row if c.isdecimal() and len(c) < 19] for row in lines.values()]
    if len(lines) < 2 or not all(numbers) or len(numbers[0]) != len(lines[top := min(lines)]):
        return None
    counts, *rows = numbers
    if 2 <= len(counts) <= 4 and _is_metis(file, top, counts, rows):
        raise InputError(f"{file} is a METIS file, whose lines omit their nodes. {_AS_EDGE_LIST}")
    if header is False or len(counts) not in (2, 3) or min(map(len, rows)) < 2:
        return None
    nodes, edges = max(counts[:-1]), counts[-1]  # A matrix gives its height and its width.
    fits = max(max(row[:2]) for row in rows) <= nodes and len(rows) <= 2 * edges
    if not fits or _size(file, top)[0] not in (edges, 2 * edges):
        return None
    # As an edge, its last number would be a node, or a weight.
    if header is None and len(counts) == len(rows[0]) and (edges <= nodes or len(counts) == 3):
        raise InputError(
            f"{file}, line {top + 1}: {nodes} and {edges} may be the numbers of nodes and edges. "
            "Give --header true if so, or --header false if the line is an edge."
        )
    return top


def _is_metis(file: File, top: int, counts: list[int], rows: list[list[int]]) -> bool:
    """Line i lists the neighbours of node i, so each edge stands twice."""
    (nodes, edges, *form), ragged = counts, len(set(map(len, [counts, *rows]))) > 1
    if any(form):  # Its digits say that there are weights among the neighbours.
        return ragged and form[0] in (1, 10, 11) and _size(file, top)[0] == nodes
    if nodes < len(rows) or not all(0 < node <= nodes for row in rows for node in row):
        return False
    near = ((i + 1, j) for i, row in enumerate(rows) for j in row if j <= len(rows))
    if not ragged and not all(i in rows[j - 1] for i, j in near):
        return False
    lines, cells = _size(file, top)
    return cells == 2 * edges and (lines == nodes or edges != lines < nodes)


def _size(file: File, top: int) -> tuple[int, int]:
    """Returns the numbers of lines and of words below ``top``, once the first lines fit."""
    lines = words = 0
    with file.text() as text:
        for line in islice(text, top + 1, None):
            if line.strip(" \t\r\n,;") and line[0] not in "#%":
                lines, words = lines + 1, words + len(line.split())
    return lines, words
