"""What is known about each node, for evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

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


def split_of(source: Any) -> Any:
    """Returns the split of ``Labels``, or the masks of a PyG ``Data``, or else ``None``."""
    if isinstance(source, Labels):
        return source.split
    names = [f"{name}_mask" for name in PART_NAMES] if hasattr(source, "edge_index") else []
    masks = {name: getattr(source, name, None) for name in names}
    return {name: mask for name, mask in masks.items() if mask is not None} or None


def with_split(labels: Labels, *splits: Any) -> Labels:
    """Gives labels that have no split the first of these that is not ``None``."""
    split = next((each for each in splits if each is not None), None)
    return replace(labels, split=split) if labels.split is None and split is not None else labels
