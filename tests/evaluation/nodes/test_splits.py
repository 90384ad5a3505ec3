import numpy as np
import pytest

from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.evaluation.nodes.splits import Protocol

Y = np.random.default_rng(0).permutation(np.repeat([-1, 0, 1, 2], [30, 200, 50, 10]))
KNOWN = np.flatnonzero(Y >= 0)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_hold_out_keeps_each_class_at_the_share(share):
    splits = Protocol(shares=[share]).splits(Labels(Y))[share]
    assert len({split.test.tobytes() for split in splits}) == 5
    for train, test, *_ in splits:
        assert sorted([*train, *test]) == KNOWN.tolist()
        assert np.bincount(Y[train]) == pytest.approx(share * np.array([200, 50, 10]))


def test_folds_test_each_labelled_node_once():
    splits = Protocol(folds=5).splits(Labels(Y))[None]
    assert sorted(np.concatenate([split.test for split in splits])) == KNOWN.tolist()
    for train, test, *_ in splits:
        assert sorted([*train, *test]) == KNOWN.tolist()
        assert np.bincount(Y[test]).tolist() == [40, 10, 2]


@pytest.mark.parametrize("options", [{}, {"shares": [0.3]}, {"folds": 3, "repeats": 2}])
def test_validation_stays_inside_the_first_splits_training_nodes(options):
    (tested,) = Protocol(seed=3, **options).splits(Labels(Y)).values()
    (validated,) = Protocol("validation", seed=3, **options).splits(Labels(Y)).values()
    for train, validation, *_ in validated:
        assert sorted([*train, *validation]) == tested[0].train.tolist()
