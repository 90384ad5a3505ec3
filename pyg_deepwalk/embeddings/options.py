"""The options for sharper vectors. Imports nothing heavy."""

from dataclasses import dataclass
from numbers import Real

from pyg_deepwalk.core.errors import InputError, check_int, check_positive
from pyg_deepwalk.core.options import Checked, option

MAX_HOPS = 32
_DEFAULTS = {"smooth": 0, "self_weight": 0.3, "degree_power": 0.0, "degree_weight": 0.0}


def _check_hops(name: str, value: object) -> int | list[int]:
    listed = value if isinstance(value, list | tuple) else [value]
    if not (depths := [check_int(name, depth, 0, MAX_HOPS) for depth in listed]):
        raise InputError(f"{name} must be a number of hops or a list of them, as in [1,4].")
    return depths if len(depths) > 1 else depths[0]


def _check_number(name: str, value: object, below: float, *ends: int) -> float:
    """Checks a number that lies between 0 and ``below``, or is one of the allowed ``ends``."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else -1
    if 0 < number < below or number in ends:
        return number
    low, high = ("" if 0 in ends else "above "), ("" if below in ends else "below ")
    raise InputError(f"{name} must be a number from {low}0 to {high}{below:g}, not {value!r}.")


def _check_columns(name: str, columns: object) -> list[int | str]:
    if isinstance(columns, list | tuple) and {type(c) for c in columns} <= {int, str} and columns:
        return list(columns)
    raise InputError(f"{name} must list columns, as in [price,size], not {columns!r}.")


@dataclass(frozen=True)
class Sharpening(Checked):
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
    smooth: int | list[int] | None = option(None, _check_hops)
    self_weight: float | None = option(None, _check_number, 1, 0)
    degree_power: float | None = option(None, _check_number, 1, 0, 1)
    whiten: bool | None = None
    whiten_power: float | None = option(None, _check_number, 1, 1)
    degree_weight: float | None = option(None, _check_number, 1e6, 0)
    norm: float | None = option(None, _check_number, 1e6)
    feature_dim: int = option(64, check_int)
    feature_weight: float = option(1.0, check_positive, 1e6)
    feature_columns: list[int | str] | None = option(None, _check_columns)

    def __post_init__(self) -> None:
        super().__post_init__()
        defaults = _DEFAULTS | {"whiten": self.whiten_power is not None, "whiten_power": 1.0}
        vars(self).update({k: v for k, v in defaults.items() if getattr(self, k) is None})

    @property
    def depths(self) -> list[int]:
        """The number of hops for each block of columns."""
        return self.smooth if isinstance(self.smooth, list) else [self.smooth or 0]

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
