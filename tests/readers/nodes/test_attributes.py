import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import InputError
from pyg_deepwalk.readers import read_features, read_names

IDS = [7, 8, 9]
FEATURES = [[3, 4], [0, 0], [1, 2.5]]


def test_names_fall_back_to_the_id(write):
    path = write('id,page_name,page_type\n9,"Bolt, 5 mm",x\n8,,y\n')
    assert read_names(path, IDS) == ["7", "8", "Bolt, 5 mm"]
    assert read_names({"7": "Nut"}, IDS) == ["Nut", "8", "9"]


def test_features(write, caplog):
    mapping = {9: [1, 2.5], 7: np.array([3, 4])}
    frame = pd.DataFrame.from_dict(mapping, orient="index")
    texts = ["id,0,1\n9,1,2.5\n7,3,4\n5,x,\n", "9 1 2.5\n7 3 4\n", "x;sku;y\n1;9;2,5\n3;7;4\n"]
    files = [write(text, f"{i}.txt") for i, text in enumerate(texts)]
    for source in (mapping, frame.rename_axis("node"), *files):
        caplog.clear()
        features = read_features(source, IDS)
        assert (features.dtype, features.tolist()) == (np.float32, FEATURES)
        assert "no row for 1 node" in caplog.text


def test_features_must_be_numbers(write):
    path = write("id,x,name,y\n9,1,bolt,2.5\n7,3,nut,4\n")
    with pytest.raises(InputError, match="line 2: feature name 'bolt'"):
        read_features(path, IDS)
    assert read_features(path, IDS, columns=["x", "y"]).tolist() == FEATURES
    with pytest.raises(InputError, match="line 3: 9 has a second row"):
        read_features(write("id,x\n9,1\n9,2\n"), IDS)
