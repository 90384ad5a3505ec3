"""``Embedder``: one object for the whole job."""

import logging
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch

from pyg_deepwalk.backends.devices import check_device
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.memory import NotEnoughMemoryError
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.progress import progress
from pyg_deepwalk.core.scratch import float32_copy
from pyg_deepwalk.core.types import GraphSource, NodeIds, StrPath, is_path
from pyg_deepwalk.embedder.history import Applied, History, hash_rows
from pyg_deepwalk.embedder.inference import infer_vectors
from pyg_deepwalk.embedder.options import EMBEDDING, FIXED_BY_MODEL, INFER, UPDATE, Config
from pyg_deepwalk.embedder.starting import start_from
from pyg_deepwalk.embedder.state import Origin, Sharpened, check_targets
from pyg_deepwalk.embedder.storage import header_of, read_header
from pyg_deepwalk.embedder.updates.run import update_model
from pyg_deepwalk.embeddings.features import Features, fit_features
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.sharpening import Affine, check_room, sharpen
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.checkpoint import KEY, PREFIX, read_checkpoint, whole, write_checkpoint
from pyg_deepwalk.io.locking import Snapshot, unchanged
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.io.walks import write_walks
from pyg_deepwalk.links.fitting import Log, Ranking, can_rank, fit_ranking, second_training
from pyg_deepwalk.links.models import PairClassifier
from pyg_deepwalk.links.options import PairReading, RecommendOptions, ScoreOptions, Selection
from pyg_deepwalk.links.recommending import ListSearch, to_frame
from pyg_deepwalk.links.scoring import edge_vectors, find_pairs, score_pairs
from pyg_deepwalk.links.searching import Search
from pyg_deepwalk.links.sources import load_training_source
from pyg_deepwalk.links.tables import LinkTables, WithTables
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.nn.tables import set_aside, share_large
from pyg_deepwalk.nn.typed import check_relations
from pyg_deepwalk.readers import EdgeSchema, ReadOptions
from pyg_deepwalk.readers.logs import EdgeRows
from pyg_deepwalk.readers.source import Source, load_source
from pyg_deepwalk.walks.sequences import Sequences
from pyg_deepwalk.walks.walker import damped

logger = logging.getLogger(__name__)
_UNREAD = EdgeSchema()
#: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or the path of a saved model or checkpoint.
type ModelSource = Embedder | torch.nn.Module | StrPath


@dataclass(eq=False)
class Embedder:
    """Trains vectors for a graph, keeps them up to date, and recommends with them.

    Make one with :meth:`of` or :meth:`load`, or wrap a trained module as ``Embedder(deepwalk)``.

    Args:
        model: The ``DeepWalk``, with the graph, its ids, the settings and both tables.
        schema: How the graph's source was read. By default, as the graph itself shows.
        sharpening: The post-processing that turns the trained rows into the final vectors.
        features: The node features that are blended in, after their reduction.
        history: What the updates so far have done.
        held_out: The edges that link prediction kept out of training. They are part of the graph
            for ``recommend`` and ``update``.
        epochs: The number of epochs that :meth:`fit` trains by default.
        sequences: The user's sequences, if it trains on those in place of random walks.
        listed: The rows of a weighted first source. Saving and updating move them to ``history``.
        origin: The files that the model was made from.

    Attributes:
        ranking: What :meth:`fit_ranking` has learned, or ``None``.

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

    model: DeepWalk
    schema: EdgeSchema = _UNREAD
    sharpening: Sharpening = field(default_factory=Sharpening)
    features: Features | None = field(default=None, repr=False)
    history: History = field(default_factory=History)
    held_out: Graph | None = field(default=None, repr=False)
    epochs: int | None = field(default=None, repr=False)
    sequences: Sequences | None = field(default=None, repr=False)
    listed: EdgeRows | None = field(default=None, repr=False)
    origin: Origin = field(default_factory=Origin, repr=False)

    def __post_init__(self) -> None:
        if self.schema is _UNREAD:
            self.schema = load_source(self.model.graph).schema
        self.ranking: Ranking | None = None
        self._ranking_due = True  # It is false in a loaded model, so that no query trains there.
        self._warned = False
        self._lock = threading.RLock()
        self._final: tuple[Sharpened, object] | None = None
        self._search: tuple[Search, object] | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "sharpening":
            value.check_dimension(self.model.embedding_dim)
            for option in ("feature_dim", "feature_columns") if vars(self).get("features") else ():
                if getattr(value, option) != getattr(self.sharpening, option):
                    raise InputError(
                        f"{option} cannot change, because the model keeps only the reduced "
                        "features. Embed again with the new value."
                    )
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_search": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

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
        return cls.build(source, *split_options(options, Config, ReadOptions))

    @classmethod
    def build(
        cls,
        source: GraphSource,
        config: Config,
        read: ReadOptions | None = None,
        module: Callable[[Graph, Settings], DeepWalk] = DeepWalk.from_settings,
    ) -> Self:
        """As :meth:`of`, for options that have been parsed.

        Args:
            source: Any graph source.
            config: The options for training.
            read: The options for reading.
            module: What builds the ``DeepWalk``, if not the whole model, such as one rank's part.

        Returns:
            The untrained model.
        """
        training, device = config.training, check_device(config.training.device)
        data = load_training_source(source, read or ReadOptions())
        check_relations(config.settings, data.schema)
        features = fit_features(training.features, data, config.sharpening)
        model = module(data.graph, config.for_graph(data.graph, data.schema).settings)
        history = History(init=start_from(training.init, model, data.target))
        new = cls(model.to(device), data.schema, config.sharpening, features, history)
        new.epochs, new.sequences = training.epochs, sequences_of(data, model)
        new.listed = data.rows
        new.origin = Origin(inputs=list(filter(is_path, [source, *config.inputs])))
        return new

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Opens a saved model or a Lightning checkpoint, without running any code in it.

        Args:
            path: A ``.pt`` or ``.ckpt`` file.

        Returns:
            The model, on the CPU.
        """
        snapshot, checkpoint = Snapshot.of(path), read_checkpoint(path)
        with whole(path):
            embedder = cls.from_header(checkpoint[KEY], checkpoint["state_dict"])
            unfinished = checkpoint[KEY]["metadata"].get("unfinished")
        embedder.history = replace(embedder.history, unfinished=unfinished)
        data = checkpoint[KEY].get("run", {}).get("data", {})
        named = map(data.get, ("graph", "labels", "features", "init"))
        embedder.origin = Origin(snapshot, inputs=(path, *checkpoint[KEY]["inputs"], *named))
        return embedder

    @classmethod
    def from_header(cls, header: dict[str, Any], tensors: dict[str, torch.Tensor]) -> Self:
        """Returns the model that a checkpoint describes.

        Args:
            header: What :meth:`header` returned.
            tensors: The checkpoint's ``state_dict``.
        """
        arguments, ranking, final = read_header(header)
        embedder = cls(*arguments)
        state = {name: tensors[PREFIX + name] for name in embedder.model.state_dict()}
        share_large(embedder.model, state)
        embedder.model.load_state_dict(state)
        embedder.ranking, embedder._ranking_due = ranking, False
        embedder._final = None if final is None else (final, embedder._final_key())
        return embedder

    @classmethod
    def open(cls, model: ModelSource) -> Self:
        """Returns any kind of model as an ``Embedder``.

        Args:
            model: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or a saved model's path.
        """
        if is_path(model):
            return cls.load(model)
        if isinstance(model, DeepWalk):
            wrapped = cls(model)
            wrapped._ranking_due = False  # The module cannot keep it, so each query would train.
            return wrapped
        if not isinstance(opened := getattr(model, "embedder", model), cls):
            raise InputError(
                f"model must be an Embedder, a DeepWalk, a LitDeepWalk or a saved model's path, "
                f"not {type(model).__name__}. Make one with Embedder.of(source).fit()."
            )
        return opened

    def fit(self, epochs: int | None = None, *, progress: bool = False) -> Self:
        """Trains the model. A second call continues from the current vectors.

        Args:
            epochs: The number of passes. By default, the ``epochs`` that :meth:`of` was given.
            progress: Whether to show progress during a long run.

        Returns:
            This model.
        """
        model = self.model
        if self.schema.sequences and self.sequences is None:
            raise InputError("The model does not keep its sequences. Give them to update or embed.")
        if self.steps:
            blended = 0 if self.features is None else self.features.values.shape[1]
            check_room(model.num_nodes, model.embedding_dim + blended)
        self.ranking, self._ranking_due = None, True  # It was for less training.
        self.origin = self.origin._replace(updated=True)
        model.fit_corpus(self.sequences, self.epochs if epochs is None else epochs, progress)
        clear_isolated(model, self.sequences)
        self.history = replace(self.history, unfinished=None)
        return self

    def fit_ranking(self) -> Self:
        """Fits what :meth:`score` and :meth:`recommend` learn, unless the model has it already.

        It trains a second model without some edges, and the ranking learns to find them. The
        vectors do not change. After :meth:`fit`, :meth:`save` and the first query call it. There is
        nothing to learn from a small graph or from sequences.

        Returns:
            This model.
        """
        with self._lock:
            if self._lacks_ranking():
                rows, how = self.log(), self.schema
                log = None if rows is None else Log(rows, how.directed, how.half_life)
                with set_aside(self.model.parameters()), progress("Fitting the ranking"):
                    self.ranking = fit_ranking(self.model, self.full_epochs, log)
                self.origin = self.origin._replace(updated=True)
        return self

    def query_ranking(self) -> Ranking:
        """Returns the ranking for a query. It fits one that is due, and warns once if none is."""
        with self._lock:
            self._fit_due_ranking()
            if self._lacks_ranking() and not self._warned:
                self._warned = True
                logger.warning(
                    "The model has no fitted ranking, so its scores and recommendations are "
                    "weaker. Call fit_ranking() on the Embedder, and save it."
                )
            return self.ranking or Ranking()

    def search(self) -> Search:
        """Returns what queries derive from the model. It is made again once the model changes."""
        key = self._final_key(), self.model.graph, self.held_out
        with self._lock:
            if self._search is None or self._search[1] != key:
                self._search = Search(self.model, self.held_out), key
            return self._search[0]

    def save(self, path: StrPath, *, ranking: bool = True) -> None:
        """Writes a saved model, atomically.

        A model that has been trained, updated or given its ranking is refused if another job has
        replaced its file since it was loaded.

        Args:
            path: A file that ends in ``.pt``. It will hold the whole graph.
            ranking: Whether to call :meth:`fit_ranking` if that is due. The model is then written
                both before and after, so that a failure of the second training loses nothing.
        """
        check_targets(None, path)
        self.origin.refuse_data_file(path)
        with self._lock:
            self._write(path)
            if ranking and self._fit_due_ranking():
                self._write(path)
        logger.info("Saved the model as %s.", path)

    def header(self) -> dict[str, Any]:
        """Returns all of a saved model except the tensors of its ``state_dict``."""
        return header_of(self)

    @property
    def steps(self) -> list[str]:
        """The names of the post-processing steps that are in use."""
        return self.sharpening.steps(self.features is not None)

    @property
    def blend(self) -> PairClassifier | None:
        """The part of the ranking that scores pairs, if it has been fitted."""
        return None if self.ranking is None else self.ranking.blend

    @property
    def full_epochs(self) -> int:
        """The number of epochs on the whole graph, which a second training repeats."""
        return max(1, self.model.epochs_trained - self.history.epochs)

    def rows(self, nodes: np.ndarray | None = None) -> np.ndarray:
        """Returns the trained rows in float32, before any sharpening. They may not be a copy.

        Args:
            nodes: The row numbers. By default, all.
        """
        table = self._inputs() if nodes is None else self._inputs()[nodes]
        ready = table.is_cpu and table.dtype == torch.float32
        return table.contiguous().numpy() if ready else float32_copy(table)

    def sharpened(self) -> Sharpened:
        """Returns the final vectors of a model that has :attr:`steps`.

        They are made again, with a new whitening, once the rows, options or features have changed.
        """
        with self._lock:
            if self._final is not None and self._final[1] == self._final_key():
                return self._final[0]
            return self.sharpen()

    def sharpen(self, whitening: Affine | None = None) -> Sharpened:
        """Computes, keeps and returns the final vectors.

        Args:
            whitening: An earlier whitening with these options, to stay in its space. By default, a
                new one is fitted.
        """
        values = None if self.features is None else self.features.values
        graph = damped(self.model.graph, self.model.settings)
        final = Sharpened(*sharpen(self.rows(), values, graph, self.sharpening, whitening))
        if self.features is not None:
            self.features.place_unlinked(final.vectors)
        self._final = final, self._final_key()
        return final

    def vectors(self) -> np.ndarray:
        """Returns the final vectors in row order. Do not change them: they may not be a copy."""
        return self.sharpened().vectors if self.steps else self.rows()

    def embeddings(self) -> Embeddings:
        """Returns a copy of the final vectors, as ``Embeddings`` with their ids and metadata.

        A copy of more than 256 MB is mapped from a temporary file, and is read as it is used.
        """
        with ThreadPoolExecutor(1) as pool:
            metadata = pool.submit(self.metadata)  # A large graph's fingerprint takes seconds.
            vectors = float32_copy(self.sharpened().vectors if self.steps else self._inputs())
        return Embeddings.of_graph(self.model.graph, vectors, metadata.result())

    def with_tables(self) -> WithTables:
        """Returns the final vectors with both tables, for ``evaluate_links``, without a copy."""
        tables, again = LinkTables.of(self.model), second_training(self.model, self.full_epochs)
        return WithTables(self.model.graph, self.vectors(), self.metadata(), tables, again)

    def metadata(self, graph: str | None = None) -> dict[str, Any]:
        """Returns a record of how the vectors were made.

        Args:
            graph: A fingerprint to record in place of that of the training graph.
        """
        model, history = self.model, self.history
        always = {
            "method": " + ".join([model.settings.method, *self.steps]),
            "settings": asdict(model.settings),
            "epochs": model.epochs_trained,
            # After a removal the fingerprint must match no graph, or held-out edges could leak.
            "graph": graph or model.graph.fingerprint + "+removed" * history.removed,
        }
        if_any = {
            "sharpening": self.steps and asdict(self.sharpening),
            "features": self.features and self.features.record(),
            "init": history.init,
            "centre": bool(self.schema.kinds or self.schema.half_life),  # For most_similar.
            "updates": history.updates,
            "unfinished": history.unfinished,
        }
        return always | {name: value for name, value in if_any.items() if value}

    def log(self) -> EdgeRows | None:
        """Returns the rows that make up the graph, if they have times."""
        rows = self.listed
        return self.history.log if rows is None or rows.time is None else rows

    def applied(self) -> tuple[Applied, ...]:
        """Returns the weighted batches that the graph holds, beginning with the first source."""
        if (rows := self.listed) is None:
            return self.history.batches
        return (Applied(hash_rows(rows, self.model.graph.ids, self.schema.directed)),)

    def check_whole(self) -> None:
        """Refuses a model that does not know all the edges of its graph."""
        if self.history.incomplete:
            raise InputError(
                "This checkpoint was trained for link prediction, and lacks the held-out edges. "
                "Train again with fit or embed."
            )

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

        After :meth:`fit`, the first call runs :meth:`fit_ranking`. On a loaded model, no call
        trains anything.

        Args:
            ids: An id, or a list or set of them: a basket.
            k: The number of matches.
            as_frame: Whether to return a DataFrame.
            **options: Those of ``RecommendOptions``.

        Returns:
            A list of up to ``k`` ``Recommendation``, best first, with ties in row order.
        """
        matches = ListSearch(self, *split_options(options, RecommendOptions))(ids, k)
        return to_frame([(None, matches)]).drop(columns="for") if as_frame else matches

    @takes_options(Selection)
    def retrieval_vectors(self, **options: Any) -> tuple[Embeddings, Embeddings]:
        """Returns vectors for a vector store, whose inner product is the score ``link``.

        The store must search by inner product, not by cosine. Unlike :meth:`recommend`, it also
        finds a query itself, its neighbours, and nodes of other connected components.

        Args:
            **options: Those of ``Selection``.

        Returns:
            The queries and the items, with ``2 * embedding_dim + 1`` dimensions. In a graph with
            two kinds of node they are by default the customers and the products.
        """
        (how,) = split_options(options, Selection)
        search = ListSearch(self, RecommendOptions(score="link", **vars(how)))
        return search._retrieval_vectors(self.metadata())

    @takes_options(ScoreOptions)
    def score(self, pairs: Any, **options: Any) -> np.ndarray:
        """Scores how likely each pair of nodes is to be linked.

        After :meth:`fit`, the first call runs :meth:`fit_ranking`. On a loaded model, no call
        trains anything.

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
        (how,) = split_options(options, ScoreOptions)
        found = find_pairs(self.search().finder, pairs, self.schema, how)
        return score_pairs(self, found, how.score)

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
        found = find_pairs(self.search().finder, pairs, self.schema, how)
        return edge_vectors(self, found, operator)

    def save_walks(self, path: StrPath) -> None:
        """Writes the first epoch's walks with the graph's ids, one on each line.

        Args:
            path: A ``.csv`` file, or a ``.txt`` file in which ids are separated by spaces.
        """
        check_outputs(path, inputs=self.origin.inputs)
        write_walks(path, self.model.graph.ids, self.model.walks(), len(self.model.corpus()))

    def _inputs(self) -> torch.Tensor:
        if self.model.is_untouched:
            logger.warning("The model is not trained, so its vectors are random. Call fit first.")
        return self.model.tables.inputs

    def _lacks_ranking(self) -> bool:
        return self.ranking is None and not self.schema.sequences and can_rank(self.model)

    def _fit_due_ranking(self) -> bool:
        """Returns whether a ranking was fitted. A lack of memory leaves the model usable."""
        if not (self._ranking_due and self._lacks_ranking()):
            return False
        try:
            self.fit_ranking()
        except (NotEnoughMemoryError, MemoryError, torch.OutOfMemoryError):
            self._ranking_due = False
            logger.warning("The ranking did not fit in memory. Call fit_ranking() with more.")
        return self.ranking is not None

    def _write(self, path: StrPath) -> None:
        tensors = {name: t.cpu() for name, t in self.model.state_dict(prefix=PREFIX).items()}
        file, updated, _ = self.origin
        is_own = file is not None and file.path == Snapshot.of(path).path
        with unchanged(file if is_own and updated else None):
            write_checkpoint(path, {KEY: self.header(), "state_dict": tensors})
            if is_own:
                self.origin = self.origin._replace(file=Snapshot.of(path))

    def _final_key(self) -> object:
        return self.model, self.model.revision, self.sharpening, self.features


def sequences_of(data: Source, model: DeepWalk) -> Sequences | None:
    """Returns a source's sequences, if it has any, shuffled by the model's seed."""
    shape = model.num_nodes, model.settings.walk_length
    return None if data.sequences is None else Sequences(data.sequences, *shape, model.seed)


def clear_isolated(model: DeepWalk, sequences: Sequences | None) -> None:
    """Zeroes each id that only follows itself, which sequences train though it has no edge."""
    if sequences is not None:
        model.tables.inputs[model.graph.isolated] = 0
        model.mark_changed()
