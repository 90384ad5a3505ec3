"""Which labelled nodes train a classifier, and which score it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice, check_positive
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.evaluation.nodes.given import Masks, for_choosing, given_masks
from pyg_deepwalk.evaluation.options import NodeSplitOptions

TRAIN_SHARE = 0.8
VALIDATION_SHARE = 0.2
REPEATS = 5
RARE = 5


class NodeSplit(NamedTuple):
    """Row numbers, and the seed of the model that is fitted on them.

    ``validation`` holds the given validation nodes, which choose the regularisation.
    """

    train: np.ndarray
    test: np.ndarray
    seed: int
    validation: np.ndarray | None = None


@dataclass(frozen=True)
class Protocol(NodeSplitOptions):
    """The checked splitting options of :func:`evaluate`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        checked = vars(self)
        if self.shares is not None:
            shares = np.ravel(self.shares).tolist()
            checked["shares"] = sorted({check_positive("shares", share, 1) for share in shares})
        if self.folds and self.shares:
            raise InputError("folds and shares are two ways to split the nodes. Give one of them.")
        if isinstance(self.split, str):
            check_choice("split", self.split, ("given", "random"))
        if self.folds or self.shares:
            if self.split not in (None, "random"):
                raise InputError("folds and shares draw random splits. Drop them, or drop split.")
            checked["split"] = "random"

    def given(self, labels: Labels) -> list[Masks]:
        """Returns the given splits that are used, or none if the splits are random."""
        if not isinstance(self.split, str | None):
            labels = replace(labels, split=self.split)
        elif self.split == "given" and labels.split is None:
            raise InputError("No split is given. Give a Data with masks, or a split column.")
        elif self.split == "random" or labels.split is None:
            return []
        labels = for_choosing(labels) if self.part == "validation" else labels
        return given_masks(labels.split, len(labels.y))

    def splits(self, labels: Labels) -> dict[float | None, list[NodeSplit]]:
        """Returns the splits for each share of a curve, or under ``None`` if there is no curve."""
        if given := self.given(labels):
            draws = product(enumerate(given), range(self.repeats or 1))
            return {None: [self._given(labels, *split, repeat) for split, repeat in draws]}
        shares: Sequence[float | None] = self.shares or [None]
        return {share: self._random(labels, share or TRAIN_SHARE) for share in shares}

    def describe(self, labels: Labels) -> tuple[dict[str, object], list[str]]:
        """Returns the settings and the notes by which a report states the splits."""
        given, notes = self.given(labels), _label_notes(labels)
        if self.part == "validation":
            notes.append("Scored on validation nodes. The first split's test nodes are unseen.")
        if given:
            train, test, validation = map(len, self._parts(labels, 0, given[0]))
            sizes = f"{train:,} training, {validation:,} validation and {test:,} test nodes"
            which = f"{len(given)} given splits, the first" if given[1:] else "the given split,"
            notes.append(f"Scored on {which} with {sizes}.")
            if missing := " and ".join(part for part in ("train", "test") if part not in given[0]):
                notes[-1] += f" The labelled nodes in no part serve as {missing} nodes."
        else:
            how = "by share" if self.shares else f"{self.folds} folds" if self.folds else "80/20"
            unused = "" if labels.split is None else ", not on the given split"
            notes.append(f"Scored on random splits ({how}){unused}.")
        return vars(self) | {
            "repeats": self.repeats or (1 if given or self.folds else REPEATS),
            "split": "given" if given else "random",
            "given_splits": len(given) or None,
            "train_share": None if given or self.folds or self.shares else TRAIN_SHARE,
            "labelled_nodes": int(labels.known.sum()),
        }, notes

    def _parts(self, labels: Labels, number: int, masks: Masks) -> tuple[np.ndarray, ...]:
        """Returns a given split's labelled training, test and validation nodes."""
        nodes = {name: np.flatnonzero(mask & labels.known) for name, mask in masks.items()}
        rest = np.flatnonzero(labels.known & ~np.any(list(masks.values()), axis=0))
        if "train" not in nodes and "test" not in nodes:
            alike, rng = np.zeros(len(labels.y), int), np.random.default_rng([self.seed, number])
            nodes["train"], nodes["test"] = hold_out(rest, alike, TRAIN_SHARE, rng)
        return nodes.get("train", rest), nodes.get("test", rest), nodes.get("validation", rest[:0])

    def _given(self, labels: Labels, number: int, masks: Masks, repeat: int) -> NodeSplit:
        train, test, validation = self._parts(labels, number, masks)
        rng = np.random.default_rng([self.seed, number, repeat])
        if self.part == "validation":
            inner = hold_out(train, strata_of(labels), 1 - VALIDATION_SHARE, rng)
            train, test = (train, validation) if len(validation) else inner
        if len(train) < 2 or len(test) < 2:
            raise InputError(
                f"Split {number} has {len(train):,} labelled nodes to train on and {len(test):,} "
                f'for {self.part}, but each side needs two. Add some, or give split="random".'
            )
        return NodeSplit(train, test, _seed(rng), validation if len(validation) else None)

    def _random(self, labels: Labels, share: float) -> list[NodeSplit]:
        nodes, strata, splits = np.flatnonzero(labels.known), strata_of(labels), []

        def draw(rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
            if self.folds:
                return cut_folds(nodes, strata, self.folds, rng)
            return [hold_out(nodes, strata, share, rng)]

        if validate := self.part == "validation":
            # All repeats share one outer split. Else each would validate on another's test nodes.
            nodes = draw(np.random.default_rng([self.seed, 0, 0]))[0][0]
            share = 1 - VALIDATION_SHARE
        for repeat in range(self.repeats or (1 if self.folds else REPEATS)):
            rng = np.random.default_rng([self.seed, repeat, validate])
            splits += [NodeSplit(*sides, _seed(rng)) for sides in draw(rng)]
        if any(len(split.train) < 2 or len(split.test) < 2 for split in splits):
            raise InputError(
                f"{labels.known.sum():,} labelled nodes are too few for this split: each side "
                "needs two. Label more nodes in each class, or change shares or folds."
            )
        return splits


def strata_of(labels: Labels) -> np.ndarray:
    """The groups that a split keeps in proportion: the classes, if each node has one."""
    return labels.y if labels.kind == "single" else np.zeros(len(labels.y), int)


def hold_out(
    nodes: np.ndarray, strata: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Cuts each stratum at ``share``. Both sides get a node of it; a lone node goes to training."""
    nodes = _shuffle_by_stratum(nodes, strata, rng)
    _, start, size = np.unique(strata[nodes], return_index=True, return_counts=True)
    taken = np.maximum(np.minimum(np.round(share * size), size - 1), 1)
    train = np.arange(len(nodes)) < np.repeat(start + taken, size)
    return np.sort(nodes[train]), np.sort(nodes[~train])


def at_most(size: int, nodes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Returns the nodes, or a sample of them if there are more than ``size``."""
    return rng.choice(nodes, size, replace=False) if len(nodes) > size else nodes


def cut_folds(
    nodes: np.ndarray, strata: np.ndarray, folds: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Returns the nodes outside and inside each fold. Each stratum is spread evenly."""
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


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def _label_notes(labels: Labels) -> list[str]:
    notes, y = [], labels.y[labels.known]
    if unknown := len(labels.y) - len(y):
        notes.append(f"{unknown:,} of {len(labels.y):,} nodes have no label and are left out.")
    if labels.kind != "numeric":
        sizes = y.sum(axis=0) if labels.kind == "multi" else np.bincount(y)
        if rare := [labels.class_names[i] for i in np.flatnonzero(sizes < RARE).tolist()]:
            notes.append(f"Rare classes (under {RARE} nodes) sway macro-F1: {some(rare, 5)}.")
    if labels.kind == "multi":
        notes.append(
            "This protocol knows each node's label count: a test node with k labels takes "
            "its k best. Scores are higher than where the count is unknown."
        )
    return notes
