"""A model with all that further work needs, and how it is saved."""

from __future__ import annotations

import zlib
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

import numpy as np
import torch

from pyg_deepwalk.embeddings import Embeddings
from pyg_deepwalk.errors import InputError
from pyg_deepwalk.io import checkpoint as files
from pyg_deepwalk.io.ids import encode_ids
from pyg_deepwalk.io.output import StrPath
from pyg_deepwalk.io.vectors import check_format
from pyg_deepwalk.io.walks import write_walks
from pyg_deepwalk.model import DeepWalk
from pyg_deepwalk.readers import Reading, ReadOptions
from pyg_deepwalk.settings import Settings
from pyg_deepwalk.sharpening import Sharpening
from pyg_deepwalk.sharpening.features import Features, fit_features
from pyg_deepwalk.sharpening.steps import check_room, sharpen
from pyg_deepwalk.sharpening.stored import Sharpened, pack, unpack
from pyg_deepwalk.sources import load_source
from pyg_deepwalk.walks.corpus import Corpus

_UNREAD = Reading()


@dataclass(frozen=True)
class History:
    """What updates leave behind that the graph does not show.

    Attributes:
        updates: How many have changed the graph.
        removed: Whether any edge was removed, which the vectors have seen all the same.
        files: A digest of each file whose weights were added.
    """

    updates: int = 0
    removed: bool = False
    files: tuple[str, ...] = ()


@dataclass(eq=False)
class Embedder:
    """A model together with what it takes to go on working with it.

    Attributes:
        model: The graph with its ids, the settings, both tables and the Adagrad state.
        reading: How the graph's source was understood. By default, as the graph itself shows.
        sharpening: What turns the trained rows into the final vectors.
        features: What is blended in, from :func:`~pyg_deepwalk.sharpening.features.fit_features`.
        history: Of the updates so far.
        settled: The final vectors of a loaded or updated model, whose whitening is there to stay.
            Until then it is fitted to the rows as they stand, at each call.
    """

    model: DeepWalk
    reading: Reading = _UNREAD
    sharpening: Sharpening = field(default_factory=Sharpening)
    features: Features | None = field(default=None, repr=False)
    history: History = field(default_factory=History)
    settled: Sharpened | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.reading is _UNREAD:
            self.reading = load_source(self.model.graph)[1]

    @classmethod
    def of(
        cls, source: Any, *, features: Any = None, root: str = "datasets", **options: Any
    ) -> Self:
        """Returns an untrained model of ``source``, with the options of :func:`embed`."""
        how, settings, sharpening = split_options(options, ReadOptions, Settings, Sharpening)
        data, reading = load_source(source, how, root=root)
        fitted = fit_features(
            features, data.graph, sharpening, source=source, root=root, encoding=how.encoding
        )
        return cls(DeepWalk(data.graph, **asdict(settings)), reading, sharpening, fitted)

    def fit(self, epochs: int = 1, *, corpus: Corpus | None = None, progress: bool = False) -> Self:
        """Trains the model, by default on its random walks."""
        if self.steps:
            blended = 0 if self.features is None else self.features.values.shape[1]
            check_room(self.model.num_nodes, self.model.embedding_dim + blended)
        self.model.fit_corpus(corpus, epochs, progress)
        return self

    @property
    def steps(self) -> list[str]:
        """The names of the sharpening steps that are on."""
        return self.sharpening.steps(self.features is not None)

    def rows(self) -> np.ndarray:
        """Returns the trained rows, before any sharpening. They may be the model's own memory."""
        return self.model().detach().to("cpu", torch.float32).contiguous().numpy()

    def sharpened(self) -> Sharpened:
        """Returns the final vectors of a model that has :attr:`steps`."""
        rows = self.rows()
        checksum = zlib.crc32(rows.data)
        if self.settled is not None and self.settled.checksum == checksum:
            return self.settled
        features = None if self.features is None else self.features.values
        whitening = self.settled and self.settled.whitening
        final = sharpen(rows, features, self.model.graph, self.sharpening, whitening)
        return Sharpened(*final, checksum)

    def vectors(self) -> np.ndarray:
        """Returns the final vectors, to be read only: they may be the model's own memory."""
        return self.sharpened().vectors if self.steps else self.rows()

    def embeddings(self) -> Embeddings:
        """Returns a copy of the final vectors, with their ids and how they were made."""
        return Embeddings(self.model.graph.ids, self.vectors().copy(), self.metadata())

    def metadata(self, graph: str | None = None) -> dict[str, Any]:
        """How the vectors were made. ``graph`` stands in for the training graph's fingerprint."""
        metadata = {
            "method": " + ".join([self.model.settings.method, *self.steps]),
            "settings": asdict(self.model.settings),
            "epochs": self.model.epochs_trained,
            # After a removal the fingerprint must match no graph, or held-out edges could leak.
            "graph": graph or self.model.graph.fingerprint + "+removed" * self.history.removed,
        }
        if self.steps:
            metadata["sharpening"] = asdict(self.sharpening)
        if self.history.updates:
            metadata["updates"] = self.history.updates
        return metadata

    def save_walks(self, path: StrPath) -> None:
        """Writes the first epoch's walks under the graph's ids, as ``.csv`` or ``.txt``."""
        write_walks(path, self.model.graph.ids, self.model.walks())

    def save(self, path: StrPath) -> None:
        """Writes a saved model, atomically."""
        files.check_model_path(path)
        tensors = {name: t.cpu() for name, t in self.model.state_dict(prefix=files.PREFIX).items()}
        files.write_checkpoint(path, {files.KEY: self.header(), "state_dict": tensors})

    def header(self) -> dict[str, Any]:
        """All of a saved model but the tensors of its ``state_dict``."""
        sharpened = self.sharpened()._asdict() if self.steps else None
        return {
            "version": files.VERSION,
            "graph": files.pack_graph(self.model.graph),
            "requested": asdict(self.model.requested),
            "settings": asdict(self.model.settings),
            "reading": asdict(self.reading),
            "metadata": self.metadata(),
            "sharpening": asdict(self.sharpening),
            "features": pack(self.features and vars(self.features)),
            "sharpened": pack(sharpened),
            "history": asdict(self.history),
        }

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Opens a saved model or a Lightning checkpoint, on the CPU."""
        checkpoint = files.read_checkpoint(path)
        with files.whole(path):
            embedder = cls.from_header(checkpoint[files.KEY])
            tensors, names = checkpoint["state_dict"], embedder.model.state_dict()
            embedder.model.load_state_dict({name: tensors[files.PREFIX + name] for name in names})
        return embedder

    @classmethod
    def from_header(cls, header: dict[str, Any]) -> Self:
        """Undoes :meth:`header`. The tables are yet to be loaded."""
        requested, settings = (Settings(**header[key]) for key in ("requested", "settings"))
        model = DeepWalk.blank(files.unpack_graph(header["graph"]), requested, settings)
        features, sharpened = (unpack(header[key]) for key in ("features", "sharpened"))
        return cls(
            model,
            Reading(**header["reading"]),
            Sharpening(**header["sharpening"]),
            features and Features(**features),
            History(**header["history"]),
            sharpened and Sharpened(**sharpened),
        )


def check_targets(output: StrPath | None, model: StrPath | None, ids: Any = ()) -> None:
    """Refuses files whose formats are unknown or cannot hold these ids."""
    if output is not None:
        check_format(output, ids)
    if model is not None:
        files.check_model_path(model)
        encode_ids(ids)


def split_options(options: dict[str, Any], *kinds: Any) -> list[Any]:
    """Shares keyword arguments out among dataclasses, and refuses those that none takes."""
    names = [[item.name for item in fields(kind)] for kind in kinds]
    known = [name for group in names for name in group]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"{unknown[0]} is not an option. Choose from {', '.join(known)}.")
    return [
        kind(**{name: options[name] for name in group if name in options})
        for kind, group in zip(kinds, names, strict=True)
    ]
