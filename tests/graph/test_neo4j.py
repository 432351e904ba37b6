import socket
import stat
from pathlib import Path

import pytest

from confoundry.errors import GraphError
from confoundry.graph.neo4j import java
from tests.graph.servers import HEADER, TRIPLES, claims, login, process_of, refill, rewrite


def test_a_stopped_server_catches_up_and_starts_from_an_archive_of_classes(own_server):
    kg = refill(own_server, [("a", "b", 1)])
    assert list(kg.stop_neo4j()["status"]) == ["stopped"]
    rewrite(kg, [("a", "d", 2)])
    kg.refresh()
    kg.start_neo4j()
    assert claims(kg) == {("a", "d", 2)}
    mapped = {Path(each.path) for each in process_of(kg).memory_maps()}
    assert mapped & set(java.jars().glob("*.jsa"))


def test_the_local_server_is_private(own_server, served_demo):
    started = refill(own_server, [("a", "b", 1)]).neo4j_status().iloc[0]
    assert started.uri != login(served_demo)[0], "a busy port gives way to a free one"
    assert stat.S_IMODE(Path(started.password_file).stat().st_mode) == 0o600
    connections = process_of(own_server).net_connections()
    listening = [each.laddr.ip for each in connections if each.status == "LISTEN"]
    assert listening
    assert all(ip.endswith("127.0.0.1") for ip in listening)
    settings = own_server.cypher("SHOW SETTINGS 'dbms.usage_report.enabled' YIELD value")
    assert list(settings["value"]) == ["false"]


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


def test_routing_tls_and_a_database_name(own_server, remote, build, monkeypatch):
    def refreshed(database):
        graph = f'{remote.replace("bolt", "neo4j+s")}database = "{database}"'
        return build({"t.csv": HEADER + "x,TREATS,y,1\n"}, graph, t=TRIPLES)

    with pytest.raises(GraphError, match="cannot be reached"):
        refreshed("neo4j")
    certificate = own_server.folder / ".confoundry/neo4j/certificates/bolt/public.crt"
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with pytest.raises(GraphError, match=r"Correct \[graph\] database"):
        refreshed("other")
    assert claims(refreshed("neo4j")) == {("x", "y", 1)}
