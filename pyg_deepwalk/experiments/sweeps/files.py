"""The files of a sweep, and the record of finished trials from which it goes on."""

import hashlib
import json
import os
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

import joblib
from torch import Tensor

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.types import StrPath, is_path
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import TRAINING, Config
from pyg_deepwalk.io.output import atomic_path, user_path

FORMAT_VERSION = 1
# Options that came after the format. They are part of a key only where the user gives them.
_LATER = ("dtype",)
# The command line once hashed the defaults of all other options but these.
_UNHASHED = ("recipe", "window_size", "weight_power", *_LATER)


class Files(NamedTuple):
    state: Path
    score: Path
    seconds: Path


def files_beside(output: StrPath) -> Files:
    """Names the files that go with the report at ``output``."""
    path = user_path(output)
    stem = path.with_suffix("") if path.name else path
    return Files(*(Path(f"{stem}.{end}") for end in ("state.json", "score.png", "seconds.png")))


class State:
    """Each finished trial's scores, under a hash of all that they depend on.

    A trial of another graph, other labels or other settings has another key, so it is never reused.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.runs = _read(path) if path is not None and path.exists() else {}

    def key(self, task: str, config: Config, directed: bool, model: Embedder) -> str:
        """Returns a trial's key. ``directed`` is false if the trial drops the edges' direction."""
        metadata, features = model.metadata(), model.features and model.features.values
        metadata["settings"] = {n: v for n, v in metadata["settings"].items() if n not in _LATER}
        given = {**config.given, **({} if directed else {"directed": False})}
        every = {i.name: i.default for k in TRAINING for i in fields(k) if i.name not in _UNHASHED}
        earlier = key_of(task, every | given, metadata, features)
        return earlier if earlier in self.runs else key_of(task, given, metadata, features)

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
