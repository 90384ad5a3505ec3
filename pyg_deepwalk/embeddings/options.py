"""The options for sharper vectors. Imports nothing heavy."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from pyg_deepwalk.core.errors import InputError, check_int, check_positive

MAX_HOPS = 32


@dataclass(frozen=True)
class Sharpening:
    """What to do with the vectors after training. By default, nothing, or what a recipe says.

    Args:
        smooth: How many times each vector is averaged with those of its neighbours; by default 0.
            With a list such as [1,4], each number applies to an equal block of the columns, and
            features join the last block.
        self_weight: The share of its own vector that a node keeps each time, from 0 to below 1. By
            default 0.3.
        degree_power: After smoothing, each vector is multiplied by its node's degree to this power,
            from 0 to 1. By default 0.
        whiten: Whether to give all directions equal variance, and then all vectors one norm. By
            default, only if whiten_power is given.
        whiten_power: How far whitening goes, from above 0 to 1. By default 1, which is all the way.
        degree_weight: If above 0, the last trained column holds the standardised log of the degree
            instead, with this weight beside a vector of norm 1. By default 0.
        norm: The Euclidean norm of each final vector. By default, whitened vectors get the square
            root of their dimension to the power whiten_power, and others are not rescaled.
        feature_dim: Features with more columns are reduced to so many principal components.
        feature_weight: How much the features count beside the structure, as in a search.
        feature_columns: The columns of a table of features. By default, all but the ids.
    """

    # None stands for "not given", which a recipe may fill in. An instance holds it only in norm.
    smooth: int | list[int] | None = None
    self_weight: float | None = None
    degree_power: float | None = None
    whiten: bool | None = None
    whiten_power: float | None = None
    degree_weight: float | None = None
    norm: float | None = None
    feature_dim: int = 64
    feature_weight: float = 1.0
    feature_columns: list[int | str] | None = None

    def __post_init__(self) -> None:
        whiten = self.whiten_power is not None if self.whiten is None else self.whiten
        if not isinstance(whiten, bool):
            raise InputError(f"whiten must be true or false, not {whiten!r}.")
        if not (depths := [check_int("smooth", depth, 0, MAX_HOPS) for depth in self.depths]):
            raise InputError("smooth must be a number of hops or a list of them, as in [1,4].")
        self.__dict__.update(
            smooth=depths if len(depths) > 1 else depths[0],
            self_weight=_number("self_weight", self.self_weight, 0.3, below=1, also=[0]),
            degree_power=_number("degree_power", self.degree_power, 0.0, below=1, also=[0, 1]),
            whiten=whiten,
            whiten_power=_number("whiten_power", self.whiten_power, 1.0, below=1, also=[1]),
            degree_weight=_number("degree_weight", self.degree_weight, 0.0, below=1e6, also=[0]),
            norm=_number("norm", self.norm, None, below=1e6, also=[]),
            feature_dim=check_int("feature_dim", self.feature_dim),
            feature_weight=check_positive("feature_weight", self.feature_weight, below=1e6),
            feature_columns=_checked_columns(self.feature_columns),
        )

    @property
    def depths(self) -> list[int]:
        """The number of hops for each block of columns."""
        smooth = 0 if self.smooth is None else self.smooth
        return list(smooth) if isinstance(smooth, list | tuple) else [smooth]

    def check_dimension(self, embedding_dim: int) -> None:
        """Refuses vectors that lack a column for each block and one for the degree."""
        if embedding_dim < (least := len(self.depths) + bool(self.degree_weight)):
            raise InputError(
                f"smooth and degree_weight need {least} columns, and embedding_dim is "
                f"{embedding_dim}. Raise it."
            )

    def steps(self, features: bool) -> list[str]:
        """Names the steps that are on, for reports."""
        hops = f"{' and '.join(map(str, self.depths))} hop{'' if self.smooth == 1 else 's'}"
        partly = "" if self.whiten_power == 1 else f" (power {self.whiten_power:g})"
        named = {
            "features": features,
            f"smoothing ({hops})": self.smooth,
            f"degree scaling (power {self.degree_power:g})": self.degree_power,
            f"whitening{partly}": self.whiten,
            "degree column": self.degree_weight,
            f"norm {self.norm or 0:g}": self.norm,
        }
        return [name for name, on in named.items() if on]


def _number(name: str, value: Any, default: float | None, below: float, also: list[int]) -> Any:
    """Checks a number that lies between 0 and ``below``, or is one of the ends in ``also``."""
    if value is None:
        return default
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not (0 < value < below or value in also):
        low, high = ("" if 0 in also else "above "), ("" if below in also else "below ")
        raise InputError(f"{name} must be a number from {low}0 to {high}{below:g}, not {value!r}.")
    return float(value)


def _checked_columns(columns: object) -> list[int | str] | None:
    if columns is None:
        return None
    if isinstance(columns, list | tuple) and {type(c) for c in columns} <= {int, str} and columns:
        return list(columns)
    raise InputError(f"feature_columns must list columns, as in [price,size], not {columns!r}.")
