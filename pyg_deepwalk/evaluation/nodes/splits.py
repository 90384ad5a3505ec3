"""Which labelled nodes train a classifier, and which score it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice, check_int, check_positive
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.evaluation.inputs import PARTS
from pyg_deepwalk.evaluation.options import NodeSplitOptions

TRAIN_SHARE = 0.8
VALIDATION_SHARE = 0.2
RARE = 5


class NodeSplit(NamedTuple):
    """Row numbers, and the seed of the model that is fitted on them."""

    train: np.ndarray
    test: np.ndarray
    seed: int


@dataclass(frozen=True)
class Protocol(NodeSplitOptions):
    """The checked splitting options of :func:`evaluate`."""

    def __post_init__(self) -> None:
        check_choice("part", self.part, PARTS)
        checked, usual = vars(self), 5 if self.folds is None else 1
        checked["seed"] = check_int("seed", self.seed, 0)
        checked["repeats"] = check_int("repeats", usual if self.repeats is None else self.repeats)
        if self.folds is not None:
            checked["folds"] = check_int("folds", self.folds, 2)
        if self.shares is not None:
            shares = np.ravel(self.shares).tolist()
            checked["shares"] = sorted({check_positive("shares", share, 1) for share in shares})
        if self.folds and self.shares:
            raise InputError("folds and shares are two ways to split the nodes. Give one of them.")

    def splits(self, labels: Labels) -> dict[float | None, list[NodeSplit]]:
        """Returns the splits for each share of a curve, or under ``None`` if there is no curve."""
        shares: Sequence[float | None] = self.shares or [None]
        return {share: self._splits(labels, share or TRAIN_SHARE) for share in shares}

    def settings(self, labels: Labels) -> dict[str, Any]:
        """What a report records of the splits."""
        share = None if self.folds or self.shares else TRAIN_SHARE
        return {**asdict(self), "train_share": share, "labelled_nodes": int(labels.known.sum())}

    def notes(self, labels: Labels) -> list[str]:
        """Says how the splits treat these labels."""
        notes = []
        if unknown := int((~labels.known).sum()):
            notes.append(f"{unknown:,} of {len(labels.y):,} nodes have no label and are left out.")
        if rare := _rare_classes(labels):
            names = ", ".join(rare[:5]) + (f" and {len(rare) - 5:,} more" if rare[5:] else "")
            notes.append(f"Rare classes (under {RARE} nodes) stay in and sway macro-F1: {names}.")
        if labels.kind == "multi":
            notes.append(
                "This protocol knows each node's label count: a test node with k labels takes "
                "its k best. Scores are higher than where the count is unknown."
            )
        if self.part == "validation":
            notes.append("Scored on validation nodes. The first split's test nodes are unseen.")
        return notes

    def _splits(self, labels: Labels, share: float) -> list[NodeSplit]:
        nodes = np.flatnonzero(labels.known)
        strata = labels.y if labels.kind == "single" else np.zeros(len(labels.y), int)
        validate = self.part == "validation"
        if validate:
            # All repeats share one outer split. Else each would validate on another's test nodes.
            nodes = self._draw(nodes, strata, share, [self.seed, 0, 0])[0].train
            share = 1 - VALIDATION_SHARE
        splits = []
        for repeat in range(self.repeats or 1):
            splits += self._draw(nodes, strata, share, [self.seed, repeat, validate])
        if any(len(split.train) < 2 or len(split.test) < 2 for split in splits):
            raise InputError(
                f"{labels.known.sum():,} labelled nodes are too few for this split: each side "
                "needs two. Label more nodes in each class, or change shares or folds."
            )
        return splits

    def _draw(
        self, nodes: np.ndarray, strata: np.ndarray, share: float, seeds: list[int]
    ) -> list[NodeSplit]:
        rng = np.random.default_rng(seeds)
        if self.folds:
            pairs = _folds(nodes, strata, self.folds, rng)
        else:
            pairs = [hold_out(nodes, strata, share, rng)]
        return [NodeSplit(*pair, int(rng.integers(2**31))) for pair in pairs]


def hold_out(
    nodes: np.ndarray, strata: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Cuts each stratum at ``share``. Both sides get a node of it; a lone node goes to training."""
    nodes = _shuffle_by_stratum(nodes, strata, rng)
    _, start, size = np.unique(strata[nodes], return_index=True, return_counts=True)
    taken = np.maximum(np.minimum(np.round(share * size), size - 1), 1)
    train = np.arange(len(nodes)) < np.repeat(start + taken, size)
    return np.sort(nodes[train]), np.sort(nodes[~train])


def _folds(
    nodes: np.ndarray, strata: np.ndarray, folds: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    if 2 * folds > len(nodes):
        raise InputError(f"{len(nodes):,} labelled nodes are too few for {folds} folds. Use fewer.")
    nodes = _shuffle_by_stratum(nodes, strata, rng)
    fold = np.arange(len(nodes)) % folds
    return [(np.sort(nodes[fold != k]), np.sort(nodes[fold == k])) for k in range(folds)]


def _shuffle_by_stratum(
    nodes: np.ndarray, strata: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    nodes = rng.permutation(nodes)
    return nodes[np.argsort(strata[nodes], kind="stable")]


def _rare_classes(labels: Labels) -> list[str]:
    if labels.kind == "numeric":
        return []
    y = labels.y[labels.known]
    sizes = y.sum(axis=0) if labels.kind == "multi" else np.bincount(y)
    return [labels.class_names[index] for index in np.flatnonzero(sizes < RARE).tolist()]
