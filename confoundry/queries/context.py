"""What every question is asked of."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path

import pandas as pd

from confoundry import sql
from confoundry.graph.engine import Engine


@dataclass(frozen=True)
class Context:
    """One release. `loads` has each source's tables, in the order of the sources' numbers.

    `db` has `concepts` and `names`. On a bare connection it has no more, and has those only as far
    as `fetch_names` has been asked for a key, or loosely for what resembles one. `folder` is
    the release's, and `home` the workspace's.
    """

    db: sql.Database
    engine: Engine
    release: str
    loads: Mapping[str, Path] = field(default_factory=dict)
    literature: Mapping[str, int] = field(default_factory=dict)
    concept_sets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    fetch_names: Callable[[str, bool], None] = lambda key, loosely: None
    folder: Path | None = None
    home: Path | None = None
    check_server: Callable[[], None] = lambda: None

    def match(self, pattern: str, **parameters: object) -> pd.DataFrame:
        """Run the `.cypher` file of that name."""
        return self.engine.run(cypher_text(pattern), parameters)


@cache
def cypher_text(pattern: str) -> str:
    return (resources.files(__package__) / f"{pattern}.cypher").read_text(encoding="utf-8")


def among(numbers: Iterable[int]) -> str:
    """SQL to follow a column of whole numbers. Written out, it lets Parquet blocks be skipped."""
    return f"IN ({', '.join(str(int(n)) for n in numbers) or 'NULL'})"
