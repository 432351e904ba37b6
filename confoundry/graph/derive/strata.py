"""One population's first records, ready for `pairs.count`, wherever its rows are.

On Spark each worker runs the same kernel on its share of the people, and the counts are added up.
"""

import uuid
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from confoundry import sql
from confoundry.analysis.signals import pairs
from confoundry.spark.database import SparkDatabase

DAY = f"coalesce(date_diff('day', DATE '1970-01-01', date), {pairs.NO_DATE})::INTEGER"
# About 0.5 GB in a worker's Python process.
_RECORDS_IN_A_PART = 10_000_000
_TALLY = ("subject", "object", "joint", "earlier", "later")


def of(patients: sql.Patients, cells: str, *, concepts: int, total: int) -> pairs.Stratum:
    """`cells` is a query for `unit`, `position` and `day`, with a unit's position at most once."""
    if isinstance(patients, SparkDatabase):
        return _OnSpark(patients, cells, concepts, total)
    return pairs.Records.of(
        *patients.sql(cells).fetchnumpy().values(), concepts=concepts, total=total
    )


class _OnSpark:
    def __init__(self, db: SparkDatabase, cells: str, concepts: int, total: int) -> None:
        found = db.sql(f"SELECT position, count(*) AS n FROM ({cells}) GROUP BY ALL").fetchnumpy()
        self.singles = np.zeros(concepts, np.int64)
        self.singles[found["position"]] = found["n"]
        self.total, self._db, self._name = total, db, f"tallies_{uuid.uuid4().hex}"
        db.map_parts(
            self._name,
            cells,
            partial(_tally_part, concepts),
            ", ".join(f"{column} INT" for column in _TALLY),
            by="unit",
            parts=int(self.singles.sum()) // _RECORDS_IN_A_PART + 2,
        )
        sums = ", ".join(f"sum({column})::INTEGER AS {column}" for column in _TALLY[2:])
        # In order, so that reading a block of subjects skips the rest.
        db.execute(
            f"""CREATE TEMP TABLE {self._name} AS
                FROM (SELECT subject, object, {sums} FROM {self._name} GROUP BY ALL)
                ORDER BY subject"""
        )

    def tally(self, rows: range, cells: np.ndarray) -> None:
        block = f"FROM {self._name} WHERE subject >= {rows.start} AND subject < {rows.stop}"
        subject, object, *counts = self._db.sql(block).fetchnumpy().values()
        cells[subject - rows.start, object - rows.start] = np.column_stack(counts)


def _tally_part(concepts: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    if not (part := list(batches)):
        return
    unit, position, day = (column.to_numpy() for column in pa.Table.from_batches(part).columns)
    person = np.unique(unit, return_inverse=True)[1].astype(np.int32)
    records = pairs.Records.of(person, position, day, concepts=concepts, total=0)
    for columns in pairs.tallies(records):
        yield pa.record_batch([column.astype(np.int32) for column in columns], names=_TALLY)
