"""A release's claims laid out by concept, so that one concept's are a single read."""

import logging
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from confoundry import sql, tables
from confoundry.graph.derive.claims import support
from confoundry.graph.schema import GraphTables
from confoundry.queries.cache import stored
from confoundry.queries.context import Context
from confoundry.queries.structure.claims import COLUMNS, PREDICATE, STORED

log = logging.getLogger(__name__)

_RECORD = np.dtype([("other", "i4"), ("citations", "i4"), ("pmid", "i4"), ("predicate", "i1")])
_ENDS = {"subject": "object", "object": "subject"}
_SLOW_TO_INDEX = 5_000_000
_CLAIMS_OF_A_HUB = 50_000


class ClaimIndex:
    """Each claim is stored twice: with its subject's, and with its object's."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._starts = {end: np.load(folder / f"{end}_starts.npy") for end in _ENDS}
        self._records = {end: np.load(folder / f"{end}.npy", "r").view(np.ndarray) for end in _ENDS}
        self.total = len(self._records["subject"])
        self._degrees = np.diff(self._starts["subject"] + self._starts["object"])
        self.hubs = set(np.flatnonzero(self._degrees >= _CLAIMS_OF_A_HUB).tolist())

    @cached_property
    def every_concept(self) -> pd.DataFrame:
        """Numbers start at 1, and have no gaps."""
        table = pa.ipc.open_file(pa.memory_map(str(self._folder / "concepts.arrow"))).read_all()
        found = table.to_pandas().assign(degree=self._degrees[1:])
        return found.set_axis(pd.RangeIndex(1, len(found) + 1))

    def concepts(self, numbers: ArrayLike) -> pd.DataFrame:
        return self.every_concept.take(np.asarray(numbers, np.int64) - 1)

    def touching(self, numbers: Sequence[int], predicates: Collection[str]) -> pd.DataFrame:
        outside = ~self._flags(numbers)
        return _frame(
            self._read("subject", numbers, predicates, np.ones_like(outside)),
            self._read("object", numbers, predicates, outside),
        )

    def among(self, numbers: Sequence[int], predicates: Collection[str]) -> pd.DataFrame:
        return _frame(self._read("subject", numbers, predicates, self._flags(numbers)))

    def _flags(self, numbers: Sequence[int]) -> np.ndarray:
        flags = np.zeros(len(self._starts["subject"]), bool)
        flags[np.asarray(numbers, np.int64)] = True
        return flags

    def _read(
        self, end: str, numbers: Sequence[int], predicates: Collection[str], others: np.ndarray
    ) -> dict[str, np.ndarray]:
        starts, wanted = self._starts[end], np.array([name in predicates for name in STORED])
        pieces = []
        for number in numbers:
            records = self._records[end][starts[number] : starts[number + 1]]
            kept = wanted.take(records["predicate"]) & others.take(records["other"])
            pieces.append(records.take(np.flatnonzero(kept)).view(np.uint8))
        found = np.concatenate([np.empty(0, np.uint8), *pieces]).view(_RECORD)
        sizes = [len(piece) // _RECORD.itemsize for piece in pieces]
        columns = {name: found[name] for name in ("predicate", "citations", "pmid")}
        return columns | {end: np.repeat(numbers, sizes), _ENDS[end]: found["other"]}


def _frame(*pieces: dict[str, np.ndarray]) -> pd.DataFrame:
    columns = {
        name: np.concatenate([each[name] for each in pieces], dtype=np.int64, casting="unsafe")
        for name in COLUMNS
    }
    predicates = pd.Categorical.from_codes(columns["predicate"], dtype=PREDICATE, validate=False)
    return pd.DataFrame(columns | {"predicate": predicates}, copy=False)


def claim_index(context: Context, until: int | None = None) -> ClaimIndex:
    """With `until`, it has the papers up to that year, and no labels."""
    return _opened(stored(context, "index", until, lambda folder: _write(context, until, folder)))


_opened = lru_cache(maxsize=4)(ClaimIndex)


def _write(context: Context, until: int | None, folder: Path) -> None:
    if context.literature["predications"] > _SLOW_TO_INDEX:
        log.info("Indexing the claims")
    graph = GraphTables(folder.parents[2])
    present = graph.present()
    size = context.width
    _write_concepts(context.db, folder / "concepts.arrow")
    claims = {
        code: context.db.sql(_claims_of(graph, name, until)).fetchnumpy()
        for code, name in enumerate(STORED)
        if name in present and (until is None or name in tables.PREDICATES)
    }
    for end, other in _ENDS.items():
        counts = [np.bincount(each[end], minlength=size) for each in claims.values()]
        starts = np.r_[0, sum(counts, np.zeros(size, np.int64)).cumsum()]
        records, free = np.empty(starts[-1], _RECORD), starts[:-1].copy()
        for (code, each), count in zip(claims.items(), counts, strict=True):
            order = np.argsort(each[end].astype(np.int64) << 32 | each[other])
            places = np.repeat(free - count.cumsum() + count, count) + np.arange(len(order))
            records["predicate"][places] = code
            for field, column in (("other", other), ("citations", "citations"), ("pmid", "pmid")):
                records[field][places] = each[column][order]
            free += count
        np.save(folder / f"{end}_starts.npy", starts)
        np.save(folder / f"{end}.npy", records)


def _write_concepts(db: sql.Database, path: Path) -> None:
    """As pandas holds them in memory, so that opening them reads nothing."""
    texts = [(name, pa.large_string()) for name in ("id", "name", "kind")]
    schema = pa.schema([*texts, ("generic", pa.bool_())])
    rows = db.sql(f"SELECT {', '.join(schema.names)} FROM concepts ORDER BY concept")
    with pa.ipc.new_file(str(path), schema) as file:
        file.write_table(pa.table(rows).cast(schema).combine_chunks())


def _claims_of(graph: GraphTables, name: str, until: int | None) -> str:
    counted = "least(citations, 2e9)::INTEGER AS citations, coalesce(pmids[1], 0)::INTEGER AS pmid"
    if until is not None:
        rows = f"evidence WHERE predicate = '{name}' AND year <= {int(until)}"
        return f"SELECT subject, object, {counted} FROM ({support(rows, 'subject, object')})"
    return f"""SELECT s.concept AS subject, o.concept AS object,
                      {counted if name in tables.PREDICATES else "1 AS citations, 0 AS pmid"}
               FROM {graph.scan(name)} r
               JOIN concepts s ON s.id = r.subject JOIN concepts o ON o.id = r.object"""
