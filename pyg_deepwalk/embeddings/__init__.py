"""Vectors with their ids, and their post-processing."""
