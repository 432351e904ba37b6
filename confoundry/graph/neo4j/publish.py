"""Bring a server's graph to a release over Bolt, sending only what differs from the one it has."""

import logging

from confoundry import sql, tables
from confoundry.errors import GraphError
from confoundry.graph import schema
from confoundry.graph.neo4j.server import Neo4jEngine
from confoundry.graph.schema import GraphTables

log = logging.getLogger(__name__)

_BATCH_ROWS = 10_000
_KIND_LABELS = ":".join(kind.capitalize() for kind in tables.KINDS)
_ENDS = "UNWIND $rows AS row MATCH (s:Concept {id: row.subject}) MATCH (o:Concept {id: row.object})"


def check_owner(server: Neo4jEngine, workspace: str) -> None:
    owner = server.marker().get("workspace")
    occupied = len(server.run("MATCH (c:Concept) RETURN 1 LIMIT 1", {}))
    if owner != workspace and (owner or occupied):
        raise GraphError(
            f"Neo4j at {server.address.uri} holds a graph that this workspace did not publish. "
            "Use another server, or replace that graph with `confoundry refresh --force`."
        )


def create_indexes(server: Neo4jEngine) -> None:
    server.write(
        "CREATE CONSTRAINT concept_id IF NOT EXISTS FOR (c:Concept) REQUIRE c.id IS UNIQUE"
    )
    server.write("CREATE INDEX concept_name IF NOT EXISTS FOR (c:Concept) ON (c.name)")
    server.write("CALL db.awaitIndexes(3600)")


def mark(server: Neo4jEngine, workspace: str, release: str | None) -> None:
    server.write(
        "MERGE (m:ConfoundryRelease) SET m.workspace = $workspace, m.release = $release",
        workspace=workspace,
        release=release,
    )


def publish(
    server: Neo4jEngine, db: sql.Database, workspace: str, new: GraphTables, old: GraphTables | None
) -> None:
    """`old` is what the server holds now, if that is known."""
    log.info("Publishing to %s", server.address.uri)
    create_indexes(server)
    mark(server, workspace, None)
    if old is None:
        # Every relationship of ours has `sources`, which tells it from one that a user drew.
        server.write(
            f"""MATCH (:Concept)-[r:{"|".join(schema.RELATIONSHIPS)}]->(:Concept)
                WHERE r.sources IS NOT NULL
                CALL (r) {{ DELETE r }} IN TRANSACTIONS OF {_BATCH_ROWS} ROWS"""
        )
    _upsert_concepts(server, db, new, old)
    for name in schema.RELATIONSHIPS:
        _update_relationships(server, db, name, new, old)
    _remove_concepts(server, db, new)
    mark(server, workspace, new.folder.name)


def _send(server: Neo4jEngine, db: sql.Database, rows: str, statement: str) -> None:
    for batch in db.sql(rows).to_arrow_reader(_BATCH_ROWS):
        server.write(statement, rows=batch.to_pylist())


def _upsert_concepts(
    server: Neo4jEngine, db: sql.Database, new: GraphTables, old: GraphTables | None
) -> None:
    columns = ", ".join(schema.CONCEPT)
    changed = f"SELECT {columns} FROM {sql.scan(new.concepts)}"
    if old:
        changed += f" EXCEPT SELECT {columns} FROM {sql.scan(old.concepts)}"
    for kind in tables.KINDS:
        _send(
            server,
            db,
            f"FROM ({changed}) WHERE kind = '{kind}'",
            f"""UNWIND $rows AS row MERGE (c:Concept {{id: row.id}})
                REMOVE c:{_KIND_LABELS} SET c += row, c:{kind.capitalize()}""",
        )


def _update_relationships(
    server: Neo4jEngine, db: sql.Database, name: str, new: GraphTables, old: GraphTables | None
) -> None:
    now, before = (
        sql.scan(graph.relationships(name)) if graph and name in graph.present() else None
        for graph in (new, old)
    )
    properties = ", ".join(f"r.{key} = row.{key}" for key in schema.RELATIONSHIPS[name])
    existing = f"{_ENDS} MATCH (s)-[r:{name}]->(o) WHERE r.sources IS NOT NULL"
    if before:
        gone = f"{before} a ANTI JOIN {now} b USING (subject, object)" if now else before
        _send(server, db, f"SELECT subject, object FROM {gone}", f"{existing} DELETE r")
    if before and now:
        changed = f"""FROM (SELECT * FROM {now} EXCEPT SELECT * FROM {before}) a
                      SEMI JOIN {before} b USING (subject, object)"""
        _send(server, db, changed, f"{existing} SET {properties}")
    if now:
        added = f"FROM {now} a"
        if before:
            added += f" ANTI JOIN {before} b USING (subject, object)"
        _send(server, db, added, f"{_ENDS} CREATE (s)-[r:{name}]->(o) SET {properties}")


def _remove_concepts(server: Neo4jEngine, db: sql.Database, new: GraphTables) -> None:
    """A concept that a user has linked something to stays, as a RetiredConcept."""
    db.register("held", server.run("MATCH (c:Concept) RETURN c.id AS id", {}).astype("string"))
    _send(
        server,
        db,
        f"FROM held ANTI JOIN {sql.scan(new.concepts)} USING (id)",
        f"""UNWIND $rows AS row MATCH (c:Concept {{id: row.id}})
            REMOVE c:Concept:{_KIND_LABELS} SET c:RetiredConcept
            WITH c WHERE NOT (c)--() DELETE c""",
    )
