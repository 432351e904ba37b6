"""What the two engines have in common."""

from collections.abc import Mapping
from typing import Protocol

import pandas as pd

TIMEOUT_SECONDS = 120


class Engine(Protocol):
    def run(self, query: str, parameters: Mapping[str, object]) -> pd.DataFrame:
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
