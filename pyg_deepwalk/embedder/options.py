"""The choices that the commands share with Python. Imports nothing heavy."""

METHODS = ("tfidf", "walks", "mean")
REPEATS = ("add", "replace")
SCORES = ("link", "context", "cosine", "dot")
