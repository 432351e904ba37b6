"""Look at a Neo4j server as any other client would."""

import csv
import io
from pathlib import Path

import neo4j
import psutil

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


def process_of(kg):
    """The one process that serves a workspace."""
    option = f"--home-dir={kg.folder / '.confoundry' / 'neo4j'}"
    (found,) = (p for p in psutil.process_iter(["cmdline"]) if option in (p.info["cmdline"] or ()))
    return found


def as_user(server, query):
    with neo4j.GraphDatabase.driver(server[0], auth=("neo4j", server[1])) as driver:
        return [tuple(record) for record in driver.execute_query(query).records]


def table(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows((s, "TREATS", o, n) for s, o, n in rows)
    return HEADER + text.getvalue()


def rewrite(kg, rows):
    (kg.folder / "t.csv").write_text(table(rows), "utf-8")


def refill(kg, rows):
    """Leave a workspace and its local server with these claims and nothing else."""
    as_user(login(kg), "MATCH (n) DETACH DELETE n")
    rewrite(kg, rows)
    kg.refresh(force=True)
    return kg
