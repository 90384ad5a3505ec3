"""Random walks, and the corpora that Skip-Gram trains on."""
