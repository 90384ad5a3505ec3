"""All that a trained model holds, and how it is saved and opened."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Protocol, Self, Union

import numpy as np
import torch

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.types import StrPath, is_path
from pyg_deepwalk.embedder.blending import fit_blends
from pyg_deepwalk.embedder.final import FinalVectors, Sharpened
from pyg_deepwalk.embedder.history import Applied, History, hash_rows
from pyg_deepwalk.embeddings.features import Features
from pyg_deepwalk.embeddings.links.blend import Blend
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.sharpening import Affine
from pyg_deepwalk.io import checkpoint as files
from pyg_deepwalk.io.ids import encode_ids
from pyg_deepwalk.io.locking import Snapshot, unchanged
from pyg_deepwalk.io.output import check_suffix, user_path
from pyg_deepwalk.io.vectors import MODEL_SUFFIXES, check_format
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers import Reading
from pyg_deepwalk.readers.reading import EdgeRows


class HasEmbedder(Protocol):
    """A ``LitDeepWalk``."""

    @property
    def embedder(self) -> ModelState: ...


#: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or the path of a saved model or checkpoint.
ModelSource = Union["ModelState", DeepWalk, HasEmbedder, StrPath]


class Origin(NamedTuple):
    """The files behind a model.

    Attributes:
        file: The model's own file, as it was when it was read.
        updated: Whether the model is an update of that file, and must not replace a later one.
        inputs: That file and the data files that it names, which no output may replace.
    """

    file: Snapshot | None = None
    updated: bool = False
    inputs: Sequence[object] = ()


@dataclass(eq=False)
class ModelState(FinalVectors):
    """All that a saved model holds. :class:`~pyg_deepwalk.Embedder` adds the steps of a job.

    Attributes:
        held_out: The edges that link prediction kept out of training. They are part of the graph
            for ``recommend`` and ``update``.
        blend: What ``score`` has learned, once it has been fitted.
        mixes: What ``recommend`` has learned with it, for ``nodes`` and for ``baskets``.
    """

    held_out: Graph | None = field(default=None, repr=False)
    origin: Origin = field(default_factory=Origin, repr=False, init=False)
    blend: Blend | None = field(default=None, repr=False, init=False)
    mixes: dict[str, Blend] = field(default_factory=dict, repr=False, init=False)
    # Whether the blend may yet be fitted. A loaded model's may not, so that no query trains.
    _blend_due: bool = field(default=True, repr=False, init=False)

    @classmethod
    def open(cls, model: ModelSource) -> Self:
        """Returns any kind of model as an ``Embedder``.

        Args:
            model: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or a saved model's path.
        """
        if is_path(model):
            return cls.load(model)
        model = cls(model) if isinstance(model, DeepWalk) else getattr(model, "embedder", model)
        if not isinstance(model, cls):
            raise InputError(
                f"model must be an Embedder, a DeepWalk, a LitDeepWalk or a saved model's path, "
                f"not {type(model).__name__}. Make one with Embedder.of(source).fit()."
            )
        return model

    @classmethod
    def for_queries(cls, model: ModelSource) -> Self:
        """Returns what :meth:`open` does. A bare ``DeepWalk`` keeps no blend, so none is fitted.

        Args:
            model: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or a saved model's path.
        """
        opened = cls.open(model)
        opened._blend_due &= not isinstance(model, DeepWalk)
        return opened

    def check_whole(self) -> None:
        """Refuses a model that does not know all the edges of its graph."""
        if self.history.incomplete:
            raise InputError(
                "This checkpoint was trained for link prediction, and lacks the held-out edges. "
                "Train again with fit or embed."
            )

    @property
    def full_epochs(self) -> int:
        """The number of epochs on the whole graph, which a second training repeats."""
        return max(1, self.model.epochs_trained - self.history.epochs)

    def fitted_blend(self) -> Blend | None:
        """Returns the blend for ``score``, after fitting it and the mixes if that is still due.

        A model has none if its graph is small, or if it was not trained on its own random walks.
        """
        trained = self.model.epochs_trained and not self.reading.sequences
        if self.blend is None and self._blend_due and trained:
            source = self.model.graph, replace(self.reading, rows=self.log())
            self.blend, self.mixes = fit_blends(self.model, self.full_epochs, *source)
            self._blend_due = False
        return self.blend

    def log(self) -> EdgeRows | None:
        """Returns the rows that make up the graph, if they have times."""
        rows = self.reading.rows
        return self.history.log if rows is None or rows.time is None else rows

    def applied(self) -> tuple[Applied, ...]:
        """Returns the weighted batches that the graph holds, beginning with the first source."""
        if (rows := self.reading.rows) is None:
            return self.history.batches
        return (Applied(hash_rows(rows, self.model.graph.ids, self.reading.directed)),)

    def save(self, path: StrPath) -> None:
        """Writes a saved model, atomically.

        ``score`` and ``recommend`` are fitted first if need be, which takes a second training.
        An updated model is refused if another job has replaced its file since it was loaded.

        Args:
            path: A file that ends in ``.pt``. It will hold the whole graph.
        """
        check_targets(None, path)
        self.fitted_blend()
        tensors = {name: t.cpu() for name, t in self.model.state_dict(prefix=files.PREFIX).items()}
        file, updated, _ = self.origin
        guard = file if updated and file and file.path == Snapshot.of(path).path else None
        with unchanged(guard):
            files.write_checkpoint(path, {files.KEY: self.header(), "state_dict": tensors})
            if guard:
                self.origin = self.origin._replace(file=Snapshot.of(path))

    def header(self) -> dict[str, Any]:
        """Returns all of a saved model except the tensors of its ``state_dict``."""
        sharpened, log = self.sharpened()._asdict() if self.steps else None, self.log()
        batches = [(torch.from_numpy(rows), extends) for rows, extends in self.applied()]
        return {
            "version": files.VERSION,
            "graph": files.pack_graph(self.model.graph),
            "held_out": self.held_out and files.pack_graph(self.held_out),
            "inputs": sorted(
                {str(user_path(p).resolve()) for p in filter(is_path, self.origin.inputs)}
            ),
            "requested": asdict(self.model.requested),
            "settings": asdict(self.model.settings),
            "reading": asdict(self.reading),
            "metadata": self.metadata(),
            "sharpening": asdict(self.sharpening),
            "features": _pack(self.features and vars(self.features)),
            "sharpened": _pack(sharpened),
            "blend": _pack(self.blend and vars(self.blend)),
            "mixes": {name: _pack(vars(mix)) for name, mix in self.mixes.items()},
            "history": vars(self.history) | {"batches": batches, "log": _pack(log and vars(log))},
        }

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Opens a saved model or a Lightning checkpoint, without running any code in it.

        Args:
            path: A ``.pt`` or ``.ckpt`` file.

        Returns:
            The model, on the CPU.
        """
        snapshot, checkpoint = Snapshot.of(path), files.read_checkpoint(path)
        with files.whole(path):
            embedder = cls.from_header(checkpoint[files.KEY])
            tensors, names = checkpoint["state_dict"], embedder.model.state_dict()
            embedder.model.load_state_dict({name: tensors[files.PREFIX + name] for name in names})
        data = checkpoint[files.KEY].get("run", {}).get("data", {})
        named = map(data.get, ("graph", "labels", "features", "init"))
        embedder.origin = Origin(snapshot, inputs=(path, *checkpoint[files.KEY]["inputs"], *named))
        return embedder

    @classmethod
    def from_header(cls, header: dict[str, Any]) -> Self:
        """Returns the model that a header describes. Its tables are yet to be loaded.

        Args:
            header: What :meth:`header` returned.
        """
        requested, settings = (Settings(**header[key]) for key in ("requested", "settings"))
        model = DeepWalk.blank(files.unpack_graph(header["graph"]), requested, settings)
        features, sharpened = (_unpack(header[key]) for key in ("features", "sharpened"))
        batches = (Applied(rows.numpy().copy(), at) for rows, at in header["history"]["batches"])
        log = _unpack(header["history"].get("log"))
        embedder = cls(
            model,
            Reading(**header["reading"]),
            Sharpening(**header["sharpening"]),
            features and Features(**features),
            History(
                **header["history"] | {"batches": tuple(batches), "log": log and EdgeRows(**log)}
            ),
            header["held_out"] and files.unpack_graph(header["held_out"]),
        )
        blend = _unpack(header["blend"])
        embedder.blend, embedder._blend_due = blend and Blend(**blend), False
        embedder.mixes = {name: Blend(**mix) for name, mix in _unpack(header["mixes"]).items()}
        if sharpened:
            embedder._made = Sharpened(**sharpened), embedder.sharpening, embedder.features
        return embedder


def check_targets(output: StrPath | None, model: StrPath | None, ids: Any = ()) -> None:
    """Refuses files whose formats are unknown or cannot hold these ids."""
    if output is not None:
        check_format(output, ids)
    if model is not None:
        check_suffix(model, "a model", *MODEL_SUFFIXES)
        encode_ids(ids)


def _pack(value: Any) -> Any:
    """Turns arrays into tensors and maps into pairs of them, which load without running code."""
    if isinstance(value, dict):
        return {name: _pack(item) for name, item in value.items()}
    if isinstance(value, Affine):
        return tuple(map(_pack, value))
    if isinstance(value, np.ndarray):  # Arrow's arrays are read-only, which torch cannot express.
        return torch.from_numpy(np.require(value, requirements="W"))
    return value


def _unpack(value: Any) -> Any:
    """Undoes :func:`_pack`, with copies, so that nothing stays mapped from the file."""
    if isinstance(value, dict):
        return {name: _unpack(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return Affine(*map(_unpack, value))
    return value.numpy().copy() if isinstance(value, torch.Tensor) else value
