"""Tables with one row for each node: labels, names and features."""
