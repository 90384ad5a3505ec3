"""The options for sharper vectors. Imports nothing heavy."""

from dataclasses import dataclass

from pyg_deepwalk.core.errors import InputError, check_int, check_positive

MAX_HOPS = 32


@dataclass(frozen=True)
class Sharpening:
    """What to do with the vectors after training. By default, nothing.

    Args:
        smooth: How many times each vector is averaged with those of its neighbours.
        self_weight: The share of its own vector that a node keeps each time, from 0 to below 1.
        whiten: Whether to give all directions equal variance, and then all vectors one length.
        feature_dim: Features with more columns are reduced to so many principal components.
        feature_weight: How much the features count beside the structure.
        feature_columns: The columns of a table of features. By default, all but the ids.
    """

    smooth: int = 0
    self_weight: float = 0.3
    whiten: bool = False
    feature_dim: int = 64
    feature_weight: float = 1.0
    feature_columns: list[int | str] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.whiten, bool):
            raise InputError(f"whiten must be true or false, not {self.whiten!r}.")
        own = self.self_weight
        self.__dict__.update(
            smooth=check_int("smooth", self.smooth, 0, MAX_HOPS),
            self_weight=0.0 if own == 0 else check_positive("self_weight", own, below=1),
            feature_dim=check_int("feature_dim", self.feature_dim),
            feature_weight=check_positive("feature_weight", self.feature_weight, below=1e6),
            feature_columns=_checked_columns(self.feature_columns),
        )

    def steps(self, features: bool) -> list[str]:
        """Names the steps that are on, for reports."""
        smoothing = f"smoothing ({self.smooth} hop{'' if self.smooth == 1 else 's'})"
        named = {"features": features, smoothing: self.smooth, "whitening": self.whiten}
        return [name for name, on in named.items() if on]


def _checked_columns(columns: object) -> list[int | str] | None:
    if columns is None:
        return None
    if isinstance(columns, list | tuple) and {type(c) for c in columns} <= {int, str} and columns:
        return list(columns)
    raise InputError(f"feature_columns must list columns, as in [price,size], not {columns!r}.")
