from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import InputError
from pyg_deepwalk.evaluation import Report
from pyg_deepwalk.plots import confusion_matrix, heatmap

SAVED = Path(__file__).with_name("report_v1.json")


def cells(figure):
    return {text.get_position()[::-1]: text.get_text() for text in figure.axes[0].texts}


def test_a_heatmap_shows_each_number_in_its_place(tmp_path, texts):
    table = pd.DataFrame([[1.5, None, 3], [4, 5, 6]], ["$x^$", "b"], [5, 10, 20])
    table = table.rename_axis(index="$_$", columns="walk_length")
    figure = heatmap(table, tmp_path / "a.png", title="$^$", label="Seconds")
    assert list(cells(figure).values()) == ["1.50", "", "3.00", "4.00", "5.00", "6.00"]
    assert cells(figure)[1, 0] == "4.00"
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("walk_length", "$_$")
    assert {"$x^$", "$^$", "Seconds", "20"} <= set(texts(figure))


@pytest.mark.parametrize("table", [pd.DataFrame(), pd.DataFrame([["a"]])])
def test_a_heatmap_needs_numbers(table):
    with pytest.raises(ValueError, match=r"table must|to float"):
        heatmap(table)


def test_a_saved_confusion_matrix_has_the_truth_in_its_rows():
    figure = confusion_matrix(SAVED)
    assert cells(figure) == {
        (0, 0): "75.0%\n3",
        (0, 1): "25.0%\n1",
        (1, 0): "",
        (1, 1): "100.0%\n6",
    }
    assert figure.axes[0].get_ylabel() == "True class"


def test_the_classifier_can_be_chosen(curve, awkward, texts):
    figure = confusion_matrix(curve, classifier="knn")
    counts = curve.tables["knn/confusion"].to_numpy()
    shares = 100 * counts / counts.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(figure.axes[0].images[0].get_array(), shares)
    assert set(awkward) <= set(texts(figure))
    with pytest.raises(InputError, match="logistic, knn"):
        confusion_matrix(curve, classifier="svm")


def test_of_many_classes_the_largest_are_drawn():
    report = Report("", [], {}, tables={"mlp/confusion": pd.DataFrame(np.diag(range(60)))})
    axes = confusion_matrix(report).axes[0]
    assert "the 40 largest of 60 classes" in axes.get_title()
    assert [int(text.get_text()) for text in axes.get_yticklabels()] == list(range(20, 60))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,mean", "not a saved report"),
        ("[]", "not a saved report"),
        ('{"version": 2}', "version 2"),
        (SAVED.read_text().replace("/confusion", "/other"), "no confusion matrix"),
    ],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(InputError, match=message):
        confusion_matrix(tmp_path / "a.json")
