"""Building blocks of the CPU kernels: compiling, threads, vectors and random numbers."""
