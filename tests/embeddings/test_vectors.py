import subprocess
import sys

import numpy as np
import pandas as pd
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
    assert np.isnan(vectors.aligned([9, 7], fill=np.nan)).all(axis=1).tolist() == [True, False]
    assert vectors.aligned([], fill=0).shape == (0, 2)
    with pytest.raises(InputError, match="2 of 2 ids have no vector, first 9"):
        vectors.aligned([9, 10], fill=0)
    with pytest.raises(InputError, match="fill must be a number"):
        vectors.aligned([9], fill="mean")


@pytest.mark.parametrize("fill", [None, 0])
def test_aligned_takes_one_column(fill):
    vectors, table = Embeddings([7, 8], [[1], [2]]), pd.DataFrame({"sku": [8, 7, 8]})
    for ids in (table, table.astype(str), table.sku, table.to_numpy(), torch.tensor(table.values)):
        assert vectors.aligned(ids, fill=fill).tolist() == [[2], [1], [2]]
    with pytest.raises(InputError, match=r"one column, not of the shape \[3, 2\]"):
        vectors.aligned(table.assign(price=7), fill=fill)


def similar(vectors, *args, **options):
    return [node for node, _ in vectors.most_similar(*args, **options)]


def test_the_stored_types_decide_what_is_similar_and_not_the_ids():
    ids, rows = ["GO:1", "HP:2", "GO:3", "HP:4"], [[4, 1], [3, 1], [2, 1], [1, 1]]
    assert similar(Embeddings(ids, rows), "GO:1") == ids[1:]
    assert similar(Embeddings(ids, rows), "GO:1", kind="HP") == ["HP:2", "HP:4"]
    typed = Embeddings(ids, rows, node_type=[0, 1, 1, 0], type_names=["old", "new"])
    assert similar(typed, "GO:1") == similar(typed, "GO:1", prefixes=False) == ["HP:4"]
    assert similar(typed, "GO:1", kind="new") == ["HP:2", "GO:3"]
    assert similar(typed.rotated_to(typed), "GO:1") == ["HP:4"]
    assert similar(typed, "GO:1", kind="any") == ids[1:]
    with pytest.raises(InputError, match="Choose old or new"):
        typed.most_similar("GO:1", kind="HP")


def test_an_id_needs_no_prefix_if_just_one_node_has_it():
    ids = ["user:1", "user:2", "item:1", "item:cup"]
    vectors = Embeddings(ids, [[0], [1], [2], [3]], None, [0, 0, 1, 1], ["user", "item"])
    assert vectors.rows(["cup", 2, "item:1"]).tolist() == [3, 1, 2]
    assert vectors.rows(pd.Series([1], name="Item")).tolist() == [2]
    assert similar(vectors, "cup") == ["item:1"]
    assert similar(vectors, 1, kind="item", prefixes=False) == ["cup"]
    with pytest.raises(InputError, match="1 may be 'user:1' or 'item:1'"):
        vectors.rows([1])
