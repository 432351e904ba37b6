"""What every question is asked of."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import resources
from pathlib import Path
from typing import Any

import pandas as pd

from confoundry import sql
from confoundry.graph.engine import Engine
from confoundry.tables import PATIENT_VIEWS


@dataclass(frozen=True)
class Context:
    """One release. `loads` has each source's tables, in the order of the sources' numbers.

    `db` has `concepts` and `names`. On a bare connection it has no more, and has those only as far
    as `fetch_names` has been asked for a key, or loosely for what resembles one. `folder` is
    the release's, and `home` the workspace's. `spark` is the configured engine's address, and
    `graphs` has the causal graphs that this question has built.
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
    spark: str | None = None
    graphs: dict[object, Any] = field(default_factory=dict)
    _opened: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def width(self) -> int:
        """One more than the highest concept number, as they start at 1 and have no gaps."""
        return sql.count(self.db, "concepts") + 1

    @cached_property
    def on_spark(self) -> bool:
        return bool(self.folder and sql.is_on_spark(self.folder / "people"))

    @cached_property
    def patients(self) -> sql.Patients:
        """The database with `people`, `periods` and `first_events`: `db`, unless that is Spark."""
        if not self.folder or not self.on_spark:
            return self.db
        from confoundry.spark.database import holding
        from confoundry.spark.scratch import Scratch

        kept_in = Scratch.of(self.folder / "people")
        spark = self._opened.enter_context(holding(kept_in, self.db, self.spark))
        for view in PATIENT_VIEWS:
            spark.execute(f"CREATE VIEW {view} AS FROM {sql.scan(self.folder / view)}")
        return spark

    def close(self) -> None:
        self._opened.close()

    def match(self, pattern: str, **parameters: object) -> pd.DataFrame:
        """Run the `.cypher` file of that name."""
        return self.engine.run(cypher_text(pattern), parameters)


@cache
def cypher_text(pattern: str) -> str:
    return (resources.files(__package__) / f"{pattern}.cypher").read_text(encoding="utf-8")


def among(numbers: Iterable[int]) -> str:
    """SQL to follow a column of whole numbers. Written out, it lets Parquet blocks be skipped."""
    return f"IN ({', '.join(str(int(n)) for n in numbers) or 'NULL'})"
