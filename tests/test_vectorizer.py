import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from pyg_deepwalk import DeepWalkVectorizer, InputError, embed

SMALL = {"embedding_dim": 8, "walks_per_node": 2}
IDS = np.arange(400)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.DataFrame, np.vstack])
def test_it_gives_the_vectors_of_embed(blocks, form):
    found = DeepWalkVectorizer(blocks.graph, seed=0, **SMALL).fit_transform(form([7, 3, 7]))
    assert np.array_equal(found, embed(blocks.graph, seed=0, **SMALL).vectors[[7, 3, 7]])


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_search_trains_once_for_each_set_of_options_in_each_process(blocks, jobs):
    def which_training(pipeline, *_):  # With no seed, no two trainings agree.
        return float(pipeline[0].named_transformers_["graph"].embeddings_.vectors.sum())

    columns = ColumnTransformer([("graph", DeepWalkVectorizer(blocks.graph, **SMALL), ["id"])])
    pipeline = Pipeline([("columns", columns), ("model", LogisticRegression())])
    grid = {"columns__graph__embedding_dim": [1, 16], "model__tol": [1e-4, 1e-5]}
    scoring = {"accuracy": "accuracy", "training": which_training}
    search = GridSearchCV(pipeline, grid, scoring=scoring, refit="accuracy", cv=3, n_jobs=jobs)
    results = search.fit(pd.DataFrame({"id": IDS}), blocks.labels.y).cv_results_
    trainings = {value for fold in range(3) for value in results[f"split{fold}_test_training"]}
    assert 2 <= len(trainings) <= 2 * jobs
    assert search.best_params_["columns__graph__embedding_dim"] == 16
    assert search.best_score_ > 0.9
    assert search.best_estimator_[0].get_feature_names_out()[-1] == "graph__deepwalk15"


def test_clones_and_pickles(blocks):
    fitted = DeepWalkVectorizer(blocks.graph, **SMALL).fit(IDS)
    twin = clone(fitted)
    assert twin.get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        twin.transform(IDS)
    assert twin.set_params(embedding_dim=4).fit_transform(IDS).shape == (400, 4)
    assert fitted.get_params()["embedding_dim"] == 8
    assert "embedding_dim=8" in repr(fitted)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).transform(IDS), fitted.transform(IDS))
    with pytest.raises(InputError, match="dim is not an option"):
        twin.set_params(dim=4)


def test_a_changed_file_is_trained_again(tmp_path):
    (path := tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    vectorizer = DeepWalkVectorizer(path, **SMALL).fit(["a"])
    path.write_text("source,target\na,b\nb,c\nc,d\n")
    assert vectorizer.fit_transform(["d"]).any()


def test_an_unknown_id_is_refused_or_filled(blocks):
    vectorizer = DeepWalkVectorizer(blocks.graph, **SMALL).fit(IDS)
    with pytest.raises(InputError, match="1 of 2 ids have no vector"):
        vectorizer.transform([0, 400])
    assert not vectorizer.set_params(fill=0).transform([400]).any()
    with pytest.raises(InputError):
        vectorizer.fit(["wrong", "column"])


def test_changed_features_are_trained_again(blocks):
    data, options = blocks.graph.to_data(), {"features": True, "seed": 0, **SMALL}
    vectorizer = DeepWalkVectorizer(data, **options)
    for seed in (0, 1):
        data.x = torch.randn(400, 2, generator=torch.manual_seed(seed))
        assert np.array_equal(vectorizer.fit_transform(IDS), embed(data, **options))
