import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import scipy.io
from scipy import sparse

from pyg_deepwalk import InputError, read_labels
from pyg_deepwalk.readers import ReadOptions, load_graph, read_features, read_names

INPUTS = Path(__file__).parents[1] / "inputs"
CASES = json.loads((INPUTS / "expected_labels.json").read_text("utf-8"))


def named(source, ids=("1", "2"), **options):
    labels = read_labels(source, ids, **options)
    member = labels.y if labels.kind == "multi" else np.eye(len(labels.class_names))[labels.y]
    return [[labels.class_names[i] for i in np.flatnonzero(row)] for row in member]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_cases(case):
    if "or_error" in case:
        with pytest.raises(InputError, match=".*".join(case["or_error"])):
            named(INPUTS / case["file"], list(case["labels"]))
        return
    found = named(INPUTS / case["file"], list(case["labels"]), **case.get("options", {}))
    assert found == list(case["labels"].values())


def test_several_labels_on_a_line(write):
    for text in ("1,a,b\n2,b\n", "1\ta\tb\n2\tb\n", "node,labels\n1,a,b\n2,b\n"):
        assert named(write(text)) == [["a", "b"], ["b"]]
    with pytest.raises(InputError, match="separator"):
        named(path := write("1 New York\n2 Paris\n"))
    assert named(path, separator="") == [["New York"], ["Paris"]]
    assert named(path, separator=" ") == [["New", "York"], ["Paris"]]
    with pytest.raises(InputError, match='separator=" "'):
        named(write("id,label\n1,7 8\n2,8\n"))
    with pytest.raises(InputError, match="line 2: 3 fields"):
        named(write("id,city\n1,Paris, France\n2,Rome\n"))


def test_other_sources(tmp_path, write):
    group = sparse.csc_array([[1, 1], [0, 1]])
    scipy.io.savemat(
        path := tmp_path / "graph.mat", {"network": group, "group": group, "c": [1, 0]}
    )
    assert named(path, range(2)) == [["0", "1"], ["1"]]
    assert named(path, range(2), column="c") == [["1"], ["0"]]
    np.savetxt(path := tmp_path / "labels.txt", [[2, 0], [1, 1]])
    assert named(path) == [["1"], ["0"]]
    assert named(pa.table({"id": [2, 1], "label": ["x", "y"]})) == [["y"], ["x"]]
    assert named(write("1~x\n2~y\n"), delimiter="~") == [["x"], ["y"]]


def test_features_below_a_line_of_counts(write):
    assert read_features(write("2 2\n2 3 4\n1 1 2\n"), [1, 2]).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("column", ["item_id:token", "shop:item"])
def test_a_colon_in_a_columns_name(write, column):
    graph, _ = load_graph(write(f"user,{column}\n1,1\n"), ReadOptions(bipartite=True))
    assert read_names(write(f"name,{column}\nkettle,1\n"), graph.ids) == ["user:1", "kettle"]


EVEN = "".join(f"{i},red\n" for i in range(3, 700))


def test_lines_may_first_become_uneven_far_down(write):
    labels = read_labels(write(EVEN + "1,blue,red\n2,blue\n"), ["1", "2", "3"])
    assert labels.class_names == ["blue", "red"]
    assert labels.y.tolist() == [[1, 1], [1, 0], [0, 1]]


def test_an_open_quote_among_uneven_lines_loses_no_row(write):
    with pytest.raises(InputError, match="line 3: a quote"):
        read_labels(write('1,blue,red\n4,red\n2,"blue\n3,red\n'), ["1", "2", "3"])


def test_even_lines_of_several_labels_suggest_the_separator(write):
    path = write("1,blue,red\n2,green,blue\n")
    with pytest.raises(InputError, match="separator=','"):
        read_labels(path, ["1", "2"])
    assert read_labels(path, ["1", "2"], separator=",").y.tolist() == [[1, 0, 1], [1, 1, 0]]
