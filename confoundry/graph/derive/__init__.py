"""From the record to a release's concepts and relationships."""
