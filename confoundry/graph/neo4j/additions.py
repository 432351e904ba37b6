"""Keep what users added to a server's graph. Everything that Confoundry wrote is `managed`.

When a release drops something that a user had annotated, a concept stays as a `RetiredConcept` and
a relationship as `RETIRED`. Both are put back if a later release has them again.
"""

import json
from dataclasses import dataclass
from typing import Any

from confoundry import tables
from confoundry.graph import schema
from confoundry.graph.neo4j.server import Neo4jEngine

_OUR_LABELS = ["Concept", "RetiredConcept", *(kind.capitalize() for kind in tables.KINDS)]
_BATCH_ROWS = 10_000


def _has_others(items: str, ours: Any) -> str:
    # Neo4j 5.26 answers wrongly when two of these in one condition share a variable.
    each = items.partition("s(")[0]
    return f"any({each} IN {items} WHERE NOT {each} IN {json.dumps(list(ours))})"


_ANNOTATED = (
    f"({_has_others('keys(c)', schema.CONCEPT)} OR {_has_others('labels(c)', _OUR_LABELS)})"
)
RETIRE_CONCEPT = f"SET c:RetiredConcept WITH c WHERE NOT (c)--() AND NOT {_ANNOTATED} DELETE c"
REVIVE_CONCEPT = """MATCH (c:RetiredConcept {id: row.id})
    WHERE NOT EXISTS { (:Concept {id: row.id}) } REMOVE c:RetiredConcept SET c:Concept"""


def retire_relationship(name: str) -> str:
    """Cypher that deletes `r`, which runs from `s` to `o`."""
    ours = schema.RELATIONSHIPS[name]
    return f"""FOREACH (_ IN CASE WHEN {_has_others("keys(r)", ours)} THEN [1] ELSE [] END |
                   CREATE (s)-[kept:RETIRED]->(o) SET kept = properties(r), kept.retired = '{name}'
                   REMOVE {", ".join(f"kept.{key}" for key in ours)})
               DELETE r"""


def revive_relationships(server: Neo4jEngine) -> None:
    server.write(
        """MATCH (s)-[kept:RETIRED]->(o) MATCH (s)-[r]->(o) WHERE r.managed
            AND type(r) = kept.retired
           SET r += properties(kept) REMOVE r.retired DELETE kept"""
    )


@dataclass(frozen=True)
class Additions:
    """What users added to one store, to be put into another."""

    nodes: list[dict[str, Any]]
    relationships: list[dict[str, Any]]
    indexes: list[str]


def export(server: Neo4jEngine) -> Additions:
    ours = {name: list(properties) for name, properties in schema.RELATIONSHIPS.items()}
    relationships = server.records(
        """MATCH (s)-[r]->(o) WITH s, r, o, $ours[type(r)] AS ours
           WHERE r.managed IS NULL OR ours IS NULL OR any(key IN keys(r) WHERE NOT key IN ours)
           RETURN elementId(s) AS start, elementId(o) AS end, type(r) AS type,
                  properties(r) AS properties""",
        ours=ours,
    )
    for each in relationships:
        if each["type"] in ours and each["properties"].get("managed") is True:
            added = {k: v for k, v in each["properties"].items() if k not in ours[each["type"]]}
            each.update(type="RETIRED", properties=added | {"retired": each["type"]})
    nodes = server.records(
        f"""CALL () {{
                MATCH (c) WHERE NOT c:ConfoundryRelease
                    AND (NOT c:Concept OR c.managed IS NULL OR {_ANNOTATED}) RETURN c
                UNION UNWIND $ends AS end MATCH (c) WHERE elementId(c) = end RETURN c
            }}
            RETURN elementId(c) AS key, labels(c) AS labels, properties(c) AS properties""",
        ends=list({each[end] for each in relationships for end in ("start", "end")}),
    )
    listed = server.records("SHOW CONSTRAINTS YIELD name, createStatement") + server.records(
        """SHOW INDEXES YIELD name, createStatement, type, owningConstraint
           WHERE type <> 'LOOKUP' AND owningConstraint IS NULL RETURN name, createStatement"""
    )
    indexes = [each["createStatement"] for each in listed if each["name"] not in schema.INDEXES]
    return Additions(nodes, relationships, indexes)


def restore(server: Neo4jEngine, added: Additions) -> None:
    rows = [_node_row(node) for node in added.nodes]
    places: dict[str, str] = {}
    for start in range(0, len(rows), _BATCH_ROWS):
        made = server.write(
            """UNWIND $rows AS row OPTIONAL MATCH (c:Concept {id: row.concept})
               CALL (row, c) {
                   WITH * WHERE c IS NOT NULL SET c += row.added, c:$(row.added_labels)
                   RETURN c AS n
                   UNION WITH * WHERE c IS NULL
                   CREATE (n) SET n = row.properties, n:$(row.labels) RETURN n
               }
               RETURN row.key AS key, elementId(n) AS place""",
            rows=rows[start : start + _BATCH_ROWS],
        )
        places |= {each["key"]: each["place"] for each in made}
    rows = [r | {"start": places[r["start"]], "end": places[r["end"]]} for r in added.relationships]
    for start in range(0, len(rows), _BATCH_ROWS):
        server.write(
            """UNWIND $rows AS row MATCH (s) WHERE elementId(s) = row.start
               MATCH (o) WHERE elementId(o) = row.end
               CREATE (s)-[r:$(row.type)]->(o) SET r = row.properties""",
            rows=rows[start : start + _BATCH_ROWS],
        )
    revive_relationships(server)
    for statement in added.indexes:
        server.write(statement)


def _node_row(node: dict[str, Any]) -> dict[str, Any]:
    labels, properties = node["labels"], node["properties"]
    is_concept = bool({"Concept", "RetiredConcept"} & set(labels))
    others = [label for label in labels if label not in _OUR_LABELS]
    is_ours = is_concept and properties.get("managed") is True
    return node | {
        "concept": properties.get("id") if is_concept else None,
        "added": {key: value for key, value in properties.items() if key not in schema.CONCEPT},
        "added_labels": others,
        "labels": ["RetiredConcept", *others] if is_ours else labels,
    }
