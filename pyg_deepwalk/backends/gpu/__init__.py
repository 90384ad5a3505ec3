"""What the walks and the step share when they run on a GPU."""
