"""Tables and adjacency lists in text files."""
