"""The options of the whole job and of its later steps. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Any

from pyg_deepwalk.core.errors import check_choice, check_int
from pyg_deepwalk.core.types import FeatureSource, GraphSource, NodeIds, NodeTable, StrPath
from pyg_deepwalk.embeddings.options import MAX_HOPS, Sharpening
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers.options import ReadOptions, check_switch

METHODS = ("tfidf", "walks", "mean")
REPEATS = ("add", "replace")
SCORES = ("link", "context", "cosine", "dot")
#: The options for reading that a later batch takes from the model's first graph.
FIXED_BY_MODEL = ("directed", "bipartite")


@dataclass(frozen=True, kw_only=True)
class Training:
    """How long, where and with which features to train.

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


#: All the options that lead from a graph source to vectors.
EMBEDDING = (Settings, Training, Sharpening, ReadOptions)


@dataclass(frozen=True, kw_only=True)
class InferOptions:
    """How new nodes get vectors.

    Args:
        method: walks takes the mean over all short walks from the node, and tfidf does the same
            with less weight for often visited nodes. mean takes the neighbours alone.
        steps: The length of those walks.
        features: A table of the new nodes' features, for a model that blends them in.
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
class UpdateOptions(Training):
    """What an update changes, and how it trains.

    Args:
        epochs: The number of passes over the parts that changed. By default 1.
        features: A table of new or changed features, for a model that blends them in.
        remove_edges: The edges to remove, read like the new ones. Their weights are ignored.
        remove_nodes: The nodes to remove with their edges: a file with one id on each line, or in
            Python a list.
        freeze: Whether the old vectors stay exactly as they are.
        repeats: What happens to the weight of an edge that the graph already has: add adds the new
            weight to it, and replace replaces it. No earlier batch is added twice.
        new_batch: Whether all rows are new, even if they repeat an earlier batch.
        output: Where to save the vectors of all nodes.
        save_model: A .pt file for the new model. It may be the old one's file.
        progress: Whether to show progress during a long run.
    """

    remove_edges: GraphSource | None = None
    remove_nodes: StrPath | NodeIds | None = None
    freeze: bool = False
    repeats: str = REPEATS[0]
    new_batch: bool = False
    output: StrPath | None = None
    save_model: StrPath | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("repeats", self.repeats, REPEATS)
        check_switch("freeze", self.freeze)
        check_switch("new_batch", self.new_batch)


INFER = (InferOptions, ReadOptions)
UPDATE = (UpdateOptions, ReadOptions)


@dataclass(frozen=True, kw_only=True)
class RecommendOptions:
    """What is recommended, and in which order.

    Args:
        score: link ranks by the probability that a walk leads from the one node to the other, and
            context does so without the match's popularity. cosine and dot compare the vectors.
        kind: The one kind of node to recommend, such as item for the ids that start with item:.
        include_neighbors: Whether a node's existing neighbours may be among its matches.
        names: Display names: a table of ids and names, or a dataset's name.
        name_column: The column of the names, by name or by position from 0.
        encoding: The encoding of that table.
        root: The folder in which datasets are kept.
    """

    score: str = SCORES[0]
    kind: str | None = None
    include_neighbors: bool = False
    names: NodeTable | None = None
    name_column: int | str | None = None
    encoding: str = ReadOptions.encoding
    root: str = ReadOptions.root

    def __post_init__(self) -> None:
        check_choice("score", self.score, SCORES)
        check_switch("include_neighbors", self.include_neighbors)
