"""The argument parser that the commands share."""

import re
from argparse import PARSER
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, NoReturn, Self, Union, get_args, get_origin

from jsonargparse import ArgumentParser

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.options import descriptions, option_names
from pyg_deepwalk.embedder.options import Config
from pyg_deepwalk.io.output import user_path

_SWITCH_VALUES = ("true", "false", "yes", "no", "on", "off", "null")


@dataclass(frozen=True)
class Flags:
    """A parsed command line.

    Attributes:
        given: The values that the user gave, by name.
        defaults: The default of each of the command's flags.
    """

    given: Mapping[str, Any]
    defaults: Mapping[str, Any]

    def __getitem__(self, name: str) -> Any:
        """Returns a flag's value or its default, and ``None`` if the command has no such flag."""
        return self.given.get(name, self.defaults.get(name))

    def keywords(self, *kinds: type, prefix: str = "") -> dict[str, Any]:
        """Returns the given options of some classes, as keyword arguments of a public function."""
        return {n: self[prefix + n] for n in option_names(*kinds) if prefix + n in self.given}

    def parsed[Options](self, kind: type[Options], prefix: str = "") -> Options:
        """Returns the options of one class."""
        return kind(**self.keywords(kind, prefix=prefix))

    @cached_property
    def config(self) -> Config:
        """The options for training. On the command line, the seed is 0 by default."""
        return Config(**{"seed": 0} | self.keywords(Config))


class Parser(ArgumentParser):
    """Makes flags from option dataclasses, and reports a bad argument in one line."""

    args: list[str]

    @classmethod
    def of(cls, command: str, summary: str, args: list[str]) -> Self:
        """Returns a parser with no flags yet, for the words that follow a command."""
        parser = cls(prog=f"pyg-deepwalk {command}", description=summary)
        parser.args = args
        return parser

    def add_options(self, *kinds: type, prefix: str = "", skip: Collection[str] = ()) -> None:
        """Adds a flag for each field, with its type, its default and its description.

        Args:
            *kinds: The dataclasses. If several have a field of one name, the first declares it.
            prefix: What stands before each name, such as ``label.``.
            skip: The fields that get no flag.
        """
        for kind in kinds:
            texts = descriptions(kind)
            group = self.add_argument_group(str(kind.__doc__).splitlines()[0].rstrip("."))
            for item in fields(kind):
                flag, how = f"--{prefix}{item.name}", _parsing(item.name, item.type)
                if item.name not in skip and flag not in self._option_string_actions:
                    group.add_argument(flag, default=item.default, help=texts[item.name], **how)

    def parse(self, *kinds: type) -> Flags:
        """Adds the options of some last classes, and returns the flags of the command line."""
        self.add_options(*kinds)
        given = self.parse_args(self.args, defaults=False)
        return Flags(dict(given.items()), dict(self.get_defaults().items()))

    def parse_args(self, args: Any = None, *rest: Any, **how: Any) -> Any:
        """Also takes a switch with no value, and a list as ``a b``, ``a,b`` or ``[a,b]``."""
        places = [action.nargs for action in self._actions if not action.option_strings]
        if args is not None and PARSER not in places:  # Else a subparser does it.
            args = self._spelled_out(list(args), places)
        return super().parse_args(args, *rest, **how)

    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        command = self.prog.replace(" [options]", "")  # As a subcommand's parser calls itself.
        message = re.sub(r"<class '(\w+)'>", r"\1", " ".join(message.split()))
        raise InputError(f"{message} (see {command} --help)") from ex

    def _spelled_out(self, args: list[str], places: list[int | str | None]) -> list[str]:
        """Gives each flag its own words, and keeps the positional arguments together.

        ``places`` has the ``nargs`` of each positional argument.
        """
        end = args.index("--") if "--" in args else len(args)
        positional: list[str] = []
        flags: list[list[str]] = []
        for word in args[:end]:
            if word.startswith("--") or word == "-h":
                flags.append([word])
            else:
                (flags[-1] if flags and self._takes(flags[-1], word) else positional).append(word)
        # A list takes all the words after it. If that leaves no path, its last word was the path.
        if places and not positional and not args[end:]:
            lists = [flag for flag in reversed(flags) if len(flag) > 2]
            paths = [flag for flag in lists if user_path(flag[-1]).is_file()]
            positional = [flag.pop() for flag in (paths or lists * (places[0] is None))[:1]]
        words = [word for flag in flags for word in self._with_value(*flag)]
        return [*words, "--", *positional, *args[end + 1 :]] if args[end:] else positional + words

    def _form(self, flag: str) -> str | int | None:
        """Returns ``switch``, ``list``, or else the flag's ``nargs``."""
        action = self._option_string_actions.get(flag)
        # jsonargparse has no public way to a flag's type, hence the upper bound on its version.
        types = _members(getattr(action, "_typehint", None))
        if types == [bool]:
            return "switch"
        return "list" if _is_list(types) else getattr(action, "nargs", None)

    def _takes(self, flag: list[str], word: str) -> bool:
        form, is_first = self._form(flag[0]), len(flag) == 1 and "=" not in flag[0]
        if form == "switch":
            return is_first and word.lower() in _SWITCH_VALUES
        return form in ("list", "+") or (is_first and form != 0)

    def _with_value(self, flag: str, *words: str) -> list[str]:
        name, *values = *flag.split("=", 1), *words
        form, text = self._form(name), " ".join(values)
        if form == "list" and values and text != "null":
            items = ",".join(value.strip(",") for value in values)
            return [name, text if text.startswith("[") else f"[{items}]"]
        return [flag, "true"] if form == "switch" and not values else [flag, *words]


def _parsing(name: str, hint: object) -> dict[str, Any]:
    """Returns how to parse a field. One that takes objects in Python takes text here."""
    types = _members(hint)
    if _is_list(types):
        return {"type": types[0], "metavar": "A,B"}
    if name == "features":
        return {"type": bool | str}
    plain = {bool, int, float, str, list[int]}
    return {"type": hint} if types != [str] and set(types) <= plain else {}


def _members(hint: object) -> list[object]:
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    return [member for member in members if member is not NoneType]


def _is_list(types: list[object]) -> bool:
    return len(types) == 1 and get_origin(types[0]) in (list, Sequence)
