"""Files whose first line gives the numbers of nodes and edges."""

import re
from itertools import islice

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.readers.files import File

_AS_EDGE_LIST = "Save it as an edge list, with a source and a target on each line."


def refuse_solver_format(file: File, head: list[str]) -> None:
    """Refuses DIMACS and METIS, whose lines would pass for edges or for adjacency lists."""
    first = next((line for line in head if not re.match(r"c\s|\s*$", line)), "")
    if re.match(r"p\s+[a-z]+\s+\d+\s+\d+\s*$", first):
        raise InputError(f"{file} is a DIMACS file. {_AS_EDGE_LIST}")
    top, counts, rows = _first_numbers(head)
    if not 2 <= len(counts) <= 4 or counts[0] < len(rows):
        return
    nodes, edges, *form = counts
    ragged = len({len(row) for row in (counts, *rows)}) > 1
    if any(form):  # Its digits say that there are weights among the neighbours.
        fits = ragged and form[0] in (1, 10, 11) and _size(file, top + 1)[0] == nodes
    elif _largest(rows, None) > nodes or any(0 in row for row in rows):
        fits = False
    else:  # Line i lists the neighbours of node i, so each edge stands twice.
        near = ((i + 1, j) for i, row in enumerate(rows) for j in row if j <= len(rows))
        fits = ragged or all(i in rows[j - 1] for i, j in near)
        if fits:
            lines, cells = _size(file, top + 1)
            fits = cells == 2 * edges and (lines == nodes or (lines < nodes and lines != edges))
    if fits:
        raise InputError(f"{file} is a METIS file, whose lines omit their nodes. {_AS_EDGE_LIST}")


def count_line(file: File, head: list[str], header: bool | None) -> int | None:
    """Returns the line that counts the nodes and the edges below it, if there is one."""
    top, counts, rows = _first_numbers(head)
    if header is False or not rows or len(counts) not in (2, 3):
        return None
    nodes, edges = max(counts[:-1]), counts[-1]  # A matrix gives its height and its width.
    if _largest(rows, 2) > nodes or 2 * edges < len(rows) or min(map(len, rows)) < 2:
        return None
    if _size(file, top + 1)[0] not in (edges, 2 * edges):
        return None
    # As an edge, its last number would be a node, or a weight.
    if header is None and len(counts) == len(rows[0]) and (edges <= nodes or len(counts) == 3):
        raise InputError(
            f"{file}, line {top + 1}: {nodes} and {edges} may be the numbers of nodes and edges. "
            "Give --header true if so, or --header false if the line is an edge."
        )
    return top


def _first_numbers(head: list[str]) -> tuple[int, list[int], list[list[int]]]:
    """Returns the first line's position and whole numbers, and those that start the later lines."""
    lines = [(i, re.split(r"[\s,;]+", line.strip(" \t\r\n,;"))) for i, line in enumerate(head)]
    lines = [(i, cells) for i, cells in lines if cells[0][:1] not in ("#", "%", "")]
    rows = [[int(c) for c in cells if c.isdecimal() and len(c) < 19] for _, cells in lines]
    if not lines or len(rows[0]) < len(lines[0][1]) or not all(rows):
        return 0, [], []
    return lines[0][0], rows[0], rows[1:]


def _largest(rows: list[list[int]], width: int | None) -> int:
    return max((max(row[:width]) for row in rows), default=0)


def _size(file: File, skip: int) -> tuple[int, int]:
    """Returns the numbers of lines and of words. It is called only once the first lines fit."""
    lines = words = 0
    with file.text() as text:
        for line in islice(text, skip, None):
            if line.strip(" \t\r\n,;") and line[0] not in "#%":
                lines, words = lines + 1, words + len(line.split())
    return lines, words
