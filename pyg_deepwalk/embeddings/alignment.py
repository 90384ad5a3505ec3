"""Moving vectors into the space of others."""

import numpy as np
from threadpoolctl import threadpool_limits


def rotate(own: np.ndarray, reference: np.ndarray, *tables: np.ndarray) -> None:
    """Turns ``tables`` in place, by the orthogonal map that takes ``own`` nearest to ``reference``.

    This is the orthogonal Procrustes problem. It keeps all lengths, angles and dot products.
    """
    from scipy.linalg import orthogonal_procrustes

    with threadpool_limits(1, "blas"):  # The same bytes at any number of threads.
        matrix = orthogonal_procrustes(own, reference)[0]
        for table in tables:
            table[:] = table @ matrix
