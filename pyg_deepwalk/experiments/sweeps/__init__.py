"""Choosing training options from a grid or by the built-in search, on validation data."""
