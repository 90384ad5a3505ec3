"""The ways to write metapaths, and the one text that settings keep. Imports nothing heavy."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import unquote

from pyg_deepwalk.core.errors import InputError

#: The short walks of an update must hold a whole metapath.
MAX_STEPS = 15
_TYPE = r"[^-,\[\]]+"
_STEP = re.compile(rf"-(?:\[([^\[\]]*)\]-)?({_TYPE})")
_FORMS = (
    'Give types as in "author-paper-author", with commas between several metapaths, or in Python '
    "a list of (source type, relation, target type)."
)


class Step(NamedTuple):
    """One step of a metapath. A ``relation`` of "" stands for all edges between the two types."""

    source: str
    relation: str
    target: str


def parse_metapaths(given: Any) -> list[list[Step]]:
    """Returns the steps of each metapath, from text, PyG's triples, or a list of either."""
    if isinstance(given, str):
        paths = [_from_text(text.strip()) for text in given.split(",")]
    elif not isinstance(given, list | tuple) or not given:
        raise InputError(f"metapath cannot be {given!r}. {_FORMS}")
    elif all(map(_is_triple, given)):
        paths = [[Step(*map(str, step)) for step in given]]
    elif len(given) > 1 and all(isinstance(item, str) and "-" not in item for item in given):
        paths = [[Step(str(source), "", str(target)) for source, target in pairwise(given)]]
    else:
        paths = [path for item in given for path in parse_metapaths(item)]
    for path in paths:
        if len(path) > MAX_STEPS:
            raise InputError(f"A metapath has at most {MAX_STEPS} steps. Give one cycle of it.")
        for before, after in pairwise(path):
            if before.target != after.source:
                raise InputError(
                    f"metapath goes to {before.target!r} and on from {after.source!r}. "
                    "Start each step at the type where the last one ends."
                )
    return paths


def metapath_text(paths: Sequence[Sequence[Step]]) -> str:
    """Returns text that :func:`parse_metapaths` reads back, with ``%2D`` for a type's hyphen."""

    def step_text(step: Step) -> str:
        relation = f"[{_escape(step.relation)}]-" if step.relation else ""
        return f"-{relation}{_escape(step.target, '-')}"

    return ",".join(_escape(path[0].source, "-") + "".join(map(step_text, path)) for path in paths)


def _from_text(text: str) -> list[Step]:
    if not re.fullmatch(rf"{_TYPE}(?:{_STEP.pattern})+", text):
        raise InputError(f"metapath cannot be {text!r}. {_FORMS}")
    steps = [("", text.partition("-")[0]), *_STEP.findall(text)]
    return [Step(*map(unquote, (a, relation, b))) for (_, a), (relation, b) in pairwise(steps)]


def _is_triple(item: Any) -> bool:
    sized = isinstance(item, list | tuple) and len(item) == 3
    return sized and all(isinstance(name, str) for name in item)


def _escape(name: str, also: str = "") -> str:
    return re.sub(rf"[{also},\[\]%]|^ | $", lambda found: f"%{ord(found[0]):02X}", name)
