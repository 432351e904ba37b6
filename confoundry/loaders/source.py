"""What a loader is given, and what it declares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Source:
    """One `[sources.NAME]` section of `confoundry.toml` or, with no name, a file in a question."""

    name: str
    kind: str
    root: Path
    path: tuple[str, ...] = ()
    url: tuple[str, ...] = ()
    sha256: str | None = None
    quarters: tuple[str, ...] = ()
    max_rejected: float = 0.05
    encoding: str = "utf-8"
    date_format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    systems: Mapping[str, str] = field(default_factory=dict)
    only: Mapping[str, str] = field(default_factory=dict)
    relation: str | None = None
    evidence_levels: tuple[str, ...] = ()
    population: str | None = None
    system: str | None = None
    domain: str | None = None
    join: Mapping[str, str] = field(default_factory=dict)
    file_pattern: str | None = None
    schema: tuple[str, ...] = ()
    engine: str | None = None
    scratch: str | None = None
    total: int | None = None

    @property
    def server(self) -> str | None:
        """The PostgreSQL connection string, if that is what `url` is."""
        return self.url[0] if self.url and self.url[0].startswith("postgres") else None


@dataclass(frozen=True)
class Columns:
    """The columns that a loader wants from a table with a header."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.required + self.optional
