"""The argument parser that the commands share."""

from typing import NoReturn, Self

from jsonargparse import ArgumentParser

from pyg_deepwalk.cli import COMMANDS
from pyg_deepwalk.core.errors import InputError


class Parser(ArgumentParser):
    """Reports a bad argument in one line, as any other mistake, in place of the whole usage."""

    @classmethod
    def of(cls, command: str) -> Self:
        return cls(prog=f"pyg-deepwalk {command}", description=COMMANDS[command][1])

    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        command = self.prog.replace(" [options]", "")  # As a subcommand's parser calls itself.
        raise InputError(f"{' '.join(message.split())} (see {command} --help)") from ex
