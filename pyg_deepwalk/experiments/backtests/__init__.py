"""Trains on the earlier part of a log, and scores recommendations on the rest."""
