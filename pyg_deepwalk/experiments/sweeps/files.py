"""The files of a sweep, and the record of finished trials from which it goes on."""

import hashlib
import json
import os
from pathlib import Path

import joblib
from torch import Tensor

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.types import StrPath, is_path
from pyg_deepwalk.io.output import atomic_path, user_path

FORMAT_VERSION = 1


def files_beside(output: StrPath) -> list[Path]:
    """Names the state and the heatmaps of score and time that go with the report at ``output``."""
    path = user_path(output)
    stem = path.with_suffix("") if path.name else path
    return [Path(f"{stem}.{end}") for end in ("state.json", "score.png", "seconds.png")]


class State:
    """Each finished trial's scores, under a hash of all that they depend on.

    A trial of another graph, other labels or other settings has another key, so it is never reused.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.runs = _read(path) if path is not None and path.exists() else {}

    def add(self, key: str, runs: dict[str, list[float]]) -> None:
        """Records a trial. A kill at any moment leaves a whole file."""
        self.runs[key] = runs
        if self.path is not None:
            with atomic_path(self.path) as scratch:
                scratch.write_text(json.dumps({"version": FORMAT_VERSION, "cells": self.runs}))


def key_of(*values: object) -> str:
    """Hashes values by their content. The name of a file stands for what the file holds."""
    return joblib.hash([_content(value) for value in values], "sha1")


def _content(value: object) -> object:
    if isinstance(value, dict):
        return [(name, _content(value[name])) for name in sorted(value)]
    if is_path(value) and os.path.isfile(user_path(value)):  # noqa: PTH113
        with user_path(value).open("rb") as file:
            return os.fspath(value), hashlib.file_digest(file, "sha1").hexdigest()
    return value.numpy(force=True) if isinstance(value, Tensor) else value


def _read(path: Path) -> dict[str, dict[str, list[float]]]:
    try:
        state = json.loads(path.read_bytes())
        version, trials = state["version"], dict(state["cells"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or is no sweep's state. Remove it, or choose another output."
        ) from error
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has the format version {version}. Upgrade pyg-deepwalk.")
    return trials
