"""The Skip-Gram step as Numba kernels."""
