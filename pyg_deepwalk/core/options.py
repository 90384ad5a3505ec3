"""Options are declared once, as the fields of a dataclass whose docstring describes them.

Their checks, a function's signature and docstring, and a command's flags all follow from that.
"""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from pyg_deepwalk.core.errors import InputError, check_switch

_ARGS = re.compile(r"^Args:\n((?: +.*\n?)+)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"^( +)\*\*\w+:.*(?:\n\1 +.*)*", re.MULTILINE)


def option(default: object, check: Callable[..., object], *bounds: object) -> Any:
    """Declares a field of a :class:`Checked` class, with ``check(name, value, *bounds)``."""
    return field(default=default, metadata={"check": check, "bounds": bounds})


@dataclass(frozen=True)
class Checked:
    """Options that check their declared fields and their switches. ``None`` may mean unset.

    A field keeps what its check returns, such as a plain number, which a checkpoint can hold.
    """

    def __post_init__(self) -> None:
        for item in fields(self):
            name, value, declared = item.name, getattr(self, item.name), item.metadata
            if item.type in (bool, bool | None):
                check_switch(name, value)
            elif declared and not (value is None and item.default is None):
                vars(self)[name] = declared["check"](name, value, *declared["bounds"])


def descriptions(kind: type) -> dict[str, str]:
    """Returns the description of each option of a dataclass, and of those that it inherits."""
    return {k: text for base in reversed(kind.__mro__) for k, text in _described_in(base).items()}


def _described_in(target: Any) -> dict[str, str]:
    found = {}
    for section in _ARGS.findall(inspect.cleandoc(target.__doc__ or "")):
        for entry in re.split(r"^ {4}(?=\w)", section, flags=re.MULTILINE)[1:]:
            name, _, text = entry.partition(":")
            found[name] = " ".join(text.split())
    return found


def takes_options[Target](*kinds: Any, skip: Collection[str] = ()) -> Callable[[Target], Target]:
    """Spells out the ``**options`` of a function or class in its signature and its docstring.

    An option that the signature names itself keeps its place there, and any description of its own.

    Args:
        *kinds: The dataclasses that declare the options.
        skip: Those of their options that do not apply.
    """

    def spell_out(target: Any) -> Any:
        function = vars(target)["__init__"] if isinstance(target, type) else target
        signature = inspect.signature(function)
        own = {n: p for n, p in signature.parameters.items() if p.kind != p.VAR_KEYWORD}
        keyword = inspect.Parameter.KEYWORD_ONLY
        texts: dict[str, str] = {}
        for kind in kinds:
            described = descriptions(kind)
            for item in fields(kind):
                if item.name not in (*texts, *skip):
                    how = {"default": item.default, "annotation": item.type}
                    own.setdefault(item.name, inspect.Parameter(item.name, keyword, **how))
                    texts[item.name] = described.get(item.name, "")
        missing = texts.keys() - _described_in(target).keys()
        lines = [f"{name}: {texts[name]}" for name in own if name in missing]
        function.__signature__ = signature.replace(parameters=list(own.values()))
        target.__doc__ = _PLACEHOLDER.sub(
            lambda found: "\n".join(found[1] + line for line in lines), target.__doc__ or ""
        )
        return target

    return spell_out


def split_options(options: Mapping[str, Any], *kinds: type) -> list[Any]:
    """Parses the keyword arguments of a public function into one frozen object of each kind."""
    known = dict.fromkeys(name for kind in kinds for name in option_names(kind))
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"{unknown[0]} is not an option. Choose from {', '.join(known)}.")
    return [kind(**{n: options[n] for n in option_names(kind) if n in options}) for kind in kinds]


@cache
def option_names(*kinds: type) -> tuple[str, ...]:
    """Returns the names of the options that some classes take."""
    return tuple(name for kind in kinds for name in inspect.signature(kind).parameters)
