"""Where Spark keeps the tables that it prepares.

The workspace has a pointer in place of each part. DuckDB cannot read one, so a question that forgot
to go to Spark fails, rather than answering from no rows.
"""

import json
import logging
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from confoundry import durable, sql
from confoundry.errors import SparkError
from confoundry.spark import cluster

log = logging.getLogger(__name__)

# In the store, a note for each load or release that has tables in a scratch of the user's.
_LEDGER = "on-spark"
# And the loads that failed, which are kept until the next refresh.
FAILED = "failed"


@dataclass(frozen=True)
class Scratch:
    """`place` is a folder's address or a catalog's schema. With none, it is the workspace."""

    engine: str
    place: str | None

    @classmethod
    def of(cls, folder: Path) -> "Scratch | None":
        """That of a stored table, if Spark holds it."""
        pointers = [part for part in sql.parts(folder) if part.suffix == sql.POINTER]
        return cls(**json.loads(pointers[0].read_text())["scratch"]) if pointers else None

    def write(self, rows: Any, pointer: Path) -> None:
        """`pointer` is in a table's folder, in the folder of a load or release."""
        owner = pointer.parents[1]
        if self.place:
            (ledger := owner.parents[1] / _LEDGER).mkdir(exist_ok=True)
            note = {"scratch": asdict(self), "writer": str(ledger / owner.name)}
            durable.replace(ledger / owner.name, json.dumps(note))
        if self._is_schema:
            rows.write.saveAsTable(self.address(pointer))
        else:
            rows.write.parquet(self.address(pointer))
        columns = rows.schema.json()
        pointer.write_text(json.dumps({"scratch": asdict(self), "columns": columns}))

    def address(self, pointer: Path) -> str:
        table, prefix = pointer.parent.name, _prefix(pointer.parents[1].name)
        if not self.place:
            return f"file:{pointer.with_suffix('')}"
        if self._is_schema:
            return f"{self.place}.{prefix}_{table}_{pointer.stem}"
        return f"{self.place.rstrip('/')}/{prefix}/{table}/{pointer.stem}"

    def drop(self, session: Any, owner: str) -> None:
        if self._is_schema:
            for row in session.sql(
                f"SHOW TABLES IN {self.place} LIKE '{_prefix(owner)}_*'"
            ).collect():
                session.sql(f"DROP TABLE {self.place}.{row.tableName}")
        elif self.place:
            # Spark has no call to delete a folder, but overwriting empties it.
            session.range(0).write.parquet(
                f"{self.place.rstrip('/')}/{_prefix(owner)}", "overwrite"
            )

    @property
    def _is_schema(self) -> bool:
        return bool(self.place and "/" not in self.place)


def read(session: Any, pointer: Path) -> Any:
    from pyspark.sql.types import StructType

    noted = json.loads(pointer.read_text())
    scratch = Scratch(**noted["scratch"])
    if scratch._is_schema:
        return session.table(scratch.address(pointer))
    columns = StructType.fromJson(json.loads(noted["columns"]))
    return session.read.schema(columns).parquet(unglobbed(scratch.address(pointer)))


def unglobbed(address: str) -> str:
    return re.sub(r"([*?\[\]{}\\])", r"\\\1", address)


def clean(store: Path, engine: str | None) -> None:
    """Drop the tables of the loads and releases that the workspace no longer keeps."""
    for note in sorted((store / _LEDGER).glob("2*")):
        if any((store / kind / note.name).exists() for kind in ("loads", "releases", FAILED)):
            continue
        noted = json.loads(note.read_text())
        scratch, writer = Scratch(**noted["scratch"]), Path(noted["writer"])
        if writer.exists() and not writer.samefile(note):
            # This workspace is a copy, and the original may still use the tables.
            note.unlink()
            continue
        try:
            session = cluster.session(engine or scratch.engine)
            with cluster.failures(engine or scratch.engine):
                scratch.drop(session, note.name)
                cluster.end(session)
        except SparkError as error:
            log.warning("Old tables stay in %s until the next refresh. %s", scratch.place, error)
            return
        note.unlink()


def _prefix(owner: str) -> str:
    return f"confoundry_{owner.lower().replace('-', '_')}"
