"""The statements and rows that turn one release's graph into another's."""

import filecmp
from dataclasses import dataclass
from pathlib import Path

from confoundry import sql, tables
from confoundry.graph import schema
from confoundry.graph.neo4j import additions
from confoundry.graph.neo4j.server import Neo4jEngine
from confoundry.graph.schema import GraphTables

_KIND_LABELS = ":".join(kind.capitalize() for kind in tables.KINDS)
_ENDS = "MATCH (s:Concept {id: row.subject}) MATCH (o:Concept {id: row.object})"


@dataclass(frozen=True)
class Step:
    """A Cypher clause to run for each `row` of an SQL query, whose order never varies."""

    statement: str
    rows: str
    size: int


def steps(db: sql.Database, new: GraphTables, old: GraphTables | Neo4jEngine) -> list[Step]:
    """`old` is the release that the server holds or, if that is unknown, the server itself."""

    def step(statement: str, table: str, change: str, columns: str, where: str = "true") -> Step:
        rows = f"{table} WHERE change IN ({change}) AND {where}"
        return Step(statement, f"SELECT {columns} FROM {rows} ORDER BY 1, 2", sql.count(db, rows))

    properties = ", ".join(schema.CONCEPT)
    _compare(db, "Concept", new, old)
    found = [step(additions.REVIVE_CONCEPT, "changed_Concept", "'added'", "id, change")]
    for kind in tables.KINDS:
        upsert = f"""MERGE (c:Concept {{id: row.id}}) REMOVE c:{_KIND_LABELS}
                     SET c += row, c:{kind.capitalize()}"""
        found.append(
            step(upsert, "changed_Concept", "'added', 'changed'", properties, f"kind = '{kind}'")
        )
    for name, columns in schema.RELATIONSHIPS.items():
        if not _compare(db, name, new, old):
            continue
        table, packed = (
            f"changed_{name}",
            f"subject, object, struct_pack({', '.join(columns)}) AS values",
        )
        existing = f"{_ENDS} MATCH (s)-[r:{name}]->(o) WHERE r.managed"
        found += [
            step(
                f"{existing} {additions.retire_relationship(name)}",
                table,
                "'gone'",
                "subject, object",
            ),
            step(f"{existing} SET r += row.values", table, "'changed'", packed),
            step(
                f"{_ENDS} CREATE (s)-[r:{name}]->(o) SET r = row.values", table, "'added'", packed
            ),
        ]
    retire = f"""MATCH (c:Concept {{id: row.id}}) REMOVE c:Concept:{_KIND_LABELS}
                 {additions.RETIRE_CONCEPT}"""
    found.append(step(retire, "changed_Concept", "'gone'", "id, change"))
    return [each for each in found if each.size]


def _compare(db: sql.Database, name: str, new: GraphTables, old: GraphTables | Neo4jEngine) -> bool:
    """Make `changed_NAME`, the rows that differ. Return False if it is plain that none does."""
    is_node = name == "Concept"
    keys = "id" if is_node else "subject, object"
    properties = schema.CONCEPT if is_node else schema.RELATIONSHIPS[name]
    digest = f"SELECT {keys}, hash({', '.join(properties)}) AS digest"
    now = new.scan(name)
    if isinstance(old, GraphTables):
        if not is_node and _same_files(old.relationships(name), new.relationships(name)):
            return False
        before = f"{digest} FROM {old.scan(name)}"
    else:
        _fetch_keys(db, old, name, keys)
        before = "SELECT *, NULL::UBIGINT AS digest FROM held"
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE changes AS
        SELECT {keys}, CASE WHEN a.held ISNULL THEN 'added' WHEN b.digest ISNULL THEN 'gone'
                            ELSE 'changed' END AS change
        FROM (SELECT *, true AS held FROM ({before})) a FULL JOIN ({digest} FROM {now}) b
            USING ({keys})
        WHERE a.digest = b.digest IS NOT TRUE;
        CREATE OR REPLACE TEMP TABLE changed_{name} AS FROM changes LEFT JOIN {now} USING ({keys})
        """
    )
    return True


def _same_files(one: Path, other: Path) -> bool:
    ones, others = sql.parts(one), sql.parts(other)
    pairs = zip(ones, others, strict=False)
    return len(ones) == len(others) and all(filecmp.cmp(*pair, shallow=False) for pair in pairs)


def _fetch_keys(db: sql.Database, server: Neo4jEngine, name: str, keys: str) -> None:
    if name == "Concept":
        query = "MATCH (c:Concept) WHERE c.managed RETURN c.id"
    else:
        query = f"MATCH (s:Concept)-[r:{name}]->(o:Concept) WHERE r.managed RETURN s.id, o.id"
    db.execute(f"CREATE OR REPLACE TEMP TABLE held ({keys.replace(',', ' VARCHAR,')} VARCHAR)")
    for batch in server.stream(query):
        db.from_arrow(batch).insert_into("held")
