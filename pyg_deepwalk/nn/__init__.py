"""The ``DeepWalk`` module: its settings and defaults, a run, and its split over ranks."""
