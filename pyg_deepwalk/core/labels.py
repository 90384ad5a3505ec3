"""What is known about each node, for evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import as_flat
from pyg_deepwalk.core.types import is_data

#: The part of a split that each usual name stands for.
PART_NAMES = (
    dict.fromkeys(("train", "training"), "train")
    | dict.fromkeys(("val", "valid", "validation", "dev"), "validation")
    | dict.fromkeys(("test", "testing"), "test")
)


@dataclass(frozen=True, eq=False)
class Labels:
    """One target for each row of a graph or of its vectors.

    Attributes:
        y: Integers ``[num_nodes]`` for one class per node, with -1 where it is unknown; booleans
            ``[num_nodes, num_classes]`` for several; or floats ``[num_nodes]`` for a number, with
            NaN where it is unknown.
        class_names: The name of each class. Empty for numbers.
        column: The name of the column that they came from, or its position if it has no name.
        split: The split that comes with them: a ``dict`` from ``train``, ``valid`` and ``test`` to
            row numbers or a mask, or a list of such. A mask may have a column for each split.

    Example:
        >>> import numpy as np
        >>> labels = Labels(np.array([1, -1, 0]), ["cup", "pot"])
        >>> labels.kind, labels.known.tolist()
        ('single', [True, False, True])
    """

    y: np.ndarray
    class_names: Sequence[str] = ()
    column: int | str | None = None
    split: Any = None

    @property
    def kind(self) -> Literal["single", "multi", "numeric"]:
        """Whether a node has one class, several classes, or a number."""
        if self.y.ndim == 2:
            return "multi"
        return "numeric" if self.y.dtype.kind == "f" else "single"

    @property
    def known(self) -> np.ndarray:
        """A mask of the nodes that have a label."""
        if self.kind == "multi":
            return np.asarray(self.y.any(axis=1))
        return ~np.isnan(self.y) if self.kind == "numeric" else self.y >= 0


def masks_of(data: Any) -> dict[str, Any] | None:
    """Returns the ``train_mask`` and its like of a PyG ``Data``, if it has any."""
    names = (f"{part}_mask" for part in PART_NAMES)
    return {name: getattr(data, name) for name in names if name in data} or None


def with_split(labels: Labels, *splits: Any) -> Labels:
    """Gives labels that have no split the first of these that is not ``None``."""
    split = next((each for each in splits if each is not None), None)
    return replace(labels, split=split) if labels.split is None and split is not None else labels


def as_labels(labels: Any, num_nodes: int) -> Labels:
    """Checks ``Labels``, a bare ``y`` or that of a ``Data``, and numbers its classes from 0."""
    if isinstance(labels, Labels):
        given = labels
    elif is_data(labels):
        given = Labels(labels.y, split=masks_of(labels))
    else:
        name = getattr(labels, "name", None)  # Of a Series.
        given = Labels(labels, column=name if isinstance(name, int | str) else None)
    y = as_flat(given.y)
    if y.ndim not in (1, 2) or len(y) != num_nodes:
        raise InputError(
            f"labels has the shape {list(y.shape)}, but there are {num_nodes:,} nodes. "
            "Give one label for each node, with -1 (or NaN, for numbers) where it is unknown."
        )
    if y.ndim == 1 and y.dtype.kind == "f":
        return replace(given, y=_numbers(y, confirmed=given is labels), class_names=())
    y, classes = _several_classes(y) if y.ndim == 2 else _one_class(y)
    return replace(given, y=y, class_names=_class_names(classes, given.class_names))


def _numbers(y: np.ndarray, confirmed: bool) -> np.ndarray:
    if np.isinf(y).any():
        raise InputError(f"labels holds infinity in row {np.isinf(y).argmax()}. Use NaN there.")
    values = np.unique(y[~np.isnan(y)])
    if len(values) < 2:
        raise InputError("labels must hold at least two different numbers.")
    if not confirmed and np.isin(values, range(-1, 100)).all():
        raise InputError(
            "labels holds floats that look like class numbers. Give integers for classes, or "
            "Labels(y) for regression."
        )
    return y.astype(np.float64)


def _one_class(y: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    import pandas as pd

    known = y >= 0 if y.dtype.kind in "biu" else ~pd.isna(y) & (y.astype(str) != "")
    codes = np.full(len(y), -1)
    codes[known], classes = pd.factorize(y[known], sort=True)
    return codes, classes.tolist()


def _several_classes(y: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    if not np.isin(y, (0, 1)).all():
        raise InputError("labels with a column for each class must hold only 0 and 1.")
    classes = np.flatnonzero(y.any(axis=0))
    return y[:, classes].astype(bool), classes.tolist()


def _class_names(classes: list[Any], names: Sequence[str]) -> list[str]:
    if len(classes) < 2:
        raise InputError(f"labels must hold at least two classes, not {len(classes)}.")
    if not len(names) or isinstance(classes[-1], str):
        return [str(name) for name in classes]
    if classes[-1] >= len(names):
        raise InputError(f"labels holds the class {classes[-1]} but only {len(names)} names.")
    return [str(names[index]) for index in classes]
