import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import cosine_similarity

from pyg_deepwalk.evaluation.recommendations import baselines
from pyg_deepwalk.evaluation.recommendations.splits import split_log
from pyg_deepwalk.readers import ReadOptions


@pytest.mark.parametrize("k", [5, 100])
@pytest.mark.parametrize("repeats", [False, True])
def test_each_baseline_ranks_by_its_formula_on_faded_weights(k, repeats, monkeypatch):
    monkeypatch.setattr(baselines, "_TILE", 500)
    monkeypatch.setattr(baselines, "_MAX_PAIRS", 10**6 * repeats)
    rng = np.random.default_rng(0)
    columns = {"user": rng.integers(40, size=300), "item": rng.integers(60, size=300)}
    log = pd.DataFrame(columns | {"day": rng.uniform(0, 100, 300)})
    how = ReadOptions(columns=["user", "item"], time="day", time_format="days", half_life=20)
    rankers = baselines.baselines(split_log(log, how, until=80))

    early = log[log.day < 80]
    early = early.assign(faded=0.5 ** ((early.day.max() - early.day) / 20))
    latest = early.faded * (early.day >= early.day.quantile(0.9))
    past = early.pivot_table("faded", "user", "item", "sum", fill_value=0).to_numpy()
    out, back = past / past.sum(axis=1)[:, None], (past / past.sum(axis=0)).T
    capped = np.minimum(past, 1)

    def others_predict(item):
        ridge = Ridge(5 * np.mean(np.sum(capped**2, axis=0)), fit_intercept=False)
        return ridge.fit(capped * (np.arange(past.shape[1]) != item), capped[:, item]).coef_

    formulas = {
        "Popularity": past.sum(axis=0),
        "Recent popularity": latest.groupby(early["item"]).sum().to_numpy(),
        "Buy again": past,
        "Item cosine": past @ cosine_similarity(past.T),
        "Short walks": out + out @ back @ out,
        "EASE": capped @ np.stack([others_predict(item) for item in range(past.shape[1])], axis=1),
    }
    assert list(rankers) == list(formulas)
    for name, scores in formulas.items():
        scores = np.maximum(scores, 0) * (repeats | (past == 0))
        lists = rankers[name](np.arange(len(past)), k, repeats)
        listed = np.where(lists < 0, 0, np.take_along_axis(scores, lists, axis=1))
        best = -np.sort(-np.pad(scores, [(0, 0), (0, k)]))[:, :k]
        np.testing.assert_allclose(listed, best, rtol=1e-3, atol=1e-7, err_msg=name)
        assert ((lists >= 0) == (best > 0)).all()
        assert all(len(set(line[line >= 0])) == (line >= 0).sum() for line in lists)
