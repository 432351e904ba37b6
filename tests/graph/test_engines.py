import pandas as pd
import pytest

from confoundry.errors import GraphError
from confoundry.graph import schema
from confoundry.graph.embedded import EmbeddedEngine
from confoundry.workspace.store import Store
from tests.workspaces import source


def test_every_node_and_relationship_is_the_same_on_both_engines(demo):
    embedded = EmbeddedEngine(Store.of(demo.folder).current().folder)
    present = schema.GraphTables(Store.of(demo.folder).current().folder).present()
    assert {"TREATS", "REPORTED_WITH", "CO_OCCURS_WITH", "INDICATED_FOR"} <= set(present)
    queries = [
        "MATCH (n) RETURN count(n) AS nodes",
        "MATCH (c:Concept) RETURN c ORDER BY c.id",
        "MATCH p = (:Concept {name: 'Omeprazole'})-[:TREATS]->(:Concept) RETURN p",
        "MATCH (:Concept)-[r:CAUSES]->(:Concept) RETURN sum(r.citations) AS citations",
        *(
            f"MATCH (s:Concept)-[r:{name}]->(o:Concept) RETURN s.id AS s_id, o.id AS o_id, r "
            "ORDER BY s_id, o_id"
            for name in present
        ),
    ]
    for query in queries:
        found = demo.cypher(query)
        assert len(found)
        pd.testing.assert_frame_equal(found, embedded.run(query, {}))


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:Concept {id: 'x'})",
        "MATCH (c:Concept) SET c.name = 'x'",
        "MATCH (c:Concept) DETACH DELETE c",
        "MATCH (c:Concept) CALL (c) { DETACH DELETE c } IN TRANSACTIONS",
        "CREATE INDEX extra FOR (c:Concept) ON (c.kind)",
        "CREATE USER extra SET PASSWORD 'long enough'",
        "CALL db.createLabel('Extra')",
        "COPY (MATCH (c:Concept) RETURN c.id) TO 'FOLDER/out.csv'",
        "/* RETURN */ EXPORT DATABASE 'FOLDER/out'",
        "PROFILE COPY (MATCH (c:Concept) RETURN c.id) TO 'FOLDER/out.csv'",
        "RETURN 1; COPY (MATCH (c:Concept) RETURN c.id) TO 'FOLDER/out.csv'",
    ],
)
def test_cypher_cannot_write(demo, tmp_path, query):
    everything = "MATCH (c:Concept) RETURN c ORDER BY c.id"
    before = demo.cypher(everything)
    with pytest.raises(GraphError):
        demo.cypher(query.replace("FOLDER", str(tmp_path)))
    assert demo.cypher(everything).equals(before)
    assert not list(tmp_path.iterdir())


def test_a_runaway_query_is_stopped(demo):
    nodes = ", ".join(f"({name}:Concept)" for name in "abcdef")
    with pytest.raises(GraphError, match="ran past 1 s"):
        demo.cypher(
            f"MATCH {nodes} WHERE a.name + b.name + c.name = d.id + e.id + f.id RETURN a", timeout=1
        )
    assert len(demo.cypher("MATCH (c:Concept) RETURN c LIMIT 1"))


def test_a_mistaken_query_is_explained(demo):
    with pytest.raises(GraphError, match="The query failed"):
        demo.cypher("MATCH (c RETURN c")


def test_awkward_text_stays_text(build_graph):
    name = 'x\'); DROP TABLE t; // \\ {$a} `b` "c"'
    quoted = '"' + name.replace('"', '""') + '"'
    rows = f"subject,predicate,object,count\ndrug,TREATS,{quoted},2\n{quoted},CAUSES,harm,2\n"
    kg = build_graph({"it's [1].csv": rows}, **{"it's; a/b": source("triples", "it's [1].csv")})
    assert list(kg.confounders("drug", "harm")["name"]) == [name]
    assert list(kg.evidence(name, "harm")["source"]) == ["it's; a/b"]
    assert len(kg.cypher("MATCH (c:Concept {name: $name}) RETURN c", name=name)) == 1
