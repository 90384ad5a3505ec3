"""Many trainings and their scores: seeds, sweeps and backtests."""
