import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

import confoundry
from confoundry.errors import GraphError
from confoundry.graph.neo4j import java
from confoundry.simulation import write_workspace
from tests.graph.servers import login
from tests.workspaces import ENGINES, lacking, serving, source, write

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

# These servers do not live long enough to gain from Java's optimising compiler.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xverify:none")
# Otherwise every command that a test runs would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# The first stops a server early, which gives Java its archive of classes for all the later ones.
_SLOW_FIRST = ("tests/graph/test_neo4j.py", "tests/spark", "tests/test_manual.py", "tests/signals")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs every test of Neo4j, so that each server starts once. Others go by file."""
    for item in items:
        engines = getattr(getattr(item, "callspec", None), "params", {}).values()
        uses_neo4j = (
            "needs_neo4j" in getattr(item, "fixturenames", ())
            or "neo4j" in map(str, engines)
            or item.path.name == "test_real_data.py"
        )
        item.add_marker(pytest.mark.xdist_group("neo4j" if uses_neo4j else _file_of(item)))
    items.sort(key=lambda item: [not item.nodeid.startswith(start) for start in _SLOW_FIRST])


def _file_of(item):
    return item.nodeid.partition("::")[0]


@pytest.fixture(scope="session")
def data():
    """Real public files, which cannot be shipped."""
    default = Path(__file__).parents[1] / "shared" / "data"
    folder = Path(os.environ.get("CONFOUNDRY_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("no real data: set CONFOUNDRY_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def needs_neo4j():
    try:
        java.find_java()
        java.jars()
        java.browser_with({})
    except GraphError as error:
        lacking(str(error))


@pytest.fixture(scope="session")
def simulation(tmp_path_factory):
    """The demo's folder, loaded, and its true risk ratio."""
    folder = tmp_path_factory.mktemp("demo")
    truth = write_workspace(folder)
    confoundry.open(folder).refresh()
    return folder, truth


@pytest.fixture(scope="session")
def served_demo(needs_neo4j, simulation, tmp_path_factory):
    """A copy of the demo, with its local server running."""
    folder = shutil.copytree(simulation[0], tmp_path_factory.mktemp("served") / "demo")
    yield from serving(confoundry.open(folder))


@pytest.fixture(params=ENGINES)
def demo(request, simulation):
    if request.param == "neo4j":
        return request.getfixturevalue("served_demo")
    return confoundry.open(simulation[0])


@pytest.fixture(scope="session")
def own_server(needs_neo4j, tmp_path_factory):
    """A workspace whose local server also speaks TLS. Tests `refill` it, and leave it running."""
    folder = tmp_path_factory.mktemp("own") / "a b'c [1]"
    files = {"t.csv": "subject,predicate,object\na,TREATS,b\n"}
    kg = write(folder, files, t=source("triples", "t.csv"))
    kg.refresh()
    home = folder / ".confoundry" / "neo4j"
    (keys := home / "certificates" / "bolt").mkdir(parents=True)
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject]
    outputs = ["-keyout", keys / "private.key", "-out", keys / "public.crt"]
    subprocess.run([*request, *outputs], check=True, capture_output=True)
    (home / "settings.conf").write_text(
        "dbms.ssl.policy.bolt.enabled=true\nserver.bolt.tls_level=OPTIONAL\n"
    )
    yield from serving(kg)


@pytest.fixture
def spare_server(own_server):
    """That server's address and password, for other workspaces to reach by `[graph] uri`."""
    return login(own_server)


@pytest.fixture
def remote(spare_server, monkeypatch):
    """The configuration that sends a workspace to the spare server."""
    uri, password = spare_server
    monkeypatch.setenv("NEO4J_USERNAME", "neo4j")
    monkeypatch.setenv("NEO4J_PASSWORD", password)
    return f"[graph]\nuri = {json.dumps(uri)}\n"


@pytest.fixture
def build(tmp_path_factory):
    """Make and load a workspace from files and sources."""

    def build(files, extra="", **sources):
        kg = write(tmp_path_factory.mktemp("workspace"), files, extra, **sources)
        kg.refresh(take_over=True)
        return kg

    return build


@pytest.fixture(params=ENGINES)
def build_graph(request, build):
    """The same, once on each engine."""
    graph = request.getfixturevalue("remote") if request.param == "neo4j" else ""
    return lambda files, extra="", **sources: build(files, graph + extra, **sources)


@pytest.fixture(autouse=True)
def no_silent_fallback(caplog):
    """A test of Neo4j must not pass on the embedded engine's answer."""
    yield
    assert not [
        r for r in caplog.get_records("call") if "embedded engine is answering" in r.message
    ]


@pytest.fixture(autouse=True)
def docstring_examples_use_the_demo(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem) and "kg." in request.node.dtest.docstring:
        doctest_namespace["kg"] = confoundry.open(request.getfixturevalue("simulation")[0])
