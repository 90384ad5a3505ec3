"""The DeepWalk module."""

import logging
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from pyg_deepwalk.backends.cpu.threads import num_threads
from pyg_deepwalk.backends.devices import avoid_fork_hang
from pyg_deepwalk.backends.gpu.support import is_host
from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.graph import Graph, is_adjacency
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.progress import tracked
from pyg_deepwalk.core.types import GraphSource
from pyg_deepwalk.nn.batch_size import batch_size_on
from pyg_deepwalk.nn.defaults import default_passes, initial_states, resolve, settle
from pyg_deepwalk.nn.run import Run, batch_size_of, chunk_size, objective_of
from pyg_deepwalk.nn.sampler import Sampler, checked_rows, draw_seed
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.nn.tables import (
    Changes,
    check_device_memory,
    check_memory,
    check_shapes,
    initialise,
    new_table,
    offset_contexts,
)
from pyg_deepwalk.nn.typed import check_relations, report_unvisited
from pyg_deepwalk.skipgram.negatives import NegativeSampler, TypedNegatives, make_negatives
from pyg_deepwalk.skipgram.reference import mean_loss, table_rows
from pyg_deepwalk.skipgram.tables import Shard, Tables
from pyg_deepwalk.walks.corpus import Corpus, RandomWalks
from pyg_deepwalk.walks.metapaths import typed, walked_graph
from pyg_deepwalk.walks.sequences import Sequences
from pyg_deepwalk.walks.statistics import mean_length
from pyg_deepwalk.walks.walker import Walker, damped, make_walker

logger = logging.getLogger(__name__)


@takes_options(Settings)
class DeepWalk(nn.Module):
    """DeepWalk (Perozzi, Al-Rfou and Skiena, 2014) with negative sampling.

    :meth:`fit` trains with the fast kernels. :meth:`loader` and :meth:`loss` serve a training loop
    of your own, as for PyG's ``Node2Vec``.

    Args:
        edge_index: The edges, walked as given: list an undirected edge both ways. It may also be
            an ``EdgeIndex``, a sparse ``adj_t``, or any source that ``read_graph`` takes.
        embedding_dim: The length of each vector.
        edge_weight: A step takes an edge in proportion to its weight.
        num_nodes: By default, the size of an ``EdgeIndex`` or ``adj_t``, or the last node plus 1.
        sparse: Whether :meth:`loss` gives sparse gradients.
        **options: Those of ``Settings``.

    Attributes:
        graph: The checked graph.
        requested: The settings as they were given.
        epochs_trained: How many epochs have been finished since the last reset.

    Example:
        >>> from torch_geometric.datasets import KarateClub
        >>> from pyg_deepwalk import DeepWalk
        >>> model = DeepWalk(KarateClub()[0].edge_index, embedding_dim=16, seed=0).fit()
        >>> model().shape
        torch.Size([34, 16])
    """

    columns: range
    num_nodes: int
    epochs_trained: int
    input_state: Tensor
    context_state: Tensor
    _settings: Settings
    _resumed = False

    def __init__(
        self,
        edge_index: Tensor | GraphSource,
        embedding_dim: int = Settings.embedding_dim,
        *,
        edge_weight: Tensor | None = None,
        num_nodes: int | None = None,
        sparse: bool = False,
        **options: Any,
    ) -> None:
        super().__init__()
        (requested,) = split_options({"embedding_dim": embedding_dim, **options}, Settings)
        if not isinstance(sparse, bool):
            raise InputError(f"sparse must be True or False, not {sparse!r}.")
        self._start(_as_graph(edge_index, edge_weight, num_nodes, requested), requested, sparse)

    @classmethod
    def from_settings(cls, graph: Graph, settings: Settings) -> Self:
        """Returns an untrained model, for a caller that has checked the options already.

        Args:
            graph: The checked graph.
            settings: The settings as the user gave them.
        """
        model = cls.__new__(cls)
        nn.Module.__init__(model)
        model._start(graph, settings)
        return model

    def _start(self, graph: Graph, requested: Settings, sparse: bool = False) -> None:
        if not graph.num_edges:
            raise InputError("edge_index has no edges, so there is nothing to walk.")
        if requested.metapath is not None or requested.typed_negatives:
            graph = typed(graph, "metapath" if requested.metapath else "typed_negatives")
        if requested.metapath is not None:
            report_unvisited(graph, requested)
        elif graph.weight is None and not requested.is_biased:  # The negatives will ask for it.
            graph.is_undirected  # noqa: B018  Its sort precedes the tables, to keep the peak low.
        self._allocate(graph, requested, resolve(requested, graph), sparse)
        self.reset_parameters()

    @classmethod
    def blank(cls, graph: Graph, requested: Settings, settings: Settings) -> Self:
        """Returns a model with tables of zeros, for a caller that has trained ones to copy in.

        The ``settings`` in force are taken as they stand, so their walker need not be installed.

        Args:
            graph: The checked graph.
            requested: The settings as the user gave them.
            settings: The settings with every default filled in.
        """
        model = cls.__new__(cls)
        nn.Module.__init__(model)
        model._allocate(graph, requested, settings)
        model._set_progress(model.seed, 0)
        return model

    def reset_parameters(self, seed: int | None = None) -> None:
        """Forgets all training.

        Args:
            seed: The new seed. By default the one in the settings, or else one from torch.
        """
        seed = self.requested.seed if seed is None else seed
        self._set_progress(draw_seed() if seed is None else seed, 0)
        initialise(self.tables, self.graph, self.settings, self.columns.start)
        self._changes.note()
        self._changes.untouched, self._resumed = True, False

    def mark_changed(self) -> None:
        """Call this after you write values into the tables yourself.

        :meth:`fit` then starts from exactly those values, and an ``Embedder`` of this module
        computes its final vectors again.
        """
        self._changes.note()

    def forward(self, batch: Tensor | None = None) -> Tensor:
        """Looks up the vectors of some nodes.

        Args:
            batch: The nodes. By default, all of them.

        Returns:
            The vectors, ``[len(batch), embedding_dim]``.
        """
        return self.embedding.weight if batch is None else self.embedding(batch)

    def fit(
        self,
        epochs: int | None = None,
        *,
        sequences: Iterable[Iterable[Hashable]] | None = None,
        progress: bool = False,
    ) -> Self:
        """Trains from the current vectors, with a learning rate that falls over all ``epochs``.

        Args:
            epochs: The number of passes, each with new walks. By default 1, or for sequences as
                many as give each node the tokens of ten full walks.
            sequences: Sequences of nodes, of any lengths, to train on in place of random walks.
            progress: Whether to show progress during a long run.

        Returns:
            This model.
        """
        corpus = None
        if sequences is not None:
            corpus = Sequences.on(self.graph, sequences, self.settings.walk_length, self.seed)
        return self.fit_corpus(corpus, epochs, progress)

    def fit_corpus(self, corpus: Corpus | None, epochs: int | None, progress: bool = False) -> Self:
        """As :meth:`fit`, on any corpus of this graph's rows.

        Args:
            corpus: The walks or sequences. None means the model's own random walks.
            epochs: The number of passes. None chooses the default for the corpus.
            progress: Whether to show progress during a long run.

        Returns:
            This model.
        """
        if self.settings.metapath is not None and isinstance(corpus, RandomWalks):
            self.tables.inputs[walked_graph(self.graph, self.settings).isolated] = 0
            if not len(corpus):  # An update changed only nodes that no metapath visits.
                return self
        run = self.new_run(default_epochs(corpus) if epochs is None else epochs, corpus)
        numbers = range(len(run))
        for number in tracked(numbers, "Training", len(run)) if progress else numbers:
            run.train(run.chunk(number))
        self.epochs_trained += run.epochs
        return self

    def new_run(self, epochs: int, corpus: Corpus | None = None) -> Run:
        """Returns the chunks that :meth:`fit` would train on, for a caller that takes the steps.

        Args:
            epochs: The number of passes.
            corpus: The walks or sequences. By default, the model's own random walks.
        """
        corpus = self.corpus() if corpus is None else corpus
        epochs = check_int("epochs", epochs)
        if self.settings.metapath is not None and not isinstance(corpus, RandomWalks):
            raise InputError("Sequences are trained on as they are, so drop metapath.")
        check_shapes(self.tables, self.num_nodes, len(self.columns))
        if not (self.embedding.weight.requires_grad and self.context.weight.requires_grad):
            raise InputError("fit trains both tables, and one is frozen. Call requires_grad_().")
        avoid_fork_hang()
        if self.is_untouched:  # Only now are the corpus and the run's length known.
            self._settle(corpus, epochs)
        device, columns = self.input_state.device, len(self.columns)
        self._settings = self._settings_on(device, corpus)
        if device.type == "cuda":
            check_device_memory(device, self.graph, self.settings, columns, with_tables=False)
        if self.is_untouched:
            offset_contexts(self.tables, self.graph, self.settings)
        self.mark_changed()
        problem = self.tables, walked_graph(self.graph, self.settings), corpus, self.settings
        return Run(
            *problem, epochs, self.mark_changed, self.epochs_trained, self.shard, self._types()
        )

    def resume_with(self, settings: Settings) -> None:
        """Takes the ``settings`` of an interrupted run, whose ``state_dict`` is loaded next.

        The run then keeps its walker and its batch size, even if the defaults now choose others.

        Args:
            settings: The settings that the checkpoint recorded.
        """
        self._settings, self._resumed = settings, True
        vars(self).pop("_walker", None)

    def corpus(self, starts: np.ndarray | None = None, **changes: int) -> RandomWalks:
        """Returns the random walks, as a corpus to train on.

        Args:
            starts: The rows to start from. By default, the start nodes of an ordinary epoch.
            **changes: Settings to replace, such as ``walks_per_node``.
        """
        self._suit_walker()
        starts = None if starts is None else checked_rows("starts", starts, self.num_nodes)
        settings = replace(self.settings, **changes)  # type: ignore[arg-type]
        return RandomWalks(self.graph, self._walker, settings, self.seed, starts)

    def walks(self, epoch: int = 0) -> Iterator[np.ndarray]:
        """Draws the walks that :meth:`fit` trains on.

        Args:
            epoch: The epoch, counted from 0.

        Returns:
            An iterator over arrays ``[B, walk_length]`` of nodes, with -1 after a dead end.
        """
        corpus = self.corpus()
        size = chunk_size(batch_size_of(self.settings, len(corpus)), corpus.length, self.num_nodes)
        for start in range(0, len(corpus), size):
            yield corpus.walks(epoch, start, min(start + size, len(corpus)), num_threads())

    def loader(self, batch_size: int = 128, shuffle: bool = True, **kwargs: Any) -> DataLoader:
        """Makes a loader for a training loop of your own.

        Args:
            batch_size: The number of start nodes in a batch.
            shuffle: Whether the start nodes come in a random order.
            **kwargs: Further arguments of ``DataLoader``, such as ``num_workers``.

        Returns:
            A ``DataLoader`` whose batches are those of :meth:`sample`.
        """
        kwargs.setdefault("generator", self._generator)
        starts: Any = self.corpus().start_nodes()
        return DataLoader(starts, batch_size, shuffle, collate_fn=self._sampler(), **kwargs)

    def sample(self, batch: Tensor | list[int]) -> tuple[Tensor, Tensor]:
        """Draws ``walks_per_node`` walks from each of some nodes, and their negative samples.

        Args:
            batch: The start nodes.

        Returns:
            The walks, with -1 after a dead end, and the negative samples. Both are on the CPU.
        """
        return self._sampler()(batch)

    def loss(self, pos_rw: Tensor, neg_rw: Tensor) -> Tensor:
        """Computes the Skip-Gram loss, for autograd.

        Args:
            pos_rw: The walks, ``[B, walk_length]``.
            neg_rw: The negative samples of each walk, ``[B, M]``.

        Returns:
            The mean loss of a pair of nodes.
        """
        if pos_rw.dim() != 2 or neg_rw.dim() != 2 or len(pos_rw) != len(neg_rw):
            raise InputError(
                "pos_rw and neg_rw must have the shapes [B, L] and [B, M], as from loader(), "
                f"not {list(pos_rw.shape)} and {list(neg_rw.shape)}."
            )
        scores = self._scores(*table_rows(pos_rw, neg_rw))
        return mean_loss(scores, pos_rw, objective_of(self.settings))

    @property
    def settings(self) -> Settings:
        """The settings in force, including those that were left to the defaults."""
        return self._settings

    @property
    def revision(self) -> int:
        """A number that has risen whenever the tables may have changed, as a key for caches."""
        return self._changes.revision

    @property
    def is_untouched(self) -> bool:
        """Whether the tables still hold their initial values."""
        return self._changes.untouched

    @property
    def seed(self) -> int:
        assert self.settings.seed is not None
        return self.settings.seed

    @property
    def tables(self) -> Tables:
        """All that training changes, outside autograd."""
        weights = self.embedding.weight.detach(), self.context.weight.detach()
        return Tables(*weights, self.input_state, self.context_state)

    @property
    def shard(self) -> Shard | None:
        """Set only in a model whose columns are split among several ranks."""
        return None

    def get_extra_state(self) -> Tensor:
        """The seed, the epochs, the learning rate's bits and whether training is yet to begin."""
        lr = np.float64(self.settings.lr).view(np.int64)
        return torch.tensor([self.seed, self.epochs_trained, lr, int(self.is_untouched)])

    def set_extra_state(self, state: Tensor) -> None:
        seed, epochs_trained, lr, *untouched = state.tolist()  # Formats 1 and 2 lack the flag.
        self._set_progress(seed, epochs_trained)
        if self.requested.lr is None:
            self._settings = replace(self.settings, lr=float(np.int64(lr).view(np.float64)))
        self.mark_changed()
        self._changes.untouched = any(untouched)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.num_nodes}, {self.embedding_dim})"

    def _settle(self, corpus: Corpus, epochs: int) -> None:
        lengths = epochs * corpus.lengths()
        self._settings = settle(self.settings, self.requested, self.graph, lengths)
        if lengths[:-1].any():
            logger.info(
                "Walks end early: the mean walk length is %.1f of %d nodes. Training on %s in %s.",
                *(mean_length(lengths), self.settings.walk_length),
                *(count(len(corpus), "walk"), count(epochs, "epoch")),
            )

    def _allocate(
        self, graph: Graph, requested: Settings, settings: Settings, sparse: bool = False
    ) -> None:
        avoid_fork_hang()
        self.graph, self.requested, self._settings = graph, requested, settings
        self.num_nodes, self.embedding_dim = graph.num_nodes, settings.embedding_dim
        self.columns = self._own_columns()
        check_memory(graph, settings, len(self.columns))
        self.embedding, self.context = (
            nn.Embedding.from_pretrained(
                new_table(self.num_nodes, len(self.columns), settings),
                freeze=False,
                sparse=sparse,
            )
            for _ in range(2)
        )
        for name, h in zip(Tables._fields[2:], initial_states(settings), strict=True):
            self.register_buffer(
                name, torch.full([self.num_nodes], h, dtype=torch.float32, device="cpu")
            )
        self._changes = Changes()
        self._changes.watch(self.parameters())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._changes.watch(self.parameters())  # Copies of tensors have no hooks.

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Every move to a device comes through here, also that of a module around this one."""
        target = fn(self.input_state.new_empty(0)).device
        settings = self._settings_on(target)
        if target.type == "cuda" and target != self.input_state.device:
            check_device_memory(target, self.graph, settings, len(self.columns))
        before = self.embedding.weight.dtype
        super()._apply(fn, recurse)
        self._changes.revision += self.embedding.weight.dtype != before
        if (
            self.is_untouched
        ):  # Trained vectors keep the settings that made them until the next run.
            self._settings = settings
            self._suit_walker()
        return self

    def _settings_on(self, device: torch.device, corpus: Corpus | None = None) -> Settings:
        """Returns the settings with the batch size that a run on ``device`` takes."""
        if self.requested.batch_size is not None or self._resumed:
            return self.settings
        size = batch_size_on(device, self.graph, self.settings, corpus)
        return replace(self.settings, batch_size=size)

    def _suit_walker(self) -> None:
        """On a GPU, "auto" leaves a saved model's torch-cluster, which draws on the CPU."""
        automatic = self.requested.walker == "auto" and self.settings.walker != "native"
        if automatic and not is_host(self.input_state.device):
            self._settings = replace(self.settings, walker="native")
            self.__dict__.pop("_walker", None)

    def _own_columns(self) -> range:
        return range(self.embedding_dim)

    def _scores(self, u_rows: Tensor, v_rows: Tensor) -> Tensor:
        dtype = self.input_state.dtype
        return self.embedding(u_rows).to(dtype) @ self.context(v_rows).to(dtype).mT

    def _set_progress(self, seed: int, epochs_trained: int) -> None:
        self._settings, self.epochs_trained = replace(self.settings, seed=seed), epochs_trained
        self._generator = torch.Generator().manual_seed(seed)

    def _sampler(self) -> Sampler:
        return Sampler(self.corpus(), self._negatives, self._generator)

    @cached_property
    def _walker(self) -> Walker:
        return make_walker(damped(self.graph, self.settings), self.settings)

    @cached_property
    def _negatives(self) -> NegativeSampler | TypedNegatives:
        return make_negatives(self.corpus().frequency(num_threads()), self._types())

    def _types(self) -> np.ndarray | None:
        return self.graph.node_type if self.settings.typed_negatives else None


def default_epochs(sequences: Corpus | None) -> int:
    """Returns the number of epochs for a user's sequences, or without them for random walks."""
    return 1 if sequences is None else default_passes(sequences.lengths())


def _as_graph(
    edges: Any, weight: Tensor | None, num_nodes: int | None, settings: Settings
) -> Graph:
    if isinstance(edges, Tensor | np.ndarray | list | tuple) or is_adjacency(edges):
        edges = Graph.from_edge_index(edges, weight, num_nodes=num_nodes)
    elif weight is not None or num_nodes is not None:
        raise InputError("A whole graph holds its own edge_weight and num_nodes. Leave them out.")
    elif not isinstance(edges, Graph):
        from pyg_deepwalk.readers.source import load_source

        source = load_source(edges)
        check_relations(settings, source.schema)
        edges = source.graph
    return edges
