import subprocess
import sys

import numpy as np
import pytest
import torch

from pyg_deepwalk import Embeddings, InputError


@pytest.fixture
def shop():
    ids = ["a", "twin", "long", "zero", "7", "back"]
    return Embeddings(ids, [[1, 0], [1, 0], [30, 40], [0, 0], [2, 0], [-1, 0]])


def test_lookup(shop):
    assert (len(shop), list(shop), "a" in shop, 0 in shop) == (6, shop.ids, True, False)
    assert shop["long"].tolist() == [30, 40]
    assert repr(shop) == "Embeddings(6 nodes, 2 dimensions, ids ['a', 'twin', 'long', ...])"


def test_an_unknown_id_gets_a_hint(shop):
    with pytest.raises(KeyError, match="Did you mean '7'"):
        shop[7]
    with pytest.raises(KeyError, match=r"'b'.*like \['a', "):
        shop.most_similar("b")


def test_most_similar(shop):
    expected = [("a", 1), ("7", 1), ("long", pytest.approx(0.6)), ("back", -1)]
    assert shop.most_similar("twin") == expected
    assert shop.most_similar("twin", k=1) == expected[:1]
    assert shop.most_similar("zero") == []


def test_aligned_matches_on_text_but_prefers_the_id_itself():
    vectors = Embeddings([1, "1", "2", 3, "(0, 1)"], [[0], [1], [2], [3], [4]])
    assert vectors.aligned(["3", 2, "1", 1, (0, 1)]).ravel().tolist() == [3, 2, 1, 0, 4]
    assert vectors.aligned(torch.tensor([3, 2])).ravel().tolist() == [3, 2]
    with pytest.raises(InputError, match="2 of 3 ids have no vector, first '03'"):
        vectors.aligned([1, "03", 9])


@pytest.mark.parametrize("ids", [["a", "b"], [2**70, 1], [(0, 1), (1, 0)], [1, 2.5], ["a", None]])
def test_the_dataframe_keeps_the_ids(ids):
    frame = Embeddings(ids, [[1, 2], [3, 4]]).to_dataframe()
    assert repr(frame.index.tolist()) == repr(ids)
    assert frame["dim_1"].tolist() == [2, 4]


def test_results_are_copies():
    vectors = Embeddings(np.arange(2), torch.eye(2, requires_grad=True))
    assert torch.equal(vectors.to_tensor(), torch.eye(2))
    vectors.to_tensor().zero_()
    vectors[0].fill(0)
    frame = vectors.to_dataframe()
    frame.iloc[0, 0] = 0
    assert vectors.vectors.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("ids", "vectors", "words"),
    [
        ([1, 1], [[0], [0]], "more than once"),
        ([1], [[0], [0]], "each of the 1 ids"),
        ([1, 2], [0, 0], "shape"),
        ([1], [["a"]], "numbers"),
        ([1, 2], [[0], [1e99]], "vector of 2"),
        ("ab", [[0], [0]], "list of ids"),
    ],
)
def test_bad_arguments(ids, vectors, words):
    with pytest.raises(InputError, match=words):
        Embeddings(ids, vectors)


def test_importing_loads_nothing_heavy():
    code = (
        "import sys; from pyg_deepwalk import Embeddings;"
        "print([name for name in ('torch', 'pandas', 'sklearn', 'pyarrow') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_as_an_array_it_is_the_matrix():
    vectors = Embeddings(["a", "b"], [[1, 2], [3, 4]])
    assert np.asarray(vectors) is vectors.vectors
    assert np.asarray(vectors, np.float64).tolist() == [[1, 2], [3, 4]]
    assert not np.shares_memory(np.array(vectors), vectors.vectors)


def test_aligned_fills_missing_ids_on_request():
    vectors = Embeddings([7, 8], [[1, 2], [3, 4]])
    assert vectors.aligned(["8", "new", 7], fill=0).tolist() == [[3, 4], [0, 0], [1, 2]]
    assert np.isnan(vectors.aligned([9], fill=np.nan)).tolist() == [[True, True]]
    with pytest.raises(InputError, match="fill must be a number"):
        vectors.aligned([9], fill="mean")
