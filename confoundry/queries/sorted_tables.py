"""Look rows up in a stored table by the column that it is sorted on.

Reading the one block that holds a value takes less time than DuckDB takes to plan a query.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from confoundry import sql


def rows(
    folder: Path, key: str, values: Sequence[Any], columns: Sequence[str]
) -> list[tuple[Any, ...]]:
    found: list[tuple[Any, ...]] = []
    for part, metadata, ranges in _parts(folder, key):
        blocks = {n for value in values for n, (low, high) in ranges if low <= value <= high}
        with pa.OSFile(str(part)) as source:
            file = pq.ParquetFile(source, metadata=metadata, pre_buffer=False)
            table = file.read_row_groups(sorted(blocks), list({key, *columns}), use_threads=False)
        wanted = pc.is_in(table[key], pa.array(values, table[key].type))
        found += zip(*table.filter(wanted).select(columns).to_pydict().values(), strict=True)
    return found


@lru_cache(maxsize=8)
def _parts(folder: Path, key: str) -> list[tuple[Path, pq.FileMetaData, list[Any]]]:
    """Each part with its blocks' numbers and ranges. A release's files never change."""
    found = []
    for part in sql.parts(folder):
        metadata = pq.read_metadata(part)
        column = metadata.schema.names.index(key)
        blocks = map(metadata.row_group, range(metadata.num_row_groups))
        ranges = [_range(block.column(column).statistics) for block in blocks]
        found.append((part, metadata, list(enumerate(ranges))))
    return found


def _range(statistics: pq.Statistics) -> tuple[Any, Any]:
    """Very long text may be left out of a block's statistics."""
    return (statistics.min, statistics.max) if statistics.has_min_max else ("", chr(0x10FFFF))
