"""Look at a Neo4j server as any other client would."""

from pathlib import Path

import neo4j

from tests.workspaces import source

HEADER = "subject,predicate,object,count\n"
TRIPLES = source("triples", "t.csv")


def claims(kg):
    found = kg.cypher(
        "MATCH (s:Concept)-[r:TREATS]->(o:Concept) WHERE r.managed "
        "RETURN s.name, o.name, r.citations"
    )
    return set(found.itertuples(index=False, name=None))


def login(kg):
    """The address and password of a workspace's local server."""
    status = kg.neo4j_status().iloc[0]
    return status.uri, Path(status.password_file).read_text()


def as_user(server, query):
    with neo4j.GraphDatabase.driver(server[0], auth=("neo4j", server[1])) as driver:
        return [tuple(record) for record in driver.execute_query(query).records]


def rewrite(kg, rows):
    (kg.folder / "t.csv").write_text(HEADER + "".join(f"{s},TREATS,{o},{n}\n" for s, o, n in rows))
