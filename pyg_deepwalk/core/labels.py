"""What is known about each node, for evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True, eq=False)
class Labels:
    """One target for each row of a graph or of its vectors.

    Attributes:
        y: Integers ``[num_nodes]`` for one class per node, with -1 where it is unknown; booleans
            ``[num_nodes, num_classes]`` for several; or floats ``[num_nodes]`` for a number, with
            NaN where it is unknown.
        class_names: The name of each class. Empty for numbers.
        column: The name of the column that they came from, or its position if it has no name.

    Example:
        >>> import numpy as np
        >>> labels = Labels(np.array([1, -1, 0]), ["cup", "pot"])
        >>> labels.kind, labels.known.tolist()
        ('single', [True, False, True])
    """

    y: np.ndarray
    class_names: Sequence[str] = ()
    column: int | str | None = None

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
