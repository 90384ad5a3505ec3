"""The options of the whole job and of its later steps. Imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pyg_deepwalk.core.errors import InputError, check_choice, check_int
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import FeatureSource, GraphSource, NodeIds, NodeTable, StrPath
from pyg_deepwalk.embedder.recipes import RECIPES, Recipe
from pyg_deepwalk.embeddings.options import MAX_HOPS, Sharpening
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers.options import ReadOptions, check_switch

METHODS = ("tfidf", "walks", "mean")
REPEATS = ("add", "replace")
SCORES = ("mix", "link", "context", "cosine", "dot")
#: The options for reading that a later batch takes from the model's first graph.
FIXED_BY_MODEL = ("directed", "bipartite")


@dataclass(frozen=True, kw_only=True)
class _Passes:
    """How long, where and with which features to train, at first and in an update.

    Args:
        epochs: The number of passes, each with new walks. By default 1, or for sequences as many
            as give each id the tokens of ten full walks.
        device: Where to train: cpu, cuda or cuda:N.
        features: Node features to blend in: a table of ids and numbers, or true for those of a
            dataset or a Data. In Python also a mapping or Embeddings, or a matrix in row order.
    """

    epochs: int | None = None
    device: Any = "cpu"
    features: Any = None

    def __post_init__(self) -> None:
        if self.epochs is not None:
            vars(self)["epochs"] = check_int("epochs", self.epochs)


@dataclass(frozen=True, kw_only=True)
class Training(_Passes):
    """How long, where, with which features and from which vectors to train.

    Args:
        init: Vectors to start from, matched by id: a file of them, or in Python also Embeddings.
            By default, training starts from random vectors.
    """

    init: Any = None


#: The options that lead from a graph to vectors, and those that lead there from any source.
TRAINING = (Recipe, Settings, Training, Sharpening)
EMBEDDING = (*TRAINING, ReadOptions)


@takes_options(*TRAINING)
@dataclass(frozen=True, init=False, eq=False)
class Config:
    """The checked options that lead from a graph to vectors, with the recipe applied.

    Args:
        **options: Those of ``TRAINING``.

    Attributes:
        given: The options as the user gave them, which a search must leave as they are.
    """

    recipe: str
    settings: Settings
    training: Training
    sharpening: Sharpening
    given: Mapping[str, object] = field(repr=False)

    def __init__(self, **options: Any) -> None:
        recipe = Recipe(options.get("recipe", Recipe.recipe)).recipe
        implied = {name: v for name, v in RECIPES[recipe].items() if options.get(name) is None}
        _, settings, training, sharpening = split_options(options | implied, *TRAINING)
        vars(self).update(
            recipe=recipe,
            settings=settings,
            training=training,
            sharpening=sharpening,
            given=options,
        )

    def with_options(self, **changes: object) -> "Config":
        """Returns the configuration that these options would have given beside the others."""
        return Config(**{**self.given, **changes})

    @property
    def inputs(self) -> list[object]:
        """The options that may name a file, which no output may replace."""
        return [self.training.features, self.training.init]


@dataclass(frozen=True, kw_only=True)
class InferOptions:
    """How new nodes get vectors.

    Args:
        method: walks takes the mean over all short walks from the node, and tfidf does the same
            with less weight for often visited nodes. mean takes the neighbours alone.
        steps: The length of those walks.
        features: A table of the new nodes' features, for a model that blends them in. An id that
            has no edge yet gets a vector from the nodes with the most similar features.
        output: Where to save the vectors.
    """

    method: str = METHODS[0]
    steps: int = 2
    features: FeatureSource | None = None
    output: StrPath | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        vars(self)["steps"] = check_int("steps", self.steps, 1, MAX_HOPS)


@dataclass(frozen=True, kw_only=True)
class UpdateOptions(_Passes):
    """What an update changes, and how it trains.

    Args:
        epochs: The number of passes over the parts that changed. By default 1.
        features: A table of new or changed features, for a model that blends them in. An id that
            has no edge yet gets a vector from the nodes with the most similar features.
        remove_edges: The edges to remove, read like the new ones. Their weights are ignored.
        remove_nodes: The nodes to remove with their edges: a file with one id on each line, or in
            Python a list.
        freeze: Whether the old vectors stay exactly as they are.
        retrain: Whether to train on the whole graph again, and rotate the result into the old
            space. By default, once earlier updates have changed 8% of the edges.
        repeats: What happens to the weight of an edge that the graph already has: add adds the new
            weight to it, and replace replaces it. No earlier batch is added twice.
        new_batch: Whether all rows are new, even if they repeat an earlier batch.
        output: Where to save the vectors of all nodes.
        save_model: A .pt file for the new model. It may be the old one's file.
        ranking: Whether the saved model gets its ranking if that is due, by a second training.
        progress: Whether to show progress during a long run.
    """

    remove_edges: GraphSource | None = None
    remove_nodes: StrPath | NodeIds | None = None
    freeze: bool = False
    retrain: bool | None = None
    repeats: str = REPEATS[0]
    new_batch: bool = False
    output: StrPath | None = None
    save_model: StrPath | None = None
    ranking: bool = True
    progress: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("repeats", self.repeats, REPEATS)
        check_switch("freeze", self.freeze)
        check_switch("retrain", self.retrain)
        if self.freeze and self.retrain:
            raise InputError("retrain moves the old vectors, and freeze keeps them. Drop one.")
        check_switch("new_batch", self.new_batch)


INFER = (InferOptions, ReadOptions)
UPDATE = (UpdateOptions, ReadOptions)


@dataclass(frozen=True, kw_only=True)
class RecommendOptions:
    """What is recommended, and in which order.

    Args:
        score: mix combines short walks with the vectors, as fitted for the graph. link is the
            vectors' estimate that a walk leads from the one node to the other, and context is that
            without the match's popularity. cosine and dot compare the vectors.
        kind: The kind of node to recommend, such as item for the ids that start with item:, or any.
            By default a node gets the kinds that it has edges with, and a basket of products gets
            products.
        for_kind: The kind of node to recommend for, such as user. Ids with no prefix are of it.
        prefixes: Whether ids carry their kind as a prefix. Without, a single id is of the graph's
            first column and a basket is of its second, unless for_kind says otherwise.
        only: The nodes that may be recommended, such as the products in stock: a file with one id
            on each line, or in Python a list.
        unknown: What an id that the model lacks gets. With auto, a customer gets popular products
            and an item of a basket is skipped, both with a warning, and any other id is an error.
            popular never raises that error, and error always does.
        include_neighbors: Whether a node's existing neighbours may be among its matches.
        exact: Whether mix ranks all nodes, and not only the likeliest ends of short walks.
        names: Display names: a table of ids and names, or a dataset's name.
        name_column: The column of the names, by name or by position from 0.
        encoding: The encoding of that table.
        root: The folder in which datasets are kept.
    """

    score: str = SCORES[0]
    kind: str | None = None
    for_kind: str | None = None
    prefixes: bool = True
    only: StrPath | NodeIds | None = None
    unknown: str = "auto"
    include_neighbors: bool = False
    exact: bool = False
    names: NodeTable | None = None
    name_column: int | str | None = None
    encoding: str = ReadOptions.encoding
    root: str = ReadOptions.root

    def __post_init__(self) -> None:
        check_choice("score", self.score, SCORES)
        check_choice("unknown", self.unknown, ("auto", "popular", "error"))
        for name in ("prefixes", "include_neighbors", "exact"):
            check_switch(name, getattr(self, name))


@dataclass(frozen=True, kw_only=True)
class PairReading:
    """How pairs of ids are read.

    Args:
        unknown: What happens to a pair with an id that the model lacks: error refuses the call,
            and nan gives that pair NaN, which is an empty cell in a file.
        columns: The two columns of a table, by name or by position from 0. By default those that
            the graph was read from, or else the first two.
        header: Whether the first row of a file names its columns.
        encoding: The encoding of a text file.
    """

    unknown: str = "error"
    columns: list[int | str] | None = None
    header: bool | None = None
    encoding: str = ReadOptions.encoding

    def __post_init__(self) -> None:
        check_choice("unknown", self.unknown, ("error", "nan"))


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(PairReading):
    """How pairs of ids are read and scored.

    Args:
        score: blend is a learned mix of the vectors, short walks and degrees. link is the model's
            own score, which needs no fitting, and which a model with no blend always gives.
    """

    score: str = "blend"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("score", self.score, ("blend", "link"))
