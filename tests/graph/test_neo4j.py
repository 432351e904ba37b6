import socket
import stat
from pathlib import Path

import neo4j
import psutil
import pytest

from confoundry.errors import GraphError
from confoundry.graph.neo4j import java
from tests.workspaces import source, write

HEADER = "subject,predicate,object,count\n"
TRIPLES = source("triples", "t.csv")


def claims(kg):
    found = kg.cypher(
        "MATCH (s:Concept)-[r:TREATS]->(o:Concept) RETURN s.name, o.name, r.citations"
    )
    return set(found.itertuples(index=False, name=None))


def as_user(spare_server, query):
    with neo4j.GraphDatabase.driver(spare_server[0], auth=("neo4j", spare_server[1])) as driver:
        return [tuple(record) for record in driver.execute_query(query).records]


def test_the_local_server_is_private_and_follows_refreshes(needs_neo4j, spare_server, tmp_path):
    kg = write(tmp_path / "a b'c [1]", {"t.csv": HEADER + 'a,TREATS,"b ""é"", c",1\n'}, t=TRIPLES)
    kg.refresh()
    try:
        started = kg.start_neo4j().iloc[0]
        assert started.uri != spare_server[0], "a busy port gives way to a free one"
        assert stat.S_IMODE(Path(started.password_file).stat().st_mode) == 0o600
        (server,) = (
            p for p in psutil.Process().children() if str(tmp_path) in " ".join(p.cmdline())
        )
        listening = [c.laddr.ip for c in server.net_connections() if c.status == "LISTEN"]
        assert listening
        assert all(ip.endswith("127.0.0.1") for ip in listening)
        settings = kg.cypher("SHOW SETTINGS 'dbms.usage_report.enabled' YIELD value")
        assert list(settings["value"]) == ["false"]
        assert claims(kg) == {("a", 'b "é", c', 1)}

        assert list(kg.stop_neo4j()["status"]) == ["stopped"]
        (kg.folder / "t.csv").write_text(HEADER + "a,TREATS,d,2\n")
        kg.refresh()
        kg.start_neo4j()
        assert claims(kg) == {("a", "d", 2)}
    finally:
        kg.stop_neo4j()


def test_a_refresh_sends_changes_and_keeps_what_users_added(build, remote, spare_server):
    kg = build({"t.csv": HEADER + "a,TREATS,b,1\na,TREATS,c,1\na,TREATS,e,1\n"}, remote, t=TRIPLES)
    as_user(
        spare_server,
        """MATCH (a {name: 'a'})-[r]->({name: 'b'}), (e:Concept {name: 'e'})
           SET a.seen = true, r.seen = true CREATE (:Note)-[:ABOUT]->(e)""",
    )
    (kg.folder / "t.csv").write_text(HEADER + "a,TREATS,b,5\na,TREATS,d,1\n")
    kg.refresh()
    assert claims(kg) == {("a", "b", 5), ("a", "d", 1)}
    assert sorted(kg.cypher("MATCH (c:Concept) RETURN c.name AS n")["n"]) == ["a", "b", "d"]
    assert as_user(spare_server, "MATCH (a)-[r]->({name: 'b'}) RETURN a.seen, r.seen") == [
        (True, True)
    ]
    assert as_user(spare_server, "MATCH (n:Note)-->(e) DETACH DELETE n RETURN e.name") == [("e",)]


def test_a_half_published_server_never_answers(build, remote, spare_server, caplog):
    kg = build({"t.csv": HEADER + "a,TREATS,b,1\n"}, remote, t=TRIPLES)
    as_user(
        spare_server, "MATCH (m:ConfoundryRelease), ()-[r:TREATS]->() REMOVE m.release DELETE r"
    )
    assert claims(kg) == {("a", "b", 1)}
    assert "embedded engine is answering" in caplog.text
    caplog.clear()
    kg.refresh()
    assert claims(kg) == {("a", "b", 1)}


def test_another_workspaces_graph_is_not_overwritten(build, remote, tmp_path):
    first = build({"t.csv": HEADER + "a,TREATS,b,1\n"}, remote, t=TRIPLES)
    with pytest.raises(GraphError, match="did not publish"):
        write(tmp_path, {"t.csv": HEADER + "x,TREATS,y,1\n"}, remote, t=TRIPLES).refresh()
    assert claims(first) == {("a", "b", 1)}


def test_a_wrong_password_is_explained(build, remote, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "not-the-password")
    with pytest.raises(GraphError, match=r"refused the login.*NEO4J_PASSWORD"):
        build({"t.csv": HEADER + "a,TREATS,b,1\n"}, remote, t=TRIPLES)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_unreachable_server_is_explained(build, scheme):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        graph = f'[graph]\nuri = "{scheme}://127.0.0.1:{closed.getsockname()[1]}"'
        with pytest.raises(GraphError, match="cannot be reached"):
            build({"t.csv": HEADER + "a,TREATS,b,1\n"}, graph, t=TRIPLES)


def test_missing_java_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(GraphError, match="needs Java 17 or 21, and no Java was found"):
        java.find_java()
