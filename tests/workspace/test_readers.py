"""Questions asked during refreshes each answer from one whole release."""

import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import confoundry
from benchmarks import readers
from confoundry.queries import concepts, evidence
from confoundry.queries.cache import stored
from tests.graph.servers import HEADER, TRIPLES, claims, rewrite
from tests.workspaces import source


def test_sixteen_readers_meet_no_error_and_no_mixed_answer(build_graph, caplog):
    kg = build_graph(
        {"changing.csv": HEADER + "a,TREATS,b,1\n"}, changing=source("triples", "changing.csv")
    )
    kinds = {"sharing": 11, "own": 3, "processes": 2}
    found = readers.trial(kg.folder, kinds, readers.LITERATURE_QUESTIONS, refreshes=3, pause=1)
    assert found.pop("whole") >= sum(kinds.values())
    assert not found
    # The embedded engine stands in while a release is on its way, and no longer.
    caplog.clear()
    assert len(claims(kg)) == 30


def test_a_release_outlives_its_slowest_reader_and_no_more(build):
    kg = build({"t.csv": HEADER + "a,TREATS,b,1\n"}, t=TRIPLES)
    with kg._context() as slow:
        for other in "cd":
            rewrite(kg, [("a", other, 1)])
            kg.refresh()
        pair = concepts.select(slow, "a"), concepts.select(slow, "b")
        assert list(evidence.evidence(slow, *pair, None, None)["predicate"]) == ["TREATS"]
        assert list(slow.engine.run("MATCH ()-[r]->(o) RETURN o.name AS n", {})["n"]) == ["b"]
    # A killed reader leaves its lease behind, unlocked.
    (kg.folder / ".confoundry" / "readers" / f"{slow.release}.killed").touch()
    kg.refresh()
    assert not slow.folder.exists()
    assert not list(kg.folder.glob(".confoundry/readers/*"))


def test_what_many_first_need_at_once_is_worked_out_once(build):
    kg, written = build({"t.csv": HEADER + "a,TREATS,b,1\n"}, t=TRIPLES), []

    def write(folder):
        written.append(folder)
        time.sleep(0.1)
        (folder / "answer").write_text("whole")

    def ask(_):
        with kg._context() as context:
            return (stored(context, "slow", None, write) / "answer").read_text()

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(ask, range(16))) == {"whole"}
    assert len(written) == 1


def test_an_open_workspace_can_be_sent_to_another_process(simulation):
    kg = confoundry.open(simulation[0])
    found = kg.search("ulcer")
    assert pickle.loads(pickle.dumps(kg)).search("ulcer").equals(found)
