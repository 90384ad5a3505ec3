"""Continuing a model's training after its graph has changed."""
