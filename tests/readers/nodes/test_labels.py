import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import InputError, read_labels

IDS = ["a", "b", "c", "é"]
COLOURS = [["red"], ["blue"], [], ["red"]]


def named(labels):
    member = (
        labels.y if labels.kind == "multi" else labels.y[:, None] == range(len(labels.class_names))
    )
    return [[labels.class_names[i] for i in np.flatnonzero(row)] for row in member]


@pytest.mark.parametrize(
    "text",
    [
        "id,colour\né,red\nb,blue\na,red\n",
        "é red\nb blue\na red\n",
        "colour,sku\nred,é\nblue,b\nred,a\n",
        "\ufeffExport\r\n\r\nID;Name;Label\r\né;x;red\r\nb;y; blue \r\na;z;red\r\nc;w;\r\n;;\r\n",
        ",sku,colour\n0,a,red\n1,a,red\n2,b,blue\n3,e\u0301,red\n4,c,#N/A\n",
        "gone,red\né,red\nb,blue\na,red\n",
    ],
)
def test_files_join_on_the_id(write, text):
    labels = read_labels(write(text), IDS)
    assert (labels.kind, named(labels)) == ("single", COLOURS)


def test_objects_join_on_the_id(tmp_path):
    mapping = {"é": "red", "b": "blue", "a": "red", "c": None}
    series = pd.Series(mapping)
    frame = series.rename_axis("sku").reset_index(name="colour")
    frame.to_parquet(tmp_path / "labels.parquet")
    wide = series.to_frame("label").assign(size=1)
    for source in (mapping, series, series.to_frame(), wide, frame, tmp_path / "labels.parquet"):
        assert named(read_labels(source, IDS)) == COLOURS


def test_an_index_of_numbers_is_never_confused_with_a_column():
    frame = pd.DataFrame({"size": [1, 1], "label": ["x", "y"]}, index=[0, 1])
    with pytest.raises(InputError, match="id_column"):
        read_labels(frame, [0, 1])
    assert named(read_labels(frame, [0, 1], id_column="size")) == [[], ["x", "y"]]
    assert named(read_labels(frame.assign(size=[1, 0]), [0, 1])) == [["y"], ["x"]]
    assert named(read_labels(frame.rename_axis("id"), [0, 1])) == [["x"], ["y"]]


def test_ids_match_by_their_text(write):
    assert named(read_labels(write("2.0,x\n0,y\n"), range(3))) == [["y"], [], ["x"]]
    assert named(read_labels({1: "x"}, ["01", "1"])) == [[], ["x"]]


def test_kinds_of_node(write):
    ids = ["user:1", "item:1", "item:2"]
    for text in ("Item,label\n1,x\n2,y\n", "id,label\nitem:1,x\nitem:2,y\n"):
        assert named(read_labels(write(text), ids)) == [[], ["x"], ["y"]]
    with pytest.raises(InputError, match="'1' may be 'user:1' or 'item:1'"):
        read_labels(write("id,label\n1,x\n2,y\n"), ids)


def test_several_labels(write):
    expected = [["x", "y"], ["y"], [], []]
    assert named(read_labels(write("id,tag\na,y\nb,y\na,x\n"), IDS)) == expected
    assert named(read_labels({"a": {"x", "y"}, "b": ["y"], "c": []}, IDS)) == expected
    assert named(read_labels(write("id,tag\na,\"['x', 'y']\"\nb,['y']\n"), IDS)) == expected
    path = write("id,tag\na,x|y\nb,y\n")
    with pytest.raises(InputError, match="separator"):
        read_labels(path, IDS)
    assert named(read_labels(path, IDS, separator="|")) == expected
    assert named(read_labels(path, IDS, separator=""))[0] == ["x|y"]


def test_classes_or_quantities(write):
    codes = read_labels(write("id,y\na,1.0\nb,0\nc,NA\né,1\n"), IDS)
    assert (codes.y.tolist(), codes.class_names) == ([1, 0, -1, 1], ["0", "1"])
    prices = read_labels(write("id;price\na;1,5\nb;2\nc;NA\n"), IDS)
    np.testing.assert_array_equal(prices.y, [1.5, 2, np.nan, np.nan])
    assert named(read_labels({"a": "NA", "b": "EU"}, IDS))[:2] == [["NA"], ["EU"]]
    unclear = {"a": 171, "b": 30, "c": 8568}
    with pytest.raises(InputError, match="numeric"):
        read_labels(unclear, IDS)
    assert read_labels(unclear, IDS, numeric=True).y[2] == 8568
    assert read_labels(unclear, IDS, numeric=False).class_names == ["30", "171", "8568"]


def test_strays_are_counted(write, caplog):
    read_labels(write("id,label\na,x\nq,x\nr,y\nq,y\n\n"), IDS)
    assert "2 ids matched no node: 'q', 'r'" in caplog.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,label\n1,x\n", "no id matches.*'1'.*'a'"),
        ("", "column of ids"),
        ("id,label\n", "no id matches"),
        ("id,label\na,\n", "no node has a label"),
        ("id,colour,size\na,red,big\n", "'colour', 'size'"),
        ("id,y\na,1.5\nb,2.5\na,3.5\n", "line 4: 'a' has a second number"),
        ("id,y\na,$1.5\nb,$20\n", "line 2: label"),
        ("id,y\na,1.5\nb,2.5\nc,#DIV/0!\n", "line 4: label"),
    ],
)
def test_faults_are_named(write, text, words):
    with pytest.raises(InputError, match=words):
        read_labels(write(text), IDS)


@pytest.mark.parametrize(
    ("name", "column", "kind"),
    [
        ("facebook/facebook_target.csv", "page_type", "single"),
        ("github/git_target.csv", "ml_target", "single"),
        ("crocodile/crocodile_target.csv", "target", "numeric"),
    ],
)
def test_real_labels(real_data, name, column, kind):
    expected = pd.read_csv(real_data / name)[::-1]
    labels = read_labels(real_data / name, expected["id"].tolist())
    assert labels.kind == kind
    found = labels.y if kind == "numeric" else np.array(labels.class_names)[labels.y]
    assert (found == expected[column].astype(float if kind == "numeric" else str)).all()


def test_masks_written_as_columns_are_the_split(tmp_path):
    path = tmp_path / "nodes.csv"
    rows = "c,x,False,0,1\na,x,True,0,0\nb,y,False,1,0\nd,y,True,0,0\n"
    path.write_text("id,sort,train_mask,val_mask,test_mask\n" + rows)
    (split,) = read_labels(path, list("abcd")).split
    assert sorted(nodes.tolist() for nodes in split.values()) == [[0, 3], [1], [2]]
    assert split["train"].tolist() == [0, 3]
    assert read_labels(path, list("abcd"), split_column="").split is None
