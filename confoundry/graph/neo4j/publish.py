"""Apply a difference to a server over Bolt.

The `ConfoundryRelease` marker has `release` only while the graph is whole. During a publish it has
`from_release`, `to_release` and how many batches are `done`, so that another run can carry on.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from neo4j import ManagedTransaction

from confoundry import sql
from confoundry.errors import GraphError, ServerMemoryError
from confoundry.graph import schema
from confoundry.graph.neo4j import additions
from confoundry.graph.neo4j.difference import Step
from confoundry.graph.neo4j.server import Neo4jEngine
from confoundry.version import __version__

log = logging.getLogger(__name__)

BATCH_ROWS = 10_000
# Neo4j holds a transaction in its heap. Past this many changes, few servers would have room.
ONE_TRANSACTION_ROWS = 200_000
_REPORT_SECONDS = 10

Marker = dict[str, Any]
Batch = tuple[str, list[dict[str, Any]]]


def create_indexes(server: Neo4jEngine) -> None:
    for name, (kind, label, properties) in schema.INDEXES.items():
        on = ", ".join(f"n.{each}" for each in properties)
        start = f"{name} IF NOT EXISTS FOR (n:{label})"
        server.write(
            {
                "unique": f"CREATE CONSTRAINT {start} REQUIRE {on} IS UNIQUE",
                "range": f"CREATE INDEX {start} ON ({on})",
                "words": f"CREATE FULLTEXT INDEX {start} ON EACH [{on}]",
            }[kind]
        )
    server.write("CALL db.awaitIndexes(3600)")


def mark(server: Neo4jEngine, marker: Marker, seen: Marker | None = None) -> None:
    """With `seen`, only if the marker is still that: a killed run's last commit may land late."""
    marked = server.write(
        """MERGE (m:ConfoundryRelease) SET m.locked = true REMOVE m.locked
           WITH m WHERE $seen IS NULL OR properties(m) IN [$seen, $marker]
           SET m = $marker RETURN 1""",
        marker=marker,
        seen=seen,
    )
    if not marked:
        raise _overtaken(server)


def plan() -> str:
    """Batches can be resumed only by a run that cuts them in the same places."""
    return f"{__version__}/{BATCH_ROWS}"


def publish(
    server: Neo4jEngine, db: sql.Database, steps: Sequence[Step], marker: Marker, seen: Marker
) -> None:
    """`marker` has `workspace`, `from_release`, `to_release` and `done`.

    `seen` is the server's marker, from which the steps were worked out.
    """
    size = sum(step.size for step in steps)
    log.info("Publishing %s changes to %s", f"{size:,}", server.address.uri)
    create_indexes(server)
    marker = {k: v for k, v in marker.items() if v is not None} | {"plan": plan()}
    fits = size <= ONE_TRANSACTION_ROWS and not marker["done"]
    if not (fits and _apply_at_once(server, db, steps, marker, seen)):
        _apply_in_batches(server, db, steps, marker, seen)
    additions.revive_relationships(server)
    mark(server, {"workspace": marker["workspace"], "release": marker["to_release"]})


def _batches(db: sql.Database, steps: Sequence[Step]) -> Iterator[Batch]:
    for step in steps:
        for rows in db.sql(step.rows).to_arrow_reader(BATCH_ROWS):
            yield f"UNWIND $rows AS row {step.statement}", rows.to_pylist()


def _apply_at_once(
    server: Neo4jEngine, db: sql.Database, steps: Sequence[Step], marker: Marker, seen: Marker
) -> bool:
    """Return False, having changed nothing, if the server has too little memory."""

    def work(transaction: ManagedTransaction) -> None:
        done = 0
        for statement, rows in _batches(db, steps):
            transaction.run(statement, rows=rows).consume()
            done += 1
        # A reader can see part of a commit that is being applied, so the marker covers that moment.
        mark(server, marker, seen)
        _advance(server, transaction, 0, done)

    try:
        server.transact(work)
    except ServerMemoryError:
        return False
    return True


def _apply_in_batches(
    server: Neo4jEngine, db: sql.Database, steps: Sequence[Step], marker: Marker, seen: Marker
) -> None:
    def work(transaction: ManagedTransaction, done: int, batch: Batch) -> None:
        _advance(server, transaction, done, done + 1)
        transaction.run(batch[0], rows=batch[1]).consume()

    mark(server, marker, seen)
    total, reported = sum(-(-step.size // BATCH_ROWS) for step in steps), time.monotonic()
    for done, batch in islice(enumerate(_batches(db, steps)), marker["done"], None):
        server.transact(work, done, batch)
        if time.monotonic() > reported + _REPORT_SECONDS:
            log.info("Published %s of %s batches", done + 1, total)
            reported = time.monotonic()


def _advance(server: Neo4jEngine, transaction: ManagedTransaction, done: int, to: int) -> None:
    """Move the marker with the rows, so that no batch is lost or applied twice."""
    # Writing first takes the lock, which a killed run's last transaction may still hold.
    moved = transaction.run(
        """MATCH (m:ConfoundryRelease) SET m.done = m.done + 0
           WITH m WHERE m.done = $done SET m.done = $to RETURN m""",
        done=done,
        to=to,
    )
    if not list(moved):
        raise _overtaken(server)


def _overtaken(server: Neo4jEngine) -> GraphError:
    return GraphError(f"Something else is publishing to {server.address.uri}. Refresh again later.")
