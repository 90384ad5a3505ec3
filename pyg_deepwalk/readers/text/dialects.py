"""What SNAP, KONECT and networkx write into an edge list besides its edges."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow.compute as pc

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.arrow import matches
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.table import Rows, Table

_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+(\w+)")
_DIRECTED = re.compile(r"[#%]+\s*(kind:\s*)?directed\b(\s*$|[\w ]*(graph|network))", re.IGNORECASE)
_BIPARTITE = re.compile(r"%+\s*kind:.*\bbipartite\b", re.IGNORECASE)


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
