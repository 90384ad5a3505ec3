import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import Embedder


def _table(text):
    rows = [line.split() for line in text.split(",")]
    table = pd.DataFrame(rows, columns=["source", "target", "weight"][: len(rows[0])])
    return table.astype({"weight": float}) if "weight" in table else table


@pytest.fixture(scope="session")
def edges():
    """Turns "a b, b c" or "a b 2, b c 1" into a table."""
    return _table


@pytest.fixture(scope="session")
def small():
    """Trains a small model on such a text."""

    def train(text, **options):
        return Embedder.of(_table(text), embedding_dim=8, seed=0, **options).fit()

    return train


@pytest.fixture(scope="session")
def grown(blocks):
    """The planted graph's edges, without and with its every tenth node."""
    once = blocks.graph.row < blocks.graph.col
    table = pd.DataFrame({"source": blocks.graph.row[once], "target": blocks.graph.col[once]})
    late = np.any(table % 10 == 0, axis=1)
    return table[~late], table[late]


@pytest.fixture(scope="session")
def model(grown):
    return Embedder.of(grown[0], embedding_dim=16, seed=0).fit()
