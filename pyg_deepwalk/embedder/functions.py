"""``embed``: from a user's graph to vectors under their own ids, in one call."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import asdict
from typing import Any

import torch

from pyg_deepwalk.backends.devices import check_device
from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.embedder.state import Embedder, check_targets, split_options
from pyg_deepwalk.embeddings.features import fit_features
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.output import StrPath, check_outputs
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers import ReadOptions
from pyg_deepwalk.readers.sequences import load_sequences
from pyg_deepwalk.readers.source import paths_among
from pyg_deepwalk.walks.sequences import Sequences


def embed(
    source: Any,
    *,
    epochs: int | None = None,
    sequences: bool = False,
    features: Any = None,
    output: StrPath | None = None,
    save_model: StrPath | None = None,
    device: str | torch.device = "cpu",
    progress: bool = False,
    **options: Any,
) -> Embeddings:
    """Trains DeepWalk on a graph and returns a vector for each of its ids.

    Args:
        source: A graph file, a dataset's name, a PyG ``Data``, a networkx graph, a SciPy sparse
            matrix or a DataFrame. It is never changed.
        epochs: Each draws ``walks_per_node`` fresh walks from every node. By default 1, or for
            sequences as many as give each id the tokens of ten full walks.
        sequences: Whether ``source`` holds sequences of ids, to train on in place of random walks:
            an iterable of lists, or a file with one to a line.
        features: Node features to blend in: a file, a DataFrame or a mapping, joined on the id; a
            matrix in row order; or ``True`` for a dataset's own or a ``Data``'s ``x``.
        output: Where to save the vectors. It is checked before training.
        save_model: Where to save all that further work needs, for :meth:`Embedder.load`.
        device: Where to train.
        progress: Whether to show a progress bar on a terminal.
        **options: Those of :class:`~pyg_deepwalk.DeepWalk`, :func:`~pyg_deepwalk.read_graph` and
            :class:`~pyg_deepwalk.embeddings.options.Sharpening`.
    """
    epochs = None if epochs is None else check_int("epochs", epochs)
    device = check_device(device)
    check_targets(output, save_model)
    check_outputs(output, save_model, inputs=paths_among(source, features))
    if sequences:
        embedder, corpus = _of_sequences(source, features, options)
    else:
        embedder, corpus = Embedder.of(source, features=features, **options), None
    check_targets(output, save_model, embedder.model.graph.ids)
    embedder.model.to(device)
    embedder.fit(epochs, corpus=corpus, progress=progress)
    if sequences:  # An id that only ever follows itself was trained, but has no edge.
        embedder.model.tables.inputs[embedder.model.graph.isolated] = 0
    if save_model is not None:
        embedder.save(save_model)
    # The model ends here, so its table serves as the result and no copy is made.
    vectors = Embeddings(embedder.model.graph.ids, embedder.vectors(), embedder.metadata())
    del embedder
    if output is not None:
        vectors.save(output)
    return vectors


def _of_sequences(
    source: Iterable[Iterable[Hashable]] | StrPath, features: Any, options: dict[str, Any]
) -> tuple[Embedder, Sequences]:
    how, settings, sharpening = split_options(options, ReadOptions, Settings, Sharpening)
    if how != ReadOptions(encoding=how.encoding):
        raise InputError(
            "Of the options for reading, sequences take encoding alone. Drop the rest."
        )
    graph, reading, nodes = load_sequences(source, how.encoding)
    if not graph.num_edges:
        raise InputError("No sequence has two different ids, so there is nothing to train on.")
    model = DeepWalk(graph, **asdict(settings))
    corpus = Sequences(nodes, graph.num_nodes, settings.walk_length, model.seed)
    fitted = fit_features(features, graph, sharpening, encoding=how.encoding)
    return Embedder(model, reading, sharpening, fitted), corpus
