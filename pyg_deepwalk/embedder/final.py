"""A model's final vectors, and the record of how they were made."""

from __future__ import annotations

import logging
import zlib
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.history import History
from pyg_deepwalk.embeddings.features import Features
from pyg_deepwalk.embeddings.links.own import LinkTables, WithTables
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.sharpening import Affine, sharpen
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.readers import Reading
from pyg_deepwalk.readers.source import load_source
from pyg_deepwalk.walks.walker import damped

logger = logging.getLogger(__name__)
_UNREAD = Reading()


class Sharpened(NamedTuple):
    """Final vectors, with the whitening that made them and a checksum of the trained rows."""

    vectors: np.ndarray
    whitening: Affine | None
    checksum: int


@dataclass(eq=False)
class FinalVectors:
    """Turns a model's trained rows into its final vectors, and keeps them while they are valid.

    Attributes:
        model: The ``DeepWalk``, with the graph, its ids, the settings and both tables.
        reading: How the graph's source was understood. By default, as the graph itself shows.
        sharpening: The post-processing that turns the trained rows into the final vectors.
        features: The node features that are blended in.
        history: What the updates so far have done.
    """

    model: DeepWalk
    reading: Reading = _UNREAD
    sharpening: Sharpening = field(default_factory=Sharpening)
    features: Features | None = field(default=None, repr=False)
    history: History = field(default_factory=History)
    # The final vectors as they were last made, with all that they were made from.
    _made: tuple[Sharpened, Sharpening, Features | None] | None = field(
        default=None, repr=False, init=False
    )

    def __post_init__(self) -> None:
        if self.reading is _UNREAD:
            self.reading = load_source(self.model.graph).reading

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "sharpening":
            value.check_dimension(self.model.embedding_dim)
        if name == "sharpening" and vars(self).get("features") is not None:
            for option in ("feature_dim", "feature_columns"):
                if getattr(value, option) != getattr(self.sharpening, option):
                    raise InputError(
                        f"{option} cannot change, because the model keeps only the reduced "
                        "features. Embed again with the new value."
                    )
        super().__setattr__(name, value)

    @property
    def steps(self) -> list[str]:
        """The names of the post-processing steps that are in use."""
        return self.sharpening.steps(self.features is not None)

    def rows(self) -> np.ndarray:
        """Returns the trained rows, before any sharpening. They may be the model's own memory."""
        if self.model.is_untouched:
            logger.warning("The model is not trained, so its vectors are random. Call fit first.")
        return self.model().detach().to("cpu", torch.float32).contiguous().numpy()

    def sharpened(self) -> Sharpened:
        """Returns the final vectors of a model that has :attr:`steps`.

        They are made again, with a new whitening, once the rows, options or features have changed.
        """
        if self._made is not None:
            made, *recipe = self._made
            if recipe == [self.sharpening, self.features] and made.checksum == _crc(self.rows()):
                return made
        return self.sharpen()

    def sharpen(self, whitening: Affine | None = None) -> Sharpened:
        """Computes, keeps and returns the final vectors.

        Args:
            whitening: An earlier whitening with these options, to stay in its space. By default, a
                new one is fitted.
        """
        rows, features = self.rows(), None if self.features is None else self.features.values
        graph = damped(self.model.graph, self.model.settings)
        final = sharpen(rows, features, graph, self.sharpening, whitening)
        if self.features is not None:
            self.features.place_unlinked(final[0])
        self._made = Sharpened(*final, _crc(rows)), self.sharpening, self.features
        return self._made[0]

    def vectors(self) -> np.ndarray:
        """Returns the final vectors in row order. Do not change them: they may not be a copy."""
        return self.sharpened().vectors if self.steps else self.rows()

    def embeddings(self) -> Embeddings:
        """Returns a copy of the final vectors, as ``Embeddings`` with their ids and metadata."""
        return Embeddings(self.model.graph.ids, self.vectors().copy(), self.metadata())

    def with_tables(self) -> WithTables:
        """Returns the final vectors with both tables, for ``evaluate_links``, without a copy."""
        tables = LinkTables.of(self.model)
        return WithTables(self.model.graph.ids, self.vectors(), self.metadata(), tables)

    def metadata(self, graph: str | None = None) -> dict[str, Any]:
        """Returns a record of how the vectors were made.

        Args:
            graph: A fingerprint to record in place of that of the training graph.
        """
        metadata = {
            "method": " + ".join([self.model.settings.method, *self.steps]),
            "settings": asdict(self.model.settings),
            "epochs": self.model.epochs_trained,
            # After a removal the fingerprint must match no graph, or held-out edges could leak.
            "graph": graph or self.model.graph.fingerprint + "+removed" * self.history.removed,
        }
        if self.steps:
            metadata["sharpening"] = asdict(self.sharpening)
        if self.features is not None:
            metadata["features"] = self.features.record()
        if self.history.init is not None:
            metadata["init"] = self.history.init
        if self.history.updates:
            metadata["updates"] = self.history.updates
        return metadata


def _crc(rows: np.ndarray) -> int:
    return zlib.crc32(rows.data)
