"""After any failure the old graph or the new one answers, and the next refresh mends the rest."""

import gzip
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import confoundry
from confoundry.api import connection
from confoundry.errors import GraphError
from confoundry.graph.embedded import EmbeddedEngine
from confoundry.graph.neo4j import publish
from confoundry.workspace.store import Store
from tests.graph.crashes import BATCH_ROWS, fail
from tests.graph.servers import as_user, claims, login, process_of, refill, rewrite
from tests.workspaces import command


@pytest.fixture(scope="module")
def served(own_server):
    kg = refill(own_server, version(0))
    as_user(login(kg), "MATCH (c {name: 'drug'}) CREATE (:Note)-[:ABOUT]->(c)")
    return kg


def version(number):
    return {("drug", f"condition {n}", number + 1) for n in range(30 * number, 30 * number + 60)}


@pytest.fixture
def change(served, caplog, monkeypatch):
    """Rewrite the source, and give the old claims and the new. Afterwards, check the recovery."""
    monkeypatch.setattr(publish, "BATCH_ROWS", BATCH_ROWS)
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0)
    old = claims(served)
    new = version(next(iter(old))[2])
    rewrite(served, new)
    yield old, new
    rewrite(served, new)
    served.refresh()
    served.start_neo4j()
    server = login(served)
    built = EmbeddedEngine(Store.of(served.folder).current().folder)
    with confoundry.connect(server[0], password=server[1]) as bare:
        for query in (
            "MATCH (c:Concept) RETURN c ORDER BY c.id",
            "MATCH (s:Concept)-[r]->(o:Concept) RETURN o.id AS id, r ORDER BY id",
        ):
            assert bare.cypher(query).equals(built.run(query, {}))
    assert claims(served) == new
    assert as_user(server, "MATCH (:Note)-->(c) RETURN c.name") == [("drug",)]


def assert_whole(kg, change, caplog):
    assert claims(kg) in change
    caplog.clear()
    if kg.neo4j_status()["status"][0] == "running":
        uri, password = login(kg)
        try:
            with confoundry.connect(uri, password=password) as bare:
                assert claims(bare) in change
        except GraphError as error:
            assert "under way" in str(error)


@pytest.mark.parametrize(
    ("place", "nth", "options"),
    [
        ("loaders.load.Load.write", 2, {}),
        ("graph.embedded.build", 1, {}),
        ("workspace.store.Store.point_to", 1, {}),
        ("workspace.servers.synchronise", 1, {}),
        ("graph.neo4j.publish._advance", 1, {}),
        ("graph.neo4j.publish._advance", 4, {}),
        ("graph.neo4j.publish._advance", 9, {}),
        ("graph.neo4j.publish.mark", 2, {}),
        ("workspace.store.Store.pin", 2, {}),
        ("graph.neo4j.publish.mark", 1, {"at_once": 1000}),
        ("graph.neo4j.publish._advance", 1, {"at_once": 1000}),
    ],
)
def test_a_killed_refresh(served, change, caplog, place, nth, options):
    assert fail(served, place, nth, **options) == (-signal.SIGKILL, None)
    assert_whole(served, change, caplog)


def test_a_cut_off_publish_resumes_where_it_was(served, change):
    fail(served, "graph.neo4j.publish._advance", 4)
    server = login(served)
    assert as_user(server, "MATCH (m:ConfoundryRelease) RETURN m.done, m.release") == [(3, None)]
    first_batches = "MATCH (c:Concept) RETURN count(c)"
    assert as_user(server, first_batches) == [(81,)]


@pytest.mark.parametrize("room", [100, 3_000, 100_000])
def test_a_disk_with_no_room(served, change, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    # Without -B, Python would leave its own cached bytecode cut off.
    line = [sys.executable, "-B", "-m", "confoundry", "refresh", "-w", served.folder]
    done = subprocess.run(line, preexec_fn=limit, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "disk" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert claims(served) == change[0]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_truncated_input(served, change, pack):
    path = served.folder / "t.csv"
    path.write_bytes(pack(path.read_bytes())[:150])
    assert command("refresh", cwd=served.folder).returncode == 1
    assert claims(served) == change[0]


def test_readers_keep_working_through_a_refresh(served, change, caplog):
    with ThreadPoolExecutor(1) as pool:
        refreshing = pool.submit(fail, served, "workspace.store.Store.pin", 0)
        answers = []
        while not refreshing.done():
            answers.append(frozenset(claims(served)))
    assert refreshing.result() == (0, None)
    assert {*answers, frozenset(claims(served))} == set(map(frozenset, change))
    caplog.clear()


# These come last: after a restart, the server is slow until it has planned each statement again.
def test_a_killed_server(served, change, caplog):
    _, error = fail(served, "graph.neo4j.publish._advance", 5, victim=process_of(served).pid)
    assert "cannot be reached" in error
    assert_whole(served, change, caplog)


@pytest.mark.parametrize("place", ["additions.restore", "local.LocalServer.open"])
def test_a_killed_import(served, change, caplog, place):
    assert fail(served, f"graph.neo4j.{place}", 1, large=0) == (-signal.SIGKILL, None)
    assert_whole(served, change, caplog)
