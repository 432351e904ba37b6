import logging
import shutil
import threading

import py2neo
import pytest

import confoundry
from confoundry.errors import ConceptError, GraphError, QuestionError
from confoundry.graph.neo4j import publish, reload
from confoundry.queries import concepts
from confoundry.workspace import servers
from tests.graph.servers import HEADER, TRIPLES, as_user, claims, login, refill, rewrite, table
from tests.workspaces import write

FIRST = {("a", "b", 1), ("a", "c", 1), ("a", "e", 1), ("a", "f", 1), ("a", "g", 1)}
SECOND = {("a", "b", 5), ("a", "d", 1)}
ANNOTATE = """
    MATCH (a:Concept {name: 'a'})-[r]->(b {name: 'b'}), (a)-[doomed]->({name: 'g'}),
          (e:Concept {name: 'e'}), (f:Concept {name: 'f'})
    SET a.seen = date('2020-02-03'), a:Starred, r.seen = 1, doomed.seen = 2, f.seen = 3
    CREATE (:Note {text: 'mine'})-[:ABOUT {sure: true}]->(e), (:Concept {id: 'own', name: 'own'}),
           (a)-[:TREATS {sources: ['me'], citations: 9}]->(b)"""


def additions(server):
    nodes = as_user(
        server,
        """MATCH (n) WHERE n.seen IS NOT NULL OR n:Note OR n.id = 'own'
           RETURN coalesce(n.name, n.text), toString(n.seen), n:Starred, n:RetiredConcept""",
    )
    relationships = as_user(
        server,
        """MATCH ()-[r]->(o) WHERE r.seen IS NOT NULL OR r.managed IS NULL
           RETURN type(r), o.name, coalesce(r.seen, r.sure, r.citations)""",
    )
    return set(nodes), set(relationships)


def expected_additions(*, retired):
    nodes = {("a", "2020-02-03", True, False), ("f", "3", False, retired)}
    nodes |= {("mine", None, False, False), ("own", None, False, False)}
    doomed = ("RETIRED" if retired else "TREATS", "g", 2)
    return nodes, {("TREATS", "b", 1), ("TREATS", "b", 9), ("ABOUT", "e", True), doomed}


@pytest.fixture
def kg(build, remote, spare_server):
    as_user(spare_server, "MATCH (n) DETACH DELETE n")
    return build({"t.csv": table(FIRST)}, remote, t=TRIPLES)


def test_a_large_change_is_imported_verified_and_swapped_in(own_server, monkeypatch, caplog):
    kg, second = refill(own_server, FIRST), SECOND | {("a", 'b "é", c', 1)}
    monkeypatch.setattr(servers, "LARGE_CHANGE_ROWS", 0)
    server = login(kg)
    as_user(server, ANNOTATE)
    as_user(server, "CREATE INDEX mine FOR (n:Note) ON (n.text)")
    as_user(server, "CREATE USER colleague SET PASSWORD 'long enough'")
    rewrite(kg, second)
    caplog.set_level(logging.INFO)
    with monkeypatch.context() as patch:
        verify = reload._verify
        patch.setattr(reload, "_verify", lambda e, counts: verify(e, counts | {"TREATS": 4}))
        with pytest.raises(GraphError, match="imported 3 of 4 TREATS"):
            kg.refresh()
    assert additions(server) == expected_additions(retired=False)
    assert caplog.text.count("Starting Neo4j") == 2, "an idle server is read while it runs"

    def export_then_a_late_write(engine):
        added = export(engine)
        if engine.address.uri == server[0]:
            as_user(server, "CREATE (:Late)")
        return added

    export = reload.additions.export
    monkeypatch.setattr(reload.additions, "export", export_then_a_late_write)
    kg.refresh()
    assert as_user(server, "MATCH (n:Late) RETURN count(n)") == [(1,)]
    assert (login(kg), claims(kg)) == (server, second)
    assert additions(server) == expected_additions(retired=True)
    assert {("mine",), ("concept_words",)} <= set(as_user(server, "SHOW INDEXES YIELD name"))
    assert ("colleague",) in as_user(server, "SHOW USERS YIELD user")
    assert len(list(kg.folder.glob(".confoundry/neo4j/data-*"))) == 1


@pytest.mark.parametrize("way", ["one transaction", "batches", "take over"])
def test_what_users_added_survives_over_bolt(kg, spare_server, monkeypatch, caplog, way):
    if way == "batches":
        monkeypatch.setattr(publish, "ONE_TRANSACTION_ROWS", 0)
    as_user(spare_server, ANNOTATE)
    rewrite(kg, SECOND)
    caplog.set_level(logging.INFO)
    kg.refresh(take_over=way == "take over")
    assert claims(kg) == SECOND
    assert additions(spare_server) == expected_additions(retired=True)
    assert not as_user(spare_server, "MATCH (n {name: 'c'}) RETURN n")
    assert way == "take over" or "Publishing 12 changes" in caplog.text
    kg.rollback()
    assert claims(kg) == FIRST
    assert additions(spare_server) == expected_additions(retired=False)


def test_a_server_that_missed_refreshes_gets_only_the_difference(kg, remote, caplog):
    for count in (2, 3, 4):
        write(kg.folder, {}, t=TRIPLES)
        rewrite(kg, FIRST - {("a", "b", 1)} | {("a", "b", count)})
        kg.refresh()
    caplog.set_level(logging.INFO)
    write(kg.folder, {}, remote, t=TRIPLES).refresh()
    assert "Publishing 1 changes" in caplog.text
    assert ("a", "b", 4) in claims(kg)
    assert not list(kg.folder.glob(".confoundry/published/*"))


def test_another_workspaces_graph_is_not_overwritten_nor_by_a_copy(kg, remote, tmp_path):
    copy = confoundry.open(shutil.copytree(kg.folder, tmp_path / "copy"))
    rewrite(kg, SECOND)
    kg.refresh()
    for other in (write(tmp_path, {"t.csv": HEADER + "x,TREATS,y,1\n"}, remote, t=TRIPLES), copy):
        with pytest.raises(GraphError, match=r"did not publish.*--take-over"):
            other.refresh(force=True)
    assert claims(kg) == SECOND


def test_a_difference_is_not_applied_to_a_server_that_has_moved_on(kg, spare_server, monkeypatch):
    moved = "MATCH (m:ConfoundryRelease) SET m.done = 7"
    monkeypatch.setattr(publish, "create_indexes", lambda server: as_user(spare_server, moved))
    rewrite(kg, SECOND)
    with pytest.raises(GraphError, match="Something else is publishing"):
        kg.refresh()
    with confoundry.connect(spare_server[0]) as bare:
        assert claims(bare) == FIRST


def test_a_half_published_graph_never_answers(kg, spare_server, caplog):
    with confoundry.connect(spare_server[0]) as bare:
        as_user(
            spare_server,
            "MATCH (m:ConfoundryRelease), ()-[r]->({name: 'b'}) REMOVE m.release DELETE r",
        )
        assert claims(kg) == FIRST
        assert "embedded engine is answering" in caplog.text
        caplog.clear()
        with pytest.raises(GraphError, match="under way"):
            claims(bare)
        kg.refresh()
        assert claims(bare) == FIRST


def test_a_bare_connection_waits_for_a_publish_and_asks_again(kg, spare_server, monkeypatch):
    select, asked = concepts.select, []

    def overtaken(context, name):
        if not asked:
            rewrite(kg, SECOND)
            kg.refresh()
            as_user(spare_server, "MATCH (m:ConfoundryRelease) SET m = {to_release: m.release}")
            ended = "MATCH (m:ConfoundryRelease) SET m = {release: m.to_release}"
            threading.Timer(0.3, as_user, (spare_server, ended)).start()
        asked.append(name)
        return select(context, name)

    with confoundry.connect(spare_server[0]) as bare:
        monkeypatch.setattr(concepts, "select", overtaken)
        assert list(bare.evidence("a", "b")["citations"]) == [5]
    assert asked == ["a", "b", "a", "b"]


def test_a_bare_connection_answers_as_the_workspace_does(
    simulation, remote, spare_server, tmp_path
):
    folder = shutil.copytree(simulation[0], tmp_path / "demo")
    with (folder / "confoundry.toml").open("a") as settings:
        settings.write(remote)
    kg = confoundry.open(folder)
    kg.refresh(take_over=True)
    pair = "CELECOXIB", "gastrointestinal haemorrhage"
    with confoundry.connect(spare_server[0]) as bare:
        assert bare.confounders(*pair).equals(kg.confounders(*pair))
        assert bare.dag(*pair).edges.equals(kg.dag(*pair).edges)
        own = "MATCH (d {name: 'Celecoxib'}), (c {name: 'Gout'}) CREATE (d)-[:TREATS]->(c)"
        as_user(spare_server, own)
        # A user's own relationship is no claim, though it counts towards what makes a hub.
        ours, theirs = (each.confounders(*pair).drop(columns="score") for each in (kg, bare))
        assert ours.equals(theirs)
        assert bare.confounders(*pair, search="exact").equals(kg.confounders(*pair, search="exact"))
        for question in ("mediators", "colliders", "cooccurrence"):
            answer = getattr(bare, question)(*pair)
            assert len(answer)
            assert answer.equals(getattr(kg, question)(*pair))
        for text in ("ulc", "arthritis", kg.search("gout")["id"][0], 'a" OR (*'):
            assert bare.search(text).equals(kg.search(text))
        assert list(bare.evidence(*pair)["citations"]) == [3, 5]
        with pytest.raises(ConceptError, match="Did you mean 'Celecoxib'"):
            bare.confounders("celecoxb", pair[1])
        with pytest.raises(QuestionError, match="no counts by year"):
            bare.confounders(*pair, until=2000)
    as_user(spare_server, "MATCH (n) DETACH DELETE n")
    with pytest.raises(GraphError, match="holds no Confoundry graph"):
        confoundry.connect(spare_server[0])


def test_py2neo_reads_the_graph(kg, spare_server):
    graph = py2neo.Graph(spare_server[0], auth=("neo4j", spare_server[1]))
    node = graph.nodes.match("Concept", name="a").first()
    found = graph.match((node, None), "TREATS")
    assert {("a", each.end_node["name"], each["citations"]) for each in found} == FIRST
    graph.service.connector.close()
