"""The options of the whole job and of its later steps. Imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pyg_deepwalk.core.errors import InputError, check_choice, check_int, check_positive
from pyg_deepwalk.core.options import Checked, option, split_options, takes_options
from pyg_deepwalk.core.types import FeatureSource, GraphSource, NodeIds, StrPath
from pyg_deepwalk.embedder.recipes import RECIPES, Recipe, link_options
from pyg_deepwalk.embeddings.options import MAX_HOPS, Sharpening
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers.options import ReadOptions

if TYPE_CHECKING:
    from pyg_deepwalk.core.graph import Graph
    from pyg_deepwalk.readers.schema import EdgeSchema

# A user who gives one of these has chosen the training, so that links is not the default recipe.
_OWN_TRAINING = ("recipe", "window_size", "walks_per_node", "epochs", "metapath")
METHODS = ("tfidf", "walks", "mean")
#: The options for reading that a later batch takes from the model's first graph.
FIXED_BY_MODEL = ("directed", "bipartite")


@dataclass(frozen=True, kw_only=True)
class _Passes(Checked):
    """How long, where and with which features to train, at first and in an update.

    Args:
        epochs: The number of passes, each with new walks. By default 1, or for sequences as many
            as give each id the tokens of ten full walks.
        device: Where to train: cpu, cuda or cuda:N.
        features: Node features to blend in: a table of ids and numbers, or true for those of a
            dataset or a Data. In Python also a mapping or Embeddings, or a matrix in row order.
    """

    epochs: int | None = option(None, check_int)
    device: Any = "cpu"
    features: Any = None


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
        recipe = Recipe(options.get("recipe")).recipe or "plain"
        if options.get("window_size", 0) is None:  # Lightning's parser passes every option.
            del options["window_size"]
        implied = {name: v for name, v in RECIPES[recipe].items() if options.get(name) is None}
        _, settings, training, sharpening = split_options(options | implied, *TRAINING)
        parsed = {"settings": settings, "training": training, "sharpening": sharpening}
        vars(self).update(parsed, recipe=recipe, given=options)

    def with_options(self, **changes: object) -> "Config":
        """Returns the configuration that these options would have given beside the others."""
        return Config(**{**self.given, **changes})

    def for_graph(self, graph: "Graph", schema: "EdgeSchema") -> "Config":
        """Returns the configuration with the options of the recipe ``links``, if that applies."""
        given = {name for name, value in self.given.items() if value is not None}
        by_default = schema.kinds and schema.columns and given.isdisjoint(_OWN_TRAINING)
        if self.recipe != "links" and not by_default:
            return self
        implied = link_options(graph.num_edges / max(1, graph.num_nodes - graph.isolated.sum()))
        return self.with_options(recipe="links", **{k: implied[k] for k in implied.keys() - given})

    @property
    def inputs(self) -> tuple[FeatureSource | None, object]:
        """``features`` and ``init``. They may name a file, which no output may replace."""
        return self.training.features, self.training.init


@dataclass(frozen=True, kw_only=True)
class InferOptions(Checked):
    """How new nodes get vectors.

    Args:
        method: walks takes the mean over all short walks from the node, and tfidf does the same
            with less weight for often visited nodes. mean takes the neighbours alone.
        steps: The length of those walks.
        features: A table of the new nodes' features, for a model that blends them in. An id that
            has no edge yet gets a vector from the nodes with the most similar features.
        output: Where to save the vectors.
    """

    method: str = option(METHODS[0], check_choice, METHODS)
    steps: int = option(2, check_int, 1, MAX_HOPS)
    features: FeatureSource | None = None
    output: StrPath | None = None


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
            space. By default, once earlier updates have changed 8% of the edges. A half-life that
            was not given is then chosen again.
        repeats: What happens to the weight of an edge that the graph already has: add adds the new
            weight to it, and replace replaces it. No earlier batch is added twice.
        new_batch: Whether all rows are new, even if they repeat an earlier batch.
        max_gap: The most days without a row, after the model's latest time, that are believed. By
            default 31, or more for a log with coarse times. A longer gap is taken for a wrong date.
        output: Where to save the vectors of all nodes.
        save_model: A .pt file for the new model. It may be the old one's file.
        ranking: Whether the saved model gets its ranking if that is due, by a second training.
        progress: Whether to show progress during a long run.
    """

    remove_edges: GraphSource | None = None
    remove_nodes: StrPath | NodeIds | None = None
    freeze: bool = False
    retrain: bool | None = None
    repeats: str = option("add", check_choice, ("add", "replace"))
    new_batch: bool = False
    max_gap: float | None = option(None, check_positive)
    output: StrPath | None = None
    save_model: StrPath | None = None
    ranking: bool = True
    progress: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.freeze and self.retrain:
            raise InputError("retrain moves the old vectors, and freeze keeps them. Drop one.")


INFER = (InferOptions, ReadOptions)
UPDATE = (UpdateOptions, ReadOptions)
