"""What the two engines have in common."""

from collections.abc import Mapping
from typing import Protocol

import pandas as pd

from confoundry.errors import GraphError

TIMEOUT_SECONDS = 120


def timed_out(seconds: float) -> GraphError:
    return GraphError(
        f"The query ran past {seconds:g} s, and was stopped. Narrow it, add a LIMIT, or allow it "
        "longer with --timeout."
    )


class Engine(Protocol):
    def run(
        self, query: str, parameters: Mapping[str, object], timeout: float = TIMEOUT_SECONDS
    ) -> pd.DataFrame:
        """Run a read-only query.

        A node comes back as a dict of its properties, a relationship as the same with `type`,
        and a path as a list of both.
        """

    def close(self) -> None: ...


def to_frame(columns: list[str], rows: list[list[object]]) -> pd.DataFrame:
    """Rows as a frame in which whole numbers stay whole beside missing values."""
    values = zip(*rows, strict=True) if rows else [()] * len(columns)
    series = {}
    for name, column in zip(columns, values, strict=True):
        kinds = set(map(type, column))
        series[name] = pd.Series(column, dtype="Int64" if kinds == {int, type(None)} else None)
    return pd.DataFrame(series)
