import json

import networkx as nx
import pytest

import confoundry
from benchmarks.noisy_literature import score
from confoundry.errors import QuestionError
from confoundry.simulation.noisy_literature import Noise
from tests.queries.structure.claims import TEXTBOOK, TRIPLES, triples, verdicts
from tests.workspaces import command, source


def test_roles_and_the_three_adjustment_sets(build):
    kg = build(triples(TEXTBOOK), t=TRIPLES)
    found = kg.dag("drug", "bleed")
    assert verdicts(found) == {
        "ulcer": ("confounder", True),
        "age": ("cause of outcome", True),
        "gout": ("cause of exposure", True),
        "erosion": ("mediator", False),
        "anemia": ("collider", False),
    }
    assert (found.status, len(found.cut)) == ("sufficient", 0)
    assert kg.dag("drug", "bleed", adjustment="minimal").covariates == ["ulcer"]
    assert kg.dag("drug", "bleed", adjustment="Optimal").covariates == ["ulcer", "age"]
    assert kg.dag("gout", "age").status == "none needed"
    small = kg.dag("drug", "bleed", limit=1)
    assert (small.covariates, small.left_out) == (["ulcer"], 3)
    with pytest.raises(QuestionError, match="Did you mean 'minimal'"):
        kg.dag("drug", "bleed", adjustment="minimum")


def test_cycles_lose_their_weakest_arrow_and_conflicts_are_flagged(build):
    cycles = """bleed CAUSES ulcer 3; drug TREATS erosion 2; drug TREATS bleed 50
        a CAUSES bleed 9; b CAUSES bleed 9; c CAUSES bleed 9
        a CAUSES b 9; b CAUSES c 8; c CAUSES a 4; d CAUSES bleed 2; d NEG_CAUSES bleed 9"""
    kg = build(triples(TEXTBOOK + cycles), t=TRIPLES)
    found = kg.dag("drug", "bleed")
    assert nx.is_directed_acyclic_graph(found.to_networkx())
    assert set(zip(found.cut["cause"], found.cut["effect"], strict=True)) == {
        ("bleed", "ulcer"),
        ("erosion", "drug"),
        ("bleed", "drug"),
        ("c", "a"),
    }
    rows = found.to_frame().set_index("name")
    assert rows["role"][rows["conflict"]].to_dict() == {
        "ulcer": "confounder",
        "erosion": "mediator",
    }
    assert "weight of evidence" in rows["reason"]["erosion"]
    assert "d" not in rows.index
    assert "given for the outcome" in str(found)


def test_a_long_mediating_path_and_a_distant_common_cause_are_found(build):
    paths = """drug CAUSES m1 200; m1 CAUSES m2 1; m2 CAUSES m3 2; m3 CAUSES bleed 200
        drug TREATS a 5; u CAUSES a 5; u CAUSES b 5; b CAUSES bleed 5"""
    found = verdicts(build(triples(paths), t=TRIPLES).dag("drug", "bleed"))
    assert {found[name] for name in ("m1", "m2", "m3")} == {("mediator", False)}
    assert found["u"] == ("confounder", True)


@pytest.mark.parametrize(
    ("date", "role"), [("2001-01-01", "confounder"), ("2003-01-01", "mediator")]
)
def test_patients_timing_overrules_the_weight_of_evidence(build, date, role):
    counts = (2, 30) if role == "confounder" else (30, 2)
    claims = "drug TREATS x {}; drug CAUSES x {}; x CAUSES bleed 9".format(*counts)
    events = "".join(f"{n},2002-01-01,drug\n{n},{date},x\n" for n in range(20))
    files = triples(f"{claims}; drug TREATS frailty 5; frailty CAUSES bleed 5")
    files["e.csv"] = f"patient,date,name\n{events}"
    kg = build(files, t=TRIPLES, e=source("events", "e.csv"))
    found = kg.dag("drug", "bleed")
    row = found.to_frame().set_index("name").loc["x"]
    assert (row["role"], row["conflict"], row["measured"]) == (role, True, True)
    assert "order in patients' records" in row["reason"]
    assert (found.status, found.unmeasured_confounders) == ("none exists", ["frailty"])
    assert kg.dag("drug", "bleed", adjustment="minimal").covariates == []
    assert found.to_networkx().nodes["frailty"]["observed"] == "no"


def test_audit_judges_a_users_list_in_its_order(build):
    more = "gout CAUSES pain 5; age CAUSES pain 5; rash CAUSES itch 5"
    kg = build(triples(TEXTBOOK + more), '[concept_sets]\ngut = ["ulcer", "itch"]', t=TRIPLES)
    found = kg.audit("drug", "bleed", ["erosion", "pain", "rash"], "gut", "ULCER", "bleed", "Sex")
    assert list(verdicts(found).items()) == [
        ("erosion", ("mediator", False)),
        ("pain", ("collider", False)),
        ("rash", ("unrelated", False)),
        ("gut", ("confounder", True)),
        ("ulcer", ("confounder", True)),
        ("bleed", ("outcome", False)),
        ("sex", ("background", True)),
    ]


def test_reasons_cite_papers_and_every_export_is_written(simulation, tmp_path):
    arguments = ("dag", "celecoxib", "gi bleed", "-w", simulation[0], "--format", "json")
    rows = json.loads(command(*arguments, "--export", tmp_path / "g.graphml").stdout)
    found = confoundry.open(simulation[0]).dag("celecoxib", "gi bleed")
    assert rows == found.to_frame().to_dict("records")
    assert rows[0]["name"] == "Peptic ulcer"
    assert "(CAUSES, 45 citations, PMID 9000" in rows[0]["reason"]
    assert set(nx.read_graphml(tmp_path / "g.graphml").edges) == set(found.to_networkx().edges)
    for suffix, line in ((".dagitty", '"Celecoxib" [exposure]'), (".DOT", "digraph {")):
        found.export(path := tmp_path / f"g{suffix}")
        assert line in path.read_text()
        assert '"Peptic ulcer" -> "Celecoxib"' in path.read_text()
    with pytest.raises(QuestionError, match="no known suffix"):
        found.export(tmp_path / "g.png")


def test_nothing_known_is_an_empty_answer(build):
    kg = build(triples("drug ISA pill 1; bleed ISA harm 1"), t=TRIPLES)
    found = kg.dag("drug", "bleed")
    assert (found.status, len(found.to_frame()), len(found.edges)) == ("none needed", 0, 0)
    assert list(found.to_networkx().edges) == [("drug", "bleed")]
    assert kg.confounders("drug", "bleed").empty


def test_noisy_literature_still_gives_the_right_adjustment(tmp_path):
    recall, adjusted = score(tmp_path, Noise(), seed=1, questions=50)
    assert recall["combined"] > max(recall["psi"], recall["exact"])
    assert adjusted["confounder"] >= 0.8
    assert adjusted["mediator"] + adjusted["collider"] <= 2 * 0.1
