"""``Embedder``: one object for the whole job."""

from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from pyg_deepwalk.backends.devices import check_device
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, NodeIds, StrPath, is_path
from pyg_deepwalk.embedder.history import History
from pyg_deepwalk.embedder.inference import infer_vectors
from pyg_deepwalk.embedder.options import (
    EMBEDDING,
    FIXED_BY_MODEL,
    INFER,
    UPDATE,
    PairReading,
    RecommendOptions,
    ScoreOptions,
    split_embedding,
)
from pyg_deepwalk.embedder.recommending import Recommender, to_frame
from pyg_deepwalk.embedder.scoring import PairScorer, edge_vectors
from pyg_deepwalk.embedder.starting import start_from
from pyg_deepwalk.embedder.state import ModelState, Origin
from pyg_deepwalk.embedder.updates.run import update_model
from pyg_deepwalk.embeddings.features import fit_features
from pyg_deepwalk.embeddings.sharpening import check_room
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.io.walks import write_walks
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.typed import check_relations
from pyg_deepwalk.readers.source import Source, load_source
from pyg_deepwalk.walks.sequences import Sequences


@dataclass(eq=False)
class Embedder(ModelState):
    """Trains vectors for a graph, keeps them up to date, and recommends with them.

    Make one with :meth:`of` or :meth:`load`, or wrap a trained module as ``Embedder(deepwalk)``.

    Args:
        model: The ``DeepWalk``, with the graph, its ids, the settings and both tables.
        reading: How the graph's source was understood. By default, as the graph itself shows.
        sharpening: The post-processing that turns the trained rows into the final vectors.
        features: The node features that are blended in, after their reduction.
        history: What the updates so far have done.
        held_out: The edges that link prediction kept out of training.
        epochs: The number of epochs that :meth:`fit` trains by default.
        sequences: The user's sequences, if it trains on those in place of random walks.

    Example:
        >>> import pandas as pd
        >>> from pyg_deepwalk import Embedder
        >>> model = Embedder.of("copurchase", seed=0).fit()
        >>> model.embeddings().vectors.shape
        (3000, 128)
        >>> today = pd.DataFrame({"source": "new", "target": ["sku-0001", "sku-0002"]})
        >>> model.infer(today).ids
        ['new']
        >>> len(model.update(today).recommend("new", k=5))
        5
    """

    epochs: int | None = field(default=None, repr=False)
    sequences: Sequences | None = field(default=None, repr=False)
    _scorer: PairScorer | None = field(default=None, repr=False, init=False)

    @classmethod
    @takes_options(*EMBEDDING)
    def of(cls, source: GraphSource, **options: Any) -> Self:
        """Reads a graph and returns an untrained model of it.

        Args:
            source: A graph file, a dataset's name, a PyG ``Data``, a networkx graph, a SciPy sparse
                matrix, a DataFrame or a ``Graph``. It is never changed.
            **options: Those of ``EMBEDDING``.

        Returns:
            The model, on which to call :meth:`fit`.
        """
        return cls.build(DeepWalk, source, options)

    @classmethod
    def build(
        cls, module: Callable[..., DeepWalk], source: GraphSource, options: dict[str, Any]
    ) -> Self:
        """As :meth:`of`, with another constructor for the module, such as that of one rank.

        Args:
            module: What builds the ``DeepWalk`` from the graph and the settings.
            source: Any graph source.
            options: The keyword arguments that :meth:`of` takes.

        Returns:
            The untrained model.
        """
        settings, training, sharpening, how = split_embedding(options)
        device, data = check_device(training.device), load_source(source, how)
        check_relations(settings, data.reading)
        features = fit_features(training.features, data, sharpening)
        model = module(data.graph, **asdict(settings))
        history = History(init=start_from(training.init, model, data.target))
        new = cls(
            model.to(device), data.reading, sharpening, features, history, epochs=training.epochs
        )
        new.origin = Origin(
            inputs=list(filter(is_path, (source, training.features, training.init)))
        )
        new.sequences = sequences_of(data, model)
        return new

    def fit(self, epochs: int | None = None, *, progress: bool = False) -> Self:
        """Trains the model. A second call continues from the current vectors.

        Args:
            epochs: The number of passes. By default, the ``epochs`` that :meth:`of` was given.
            progress: Whether to show progress during a long run.

        Returns:
            This model.
        """
        model = self.model
        if self.steps:
            blended = 0 if self.features is None else self.features.values.shape[1]
            check_room(model.num_nodes, model.embedding_dim + blended)
        self.blend, self.mixes, self._blend_due = None, {}, True  # They were for less training.
        model.fit_corpus(self.sequences, self.epochs if epochs is None else epochs, progress)
        clear_isolated(model, self.sequences)
        return self

    @takes_options(*INFER, skip=FIXED_BY_MODEL)
    def infer(self, edges: GraphSource | None = None, **options: Any) -> Embeddings:
        """Gives vectors to new nodes, without training or changing the model.

        A node that had no edge counts as new. One that reaches no known node gets zeros. One that
        is only in ``features`` gets a vector from the nodes with the most similar features.

        Args:
            edges: The new edges, from any graph source. They are read as the first graph was.
            **options: Those of ``InferOptions`` and ``ReadOptions``.

        Returns:
            The vectors of the new nodes alone.
        """
        return infer_vectors(self, edges, *split_options(options, *INFER))

    @takes_options(*UPDATE, skip=FIXED_BY_MODEL)
    def update(self, edges: GraphSource | None = None, **options: Any) -> Self:
        """Changes the graph, and continues training around the new and changed nodes.

        Once enough has changed, it trains anew and rotates the result into the old space.

        Args:
            edges: The edges to add, from any graph source. They are read as the first graph was.
            **options: Those of ``UpdateOptions`` and ``ReadOptions``.

        Returns:
            A new model, whose vectors lie in the same space. This one is not changed.
        """
        return update_model(self, edges, *split_options(options, *UPDATE))

    @takes_options(RecommendOptions)
    def recommend(
        self, ids: Hashable | NodeIds, k: int = 10, *, as_frame: bool = False, **options: Any
    ) -> Any:
        """Finds the best matches for a node or a basket. For many queries, use ``Recommender``.

        After :meth:`fit`, the first call fits the ranking, which takes a second training. On a
        loaded model, no call trains anything.

        Args:
            ids: An id, or a list or set of them: a basket.
            k: The number of matches.
            as_frame: Whether to return a DataFrame.
            **options: Those of ``RecommendOptions``.

        Returns:
            A list of up to ``k`` ``Recommendation``, best first, with ties in row order.
        """
        matches = Recommender(self, **options)(ids, k)
        return to_frame([(None, matches)]).drop(columns="for") if as_frame else matches

    @takes_options(ScoreOptions)
    def score(self, pairs: Any, **options: Any) -> np.ndarray:
        """Scores how likely each pair of nodes is to be linked.

        After :meth:`fit`, the first call fits the blend, which takes a second training. On a loaded
        model, no call trains anything.

        Args:
            pairs: A list of pairs of ids, an array ``[num_pairs, 2]``, a DataFrame or a file.
            **options: Those of ``ScoreOptions``.

        Returns:
            One float64 for each pair, in the order of the pairs. Higher is more likely.

        Example:
            >>> model = Embedder.of("copurchase", seed=0).fit()
            >>> model.score([("sku-0001", "sku-0002"), ("sku-0001", "sku-0003")]).shape
            (2,)
        """
        (how,), scorer = split_options(options, ScoreOptions), self._pair_scorer()
        return scorer.score(self, scorer.read(pairs, self.reading, how), how)

    @takes_options(PairReading)
    def edge_vectors(self, pairs: Any, operator: str = "hadamard", **options: Any) -> np.ndarray:
        """Gives each pair of nodes one vector, as the input of a classifier of your own.

        Args:
            pairs: A list of pairs of ids, an array ``[num_pairs, 2]``, a DataFrame or a file.
            operator: How the two final vectors are combined in each dimension: hadamard (their
                product), average, l1 (their absolute difference) or l2 (its square).
            **options: Those of ``PairReading``.

        Returns:
            A float32 array ``[num_pairs, dim]``, in the order of the pairs.
        """
        (how,) = split_options(options, PairReading)
        return edge_vectors(self, self._pair_scorer().read(pairs, self.reading, how), operator)

    def save_walks(self, path: StrPath) -> None:
        """Writes the first epoch's walks with the graph's ids, one on each line.

        Args:
            path: A ``.csv`` file, or a ``.txt`` file in which ids are separated by spaces.
        """
        check_outputs(path, inputs=self.origin.inputs)
        write_walks(path, self.model.graph.ids, self.model.walks(), len(self.model.corpus()))

    def _pair_scorer(self) -> PairScorer:
        if self._scorer is None or self._scorer.graph is not self.model.graph:
            self._scorer = PairScorer(self)
        return self._scorer


def sequences_of(data: Source, model: DeepWalk) -> Sequences | None:
    """Returns a source's sequences, if it has any, shuffled by the model's seed."""
    shape = model.num_nodes, model.settings.walk_length
    return None if data.sequences is None else Sequences(data.sequences, *shape, model.seed)


def clear_isolated(model: DeepWalk, sequences: Sequences | None) -> None:
    """Zeroes each id that only follows itself, which sequences train though it has no edge."""
    if sequences is not None:
        model.tables.inputs[model.graph.isolated] = 0
