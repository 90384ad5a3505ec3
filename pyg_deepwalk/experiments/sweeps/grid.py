"""The trials of a grid."""

import json
import math
import shlex
from collections.abc import Iterable, Mapping
from itertools import product
from numbers import Real
from os import PathLike

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.options import option_names
from pyg_deepwalk.embedder.options import Config
from pyg_deepwalk.readers.options import ReadOptions

#: The values that one combination gives to some options. ``SweepReport.best`` is one.
type Trial = dict[str, object]
#: As many rows and columns as a heatmap can show.
MAX_SIDE = 100


def checked_grid(grid: Mapping[str, Iterable[object]]) -> dict[str, list[object]]:
    """Returns the list of each option's values."""
    if not isinstance(grid, Mapping) or not grid:
        raise InputError('grid must give options their values, as in {"epochs": [1, 2]}.')
    values = {name: _checked(name, each) for name, each in grid.items()}
    *down, across = map(len, values.values())
    if max(math.prod(down), across) > MAX_SIDE:
        raise InputError(
            f"The grid is too large: {math.prod(down):,} by {across:,} trials. Keep its last "
            f"option to {MAX_SIDE} values, and the others to {MAX_SIDE} combinations."
        )
    return values


def combinations(values: dict[str, list[object]]) -> list[Trial]:
    """Returns every combination of the options' values. The last option changes fastest."""
    return [dict(zip(values, trial, strict=True)) for trial in product(*values.values())]


def place_of(trial: Trial) -> tuple[str, str]:
    """Returns a trial's row and column in a heatmap, with the last option across."""
    *down, across = map(_text, trial.values())
    return ", ".join(down), across


def name_of(trial: Trial) -> str:
    return " ".join(f"{name}={_text(value)}" for name, value in trial.items()) or "defaults"


def flags_of(config: Config, read: ReadOptions) -> str:
    """Returns the options of ``embed`` as flags for a shell. A given default may undo a recipe."""
    options = {name: v for name, v in vars(read).items() if v != getattr(ReadOptions, name)}
    options |= {name: v for name, v in config.given.items() if v is not None}
    return shlex.join(word for name, v in options.items() for word in (f"--{name}", _word(v)))


def _word(value: object) -> str:
    if value is None or isinstance(value, bool | list | tuple):
        return json.dumps(value, separators=(",", ":"), default=str)
    return _text(value) if isinstance(value, str | Real | PathLike) else type(value).__name__


def _checked(name: str, values: object) -> list[object]:
    if name in option_names(ReadOptions):
        raise InputError(f"{name} changes the graph, and a grid takes training options. Drop it.")
    if name in ("seed", "seeds", "workers"):
        raise InputError(
            f"A sweep never chooses {name}. Drop it from the grid. To score each trial by its "
            "mean over several seeds, give --seeds."
        )
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"The grid needs a list of values for {name}, such as [{values!r}].")
    values = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if not values or len(set(map(_text, values))) < len(values):
        raise InputError(f"The grid needs one or more values for {name}, with no repeats.")
    return values


def _text(value: object) -> str:
    shape = getattr(value, "shape", ())
    return f"{type(value).__name__}{list(shape)}" if shape else str(value)
