"""Where a Neo4j server is. Kept apart from the driver, which is slow to import."""

import os
from dataclasses import dataclass, field

from confoundry.errors import GraphError


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str | None = field(repr=False)
    database: str | None = None
    is_local: bool = False

    @classmethod
    def of(
        cls, uri: str, username: str | None, password: str | None, database: str | None
    ) -> "Address":
        """With the environment's login, where none is given."""
        if "@" in uri:
            raise GraphError("The address holds a login. Use NEO4J_USERNAME and NEO4J_PASSWORD.")
        username = username or os.environ.get("NEO4J_USERNAME", "neo4j")
        return cls(uri, username, password or os.environ.get("NEO4J_PASSWORD"), database)
