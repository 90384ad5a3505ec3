"""The graph, labels, ids, options, errors and limits that all other layers use."""
