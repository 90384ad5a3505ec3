"""Choosing training options from a grid, on validation data."""
