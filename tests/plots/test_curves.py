import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import InputError
from pyg_deepwalk.evaluation import Report
from pyg_deepwalk.evaluation.report import Row
from pyg_deepwalk.plots import loss_curve, share_curves

LOG = """epoch,step,train/loss,train/lr,val/ridge/r2,val/ridge/rmse
0,0,4.0,0.1,,
0,1,2.0,0.1,,
0,1,,,0.5,900
1,2,1.5,0.1,,
1,2,,,0.75,800
"""


def test_loss_and_scores_are_joined_across_the_logs_gaps(tmp_path, texts):
    (tmp_path / "metrics.csv").write_text(LOG)
    figure = loss_curve(tmp_path)
    loss, scores = ([line.get_xydata().tolist() for line in axes.lines] for axes in figure.axes)
    assert loss == [[[0, 4], [1, 2], [2, 1.5]]]
    assert scores == [[[1, 0.5], [2, 0.75]]]
    assert "R2 (ridge)" in texts(figure)


@pytest.mark.parametrize("content", ["", "a,b\n1,2", "step,train/loss\n", None])
def test_a_file_with_no_loss_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "metrics.csv").write_text(content)
    with pytest.raises(InputError, match="train/loss"):
        loss_curve(tmp_path)


def test_share_curves_show_the_mean_and_spread(texts):
    rows = [
        Row("_mine $x^$", {"micro_f1": [0.7, 0.8, 0.9]}, 0.5),
        Row("_mine $x^$", {"micro_f1": [0.5, 0.5, 0.5]}, 0.1),
    ]
    figure = share_curves(Report("", rows, {}))
    ((line, _, (bars,)),) = figure.axes[0].containers
    np.testing.assert_allclose(line.get_xydata(), [[10, 50], [50, 80]])
    np.testing.assert_allclose(bars.get_segments()[1], [[50, 70], [50, 90]])
    assert {"_mine $x^$", "Micro-F1 (%)"} <= set(texts(figure))


def test_metrics_choose_the_panels(curve):
    assert [a.get_ylabel() for a in share_curves(curve).axes] == ["Micro-F1 (%)", "Macro-F1 (%)"]
    assert [a.get_ylabel() for a in share_curves(curve, metrics="accuracy").axes] == [
        "Accuracy (%)"
    ]
    with pytest.raises(InputError, match="with shares"):
        share_curves(Report("", [Row("mlp", {"accuracy": [1]})], {}))


def test_a_log_without_validation_has_one_panel():
    assert len(loss_curve(pd.DataFrame({"step": [0], "train/loss": 1})).axes) == 1
