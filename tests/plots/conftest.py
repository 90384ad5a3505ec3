import numpy as np
import pytest
from matplotlib.text import Text

from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.evaluation import evaluate


@pytest.fixture(scope="session")
def awkward():
    """Names that HTML, mathtext or a legend would not leave alone."""
    return ["$x^$", "_hidden", "</script><img src=x onerror=ran=1>", "Ελλάδα & <!--"]


@pytest.fixture(scope="session")
def clouds(awkward):
    """Four clear clouds of unequal sizes, and their labels."""
    y = np.repeat(range(4), [30, 40, 50, 60])
    x = np.random.default_rng(0).normal(size=(len(y), 16)) + 8 * np.eye(16)[y]
    return x, Labels(y, awkward)


@pytest.fixture(scope="session")
def curve(clouds):
    x, labels = clouds
    noisy = x + np.random.default_rng(1).normal(scale=5, size=x.shape)
    return evaluate(noisy, labels, classifiers=["logistic", "knn"], shares=[0.2, 0.5], repeats=2)


@pytest.fixture(scope="session")
def texts():
    """Gives all the text of a figure, having checked that none of it is cut off."""

    def of(figure):
        box = figure.get_tightbbox()
        assert (box.min >= 0).all()
        assert (box.max <= figure.get_size_inches()).all()
        return [text.get_text() for text in figure.findobj(Text) if text.get_text()]

    return of
