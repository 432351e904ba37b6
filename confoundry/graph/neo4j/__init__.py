"""Neo4j: querying a server, publishing to it, and running one locally."""
