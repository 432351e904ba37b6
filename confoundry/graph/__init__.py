"""The graph: its schema, how it is derived from the record, and the engines that serve it."""
