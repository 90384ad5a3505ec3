"""Scores lists of products, from any method, on the purchases that followed."""
