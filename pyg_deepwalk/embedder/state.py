"""What the steps of a job may read of an ``Embedder``, and the files behind it."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.types import StrPath, is_path
from pyg_deepwalk.embedder.history import Applied, History
from pyg_deepwalk.embeddings.features import Features
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.sharpening import Affine
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.checkpoint import read_checkpoint
from pyg_deepwalk.io.ids import encode_ids
from pyg_deepwalk.io.locking import Snapshot
from pyg_deepwalk.io.output import check_suffix
from pyg_deepwalk.io.vectors import MODEL_SUFFIXES, check_format
from pyg_deepwalk.links.fitting import Ranking
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.readers import EdgeSchema
from pyg_deepwalk.readers.logs import EdgeRows


class Origin(NamedTuple):
    """The files behind a model.

    Attributes:
        file: The model's own file, as it was when it was read.
        updated: Whether the model has changed since then, and must not replace a later file.
        inputs: That file and the data files that it names, which no output may replace.
    """

    file: Snapshot | None = None
    updated: bool = False
    inputs: Sequence[object] = ()

    def refuse_data_file(self, path: StrPath) -> None:
        """Refuses to save a model over an input, unless that is an earlier model."""
        target = Snapshot.of(path)
        others = {Snapshot.of(name).path for name in self.inputs if is_path(name)}
        if target.stamp and target.path in others - {self.file and self.file.path}:
            try:
                read_checkpoint(path)
            except InputError:
                raise InputError(f"{path} is also an input. Give the model another name.") from None


class Sharpened(NamedTuple):
    """Final vectors, with the whitening that made them."""

    vectors: np.ndarray
    whitening: Affine | None


class ModelView(Protocol):
    """An ``Embedder``, as the modules that it calls see it. That class describes the members."""

    model: DeepWalk
    schema: EdgeSchema
    sharpening: Sharpening
    features: Features | None
    history: History
    held_out: Graph | None
    ranking: Ranking | None
    origin: Origin

    @property
    def steps(self) -> list[str]: ...
    @property
    def full_epochs(self) -> int: ...
    def rows(self, nodes: np.ndarray | None = None) -> np.ndarray: ...
    def sharpened(self) -> Sharpened: ...
    def sharpen(self, whitening: Affine | None = None) -> Sharpened: ...
    def vectors(self) -> np.ndarray: ...
    def embeddings(self) -> Embeddings: ...
    def metadata(self, graph: str | None = None) -> dict[str, Any]: ...
    def log(self) -> EdgeRows | None: ...
    def applied(self) -> tuple[Applied, ...]: ...
    def check_whole(self) -> None: ...
    def save(self, path: StrPath, *, ranking: bool = True) -> None: ...


def check_targets(
    output: StrPath | None, model: StrPath | None, ids: Sequence[Hashable] = ()
) -> None:
    """Refuses files whose formats are unknown or cannot hold these ids."""
    if output is not None:
        check_format(output, ids)
    if model is not None:
        check_suffix(model, "a model", *MODEL_SUFFIXES)
        encode_ids(ids)
