"""ProNE from nodevectors, with its defaults: a sparse factorisation and spectral propagation."""

import numpy as np
from job import edges, finish, job, timed
from nodevectors import ProNE
from scipy.sparse import csr_matrix

pairs = edges()
matrix = csr_matrix((np.ones(pairs.shape[1]), tuple(pairs)), shape=(job.num_nodes,) * 2)
model = ProNE(n_components=job.embedding_dim, verbose=False)
np.random.seed(job.seed)  # noqa: NPY002  Its SVD takes no seed.
with timed():
    rows = model.pre_factorization(matrix, model.n_components, model.exponent)
    vectors = model.chebyshev_gaussian(
        matrix, rows, model.n_components, model.step, model.mu, model.theta
    )
finish(vectors)
