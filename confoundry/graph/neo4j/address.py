"""Where a Neo4j server is. Kept apart from the driver, which is slow to import."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str | None = field(repr=False)
    database: str | None = None
