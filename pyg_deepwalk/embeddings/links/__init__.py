"""Scores and vectors for pairs of nodes."""
