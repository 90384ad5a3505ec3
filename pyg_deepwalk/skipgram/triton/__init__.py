"""The Skip-Gram step as Triton kernels."""
