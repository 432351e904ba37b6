import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

import confoundry
from confoundry.errors import GraphError
from confoundry.graph.neo4j import java
from confoundry.simulation import write_workspace
from tests.workspaces import ENGINES, lacking, serve, write

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

# These servers do not live long enough to gain from Java's optimising compiler.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -Xverify:none")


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


@pytest.fixture(scope="module", params=ENGINES)
def demo(request, simulation):
    yield from serve(request, confoundry.open(simulation[0]))


@pytest.fixture(scope="session")
def spare_server(needs_neo4j, tmp_path_factory):
    """A real server for workspaces to reach by `[graph] uri`: its address and password."""
    host = write(
        tmp_path_factory.mktemp("server"),
        {"t.csv": "subject,predicate,object\na,TREATS,b\n"},
        t={"kind": "triples", "path": "t.csv"},
    )
    host.refresh()
    try:
        started = host.start_neo4j().iloc[0]
        yield started.uri, Path(started.password_file).read_text()
    finally:
        host.stop_neo4j()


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
