"""What SNAP, KONECT and networkx write into an edge list besides its edges."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow.compute as pc

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.arrow import matches

_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+(\w+)")
_DIRECTED = re.compile(r"[#%]+\s*(kind:\s*)?directed\b(\s*$|[\w ]*(graph|network))", re.IGNORECASE)
_BIPARTITE = re.compile(r"%+\s*kind:.*\bbipartite\b", re.IGNORECASE)


@dataclass(frozen=True)
class Metadata:
    """What the comments on top of a file say. ``names`` are those of KONECT's columns."""

    directed: bool = False
    bipartite: bool = False
    names: tuple[str, ...] = ()


def read_metadata(preamble: list[str]) -> Metadata:
    if preamble and (konect := _KONECT.match(preamble[0])):
        third = "multiplicity" if konect[2] == "unweighted" else "weight"
        return Metadata(
            konect[1] == "asym", konect[1] == "bip", ("source", "target", third, "time")
        )
    return Metadata(any(map(_DIRECTED.match, preamble)), any(map(_BIPARTITE.match, preamble)))


def networkx_attribute(cells: Any, name: str | None, place: Callable[[int], str]) -> Any:
    """Returns one attribute's text from dictionaries, or ``None`` if no edge has it.

    An edge without the attribute gets 1, as in networkx.
    """
    broken = ~matches(cells, r"^\s*\{")
    if broken.any():
        raise InputError(
            f"{place(int(broken.argmax()))}: more than two ids come before the attributes. "
            "If ids contain spaces, separate the columns with tabs."
        )
    pattern = rf"[{{ ]'\Q{name}\E': (?:np\.\w+\()?'?(?P<value>[^,')}}]*)"
    if name is None or not matches(cells, pattern).any():
        return None
    return pc.struct_field(pc.extract_regex(cells, pattern), "value").fill_null("1")
