import socket
import stat
import subprocess
from pathlib import Path

import psutil
import pytest

from confoundry.errors import GraphError
from confoundry.graph.neo4j import java
from tests.graph.servers import HEADER, TRIPLES, claims
from tests.workspaces import write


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


def test_routing_tls_and_a_database_name(needs_neo4j, tmp_path, monkeypatch):
    host = write(tmp_path / "host", {"t.csv": HEADER + "a,TREATS,b,1\n"}, t=TRIPLES)
    host.refresh()
    home = host.folder / ".confoundry" / "neo4j"
    (home / "certificates" / "bolt").mkdir(parents=True)
    key, certificate = (home / "certificates/bolt" / name for name in ("private.key", "public.crt"))
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (home / "settings.conf").write_text(
        "dbms.ssl.policy.bolt.enabled=true\nserver.bolt.tls_level=OPTIONAL\n"
    )
    try:
        started = host.start_neo4j().iloc[0]
        monkeypatch.setenv("NEO4J_PASSWORD", Path(started.password_file).read_text())

        def refreshed(database):
            uri = started.uri.replace("bolt", "neo4j+s")
            graph = f'[graph]\nuri = "{uri}"\ndatabase = "{database}"'
            kg = write(tmp_path / "user", {"t.csv": HEADER + "x,TREATS,y,1\n"}, graph, t=TRIPLES)
            kg.refresh(take_over=True)
            return kg

        with pytest.raises(GraphError, match="cannot be reached"):
            refreshed("neo4j")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with pytest.raises(GraphError, match=r"Correct \[graph\] database"):
            refreshed("other")
        assert claims(refreshed("neo4j")) == {("x", "y", 1)}
    finally:
        host.stop_neo4j()
