"""The options of the evaluations. Imports nothing heavy, so that ``--help`` is quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyg_deepwalk.core.errors import check_choice, check_int, check_positive
from pyg_deepwalk.core.options import Checked, option

PARTS = ("validation", "test")


@dataclass(frozen=True)
class NodeSplitOptions(Checked):
    """How the labelled nodes are split.

    Args:
        part: test, or validation for choosing settings. validation never uses the test nodes of
            the first split: it scores the given validation nodes, or else splits of the first
            split's training nodes.
        shares: Train ratios, for a curve: the fractions of the labelled nodes to train on.
            By default 0.8.
        folds: The number of folds, for stratified cross-validation.
        repeats: How many times the splits are drawn. By default 5, or once with folds. A given
            split is fitted this many times, by default once.
        seed: The seed of the splits and of the models.
        split: given, for the masks of a Data or the split column of a label file, or random. By
            default given, if there is such a split and neither shares nor folds is set. In Python,
            also a dict with the rows of train, valid and test, or a list of such dicts. The rows of
            a part may be a dict by node type, as in ogbn-mag. A mask may have a column for
            each of several splits.
    """

    part: str = option("test", check_choice, PARTS)
    shares: Sequence[float] | None = None
    folds: int | None = option(None, check_int, 2)
    repeats: int | None = option(None, check_int)
    seed: int = option(0, check_int, 0)
    split: Any = None


@dataclass(frozen=True)
class EvaluateOptions:
    """What predicts the labels.

    Args:
        classifiers: all, or any of logistic, mlp, svm, knn, tree and forest. For numeric labels
            each is used for regression, and logistic becomes ridge.
    """

    classifiers: Sequence[str] = ("logistic", "mlp")


@dataclass(frozen=True)
class CompareOptions:
    """What the vectors are compared with.

    Args:
        baselines: all, none, or any of SpectralClustering, Modularity, EdgeCluster, wvRN, Majority,
            LINK and RandomVectors. LINK is logistic regression on the rows of the adjacency matrix,
            and RandomVectors is the post-processing alone, with no training.
        baseline_dim: The dimension of the first three baselines and of RandomVectors. By default,
            that of the widest vectors that are compared, or else 128. The first two use at most a
            quarter of the number of nodes.
        classifier: What is fitted on the vectors and on those four baselines: logistic, mlp, svm,
            knn, tree or forest.
    """

    baselines: Sequence[str] = ("all",)
    baseline_dim: int | None = None
    classifier: str = "logistic"


EVALUATE = (EvaluateOptions, NodeSplitOptions)
COMPARE = (CompareOptions, NodeSplitOptions)


@dataclass(frozen=True)
class SplitOptions(Checked):
    """How the edges are split.

    Args:
        validation: The fraction of the edges that is held out for validation. It may be 0.
        test: The fraction of the edges that is held out for testing.
        forest: Whether a spanning forest stays in the training graph, so that no node loses all
            its edges. This gives much higher scores on a sparse graph than PyG's RandomLinkSplit.
        seed: The seed of the split.
    """

    validation: float = 0.05
    test: float = option(0.10, check_positive, 1)
    forest: bool = True
    seed: int = option(0, check_int, 0)


@dataclass(frozen=True)
class PairOptions:
    """A given split, whose training edges are the graph.

    Args:
        test_pairs: A file of the test edges. With a column label of 1 and 0, it holds their
            negatives too.
        test_negatives: A file of pairs that all test edges are ranked against, or a .npy array
            [n, k, 2] with k pairs for each edge. By default, one is drawn for each edge.
        validation_pairs: The same as test_pairs, for validation.
        validation_negatives: The same as test_negatives, for validation.
        allow_repeats: Whether a held-out edge may be in an earlier part too, as in ogbl-collab.
    """

    test_pairs: str | None = None
    test_negatives: str | None = None
    validation_pairs: str | None = None
    validation_negatives: str | None = None
    allow_repeats: bool = False


@dataclass(frozen=True)
class LinkOptions(Checked):
    """How link prediction is scored.

    Args:
        part: test, or validation for choosing settings.
        scores: all, or any of blend, link, dot, cosine, hadamard, average, l1 and l2. link is the
            model's own score, and blend mixes it with short walks and degrees, as learned on the
            validation pairs or, on a given split, on held-out training edges. The last four each
            feed a logistic regression on training pairs.
        baselines: all, none, or any of blend_without_vectors, common_neighbors, adamic_adar,
            preferential_attachment and random, which puts random vectors through each of the
            scores from dot to l2.
        hits: The values of k for Hits@k.
        seed: The seed of all that is random, such as the random baseline.
    """

    part: str = option("test", check_choice, PARTS)
    scores: Sequence[str] = ("all",)
    baselines: Sequence[str] = ("all",)
    hits: Sequence[int] = (10, 100)
    seed: int = option(0, check_int, 0)


@dataclass(frozen=True)
class ClusterOptions(Checked):
    """How communities are found.

    Args:
        num_clusters: The k of k-means. By default the number of classes, or with no labels the
            number of Louvain's communities that hold at least a thousandth of the nodes.
        repeats: The number of runs of each method.
        seed: The seed of the runs.
    """

    num_clusters: int | None = None
    repeats: int = option(3, check_int)
    seed: int = option(0, check_int, 0)
