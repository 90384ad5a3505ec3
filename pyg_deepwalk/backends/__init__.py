"""The building blocks of the kernels, and the choice of a device."""
