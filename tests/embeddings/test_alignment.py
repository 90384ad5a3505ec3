import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ortho_group

from pyg_deepwalk import Embeddings, InputError

X = np.random.default_rng(0).normal(size=(30, 5))


def test_a_rotation_is_undone_also_for_ids_that_the_reference_lacks():
    turned = Embeddings(range(30), X @ ortho_group.rvs(5, random_state=0), {"graph": "g"})
    reference = Embeddings([*map(str, range(19, -1, -1)), "other"], X[[*range(19, -1, -1), 0]])
    back = turned.rotated_to(reference)
    assert_allclose(back.vectors, X, atol=1e-5)
    assert (back.ids, back.metadata) == (turned.ids, turned.metadata)
    assert not np.allclose(turned.vectors, X, atol=0.1)


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (X, "must be Embeddings"),
        (Embeddings(range(30), X[:, :4]), "of 5 dimensions"),
        (Embeddings(range(27, 57), X), "Only 3 ids"),
    ],
)
def test_mistakes(reference, message):
    with pytest.raises(InputError, match=message):
        Embeddings(range(30), X).rotated_to(reference)
