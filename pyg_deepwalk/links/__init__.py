"""Scores for pairs of nodes and ranked lists of nodes, from short walks and the vectors."""
