import random

import pytest

from confoundry.errors import QuestionError
from confoundry.queries.structure.causal_graph import REDUCTIONS
from tests.queries.structure.claims import TRIPLES, triples
from tests.workspaces import source, write

COUNTS = """first,second,joint_count,first_count,second_count,total
celiac,a,80,200,200,1000
celiac,b,40,200,200,1000
celiac,far,90,200,200,1000
"""


def linked(found):
    return set(found.conditions["name"])


def test_edge_rules_and_path_length(build):
    claims = """celiac CAUSES once 1; celiac PREDISPOSES twice 2; celiac COEXISTS_WITH twice 1
        mixed CAUSES celiac 3; mixed COEXISTS_WITH celiac 3
        celiac ISA talk 6; drug CAUSES celiac 9"""
    chain = ";".join(f"n{n} CAUSES n{n + 1} 1" for n in range(6)).replace("n0", "celiac")
    kg = build(triples(f"{claims};{chain}"), t=TRIPLES)
    assert {
        rule: linked(kg.causal_graph("celiac", edges=rule, reduce="none"))
        for rule in ("C1", "C2", "C3", "c4", "C5")
    } == {
        "C1": {"once", "twice", "mixed", "n1", "n2", "n3", "n4", "n5"},
        "C2": {"twice", "mixed"},
        "C3": {"once", "twice", "n1", "n2", "n3", "n4", "n5"},
        "c4": {"once", "n1", "n2", "n3", "n4", "n5"},
        "C5": {"mixed", "talk"},
    }
    assert linked(kg.causal_graph("celiac", edges="C2", threshold=3, reduce="none")) == {"mixed"}
    for name, options in (("drug", {}), ("celiac", {"max_path": 6}), ("celiac", {"p": 0})):
        with pytest.raises(QuestionError):
            kg.causal_graph(name, **options)


def test_independence_prunes_and_what_cannot_be_tested_stays_untested(build):
    claims = "celiac CAUSES a 2; celiac CAUSES b 2; b CAUSES c 2; rare CAUSES celiac 2; far ISA a 1"
    kg = build(triples(claims) | {"c.csv": COUNTS}, t=TRIPLES, c=source("cooccurrence", "c.csv"))
    found = kg.causal_graph("celiac", reduce="none")
    assert found.edges[["cause", "effect", "patients", "claims"]].to_numpy().tolist() == [
        ["celiac", "a", "positive", "CAUSES, 2 citations"],
        ["rare", "celiac", "untested", "CAUSES, 2 citations"],
    ]
    assert list(found.pruned["effect"]) == ["b"]
    assert (found.emr_precision, found.emr_recall) == (0.5, 0.5)
    assert linked(kg.causal_graph("celiac", reduce="none", min_patients=201)) >= {"b", "c"}


@pytest.fixture(scope="module")
def communities(tmp_path_factory):
    draw = random.Random(1)
    claims = [
        f"{group}{draw.randrange(12)} CAUSES {group}{draw.randrange(12)} {draw.randint(3, 9)}"
        for group in "abc"
        for _ in range(110)
    ]
    claims += ["a1 CAUSES b1 1; b2 CAUSES c2 1; c3 CAUSES a3 1; a0 CAUSES b0 1"]
    kg = write(tmp_path_factory.mktemp("communities"), triples(";".join(claims)), t=TRIPLES)
    kg.refresh()
    return kg


@pytest.mark.parametrize("reduce", sorted(set(REDUCTIONS) - {"none"}))
def test_each_reduction_keeps_the_conditions_own_community(communities, reduce):
    found = linked(communities.causal_graph("a0", reduce=reduce, size=6))
    assert 4 <= len(found) <= 6
    # One weak claim does link b0 to a0.
    assert {name[0] for name in found - {"b0"}} == {"a"}


@pytest.mark.parametrize("method", ["node2vec", "word2vec"])
def test_similar_concepts_are_cached_and_repeat_after_a_refresh(communities, method, caplog):
    found = communities.similar("b5", method=method, limit=8)
    assert {name[0] for name in found["name"]} == {"b"}
    with caplog.at_level("INFO"):
        assert communities.similar("b5", method=method, limit=8).equals(found)
    assert "Training" not in caplog.text
    communities.refresh(force=True)
    assert communities.similar("b5", method=method, limit=8).equals(found)
