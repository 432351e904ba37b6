import pytest

from confoundry.errors import ConfoundryError
from tests.queries.structure.claims import TEXTBOOK, TRIPLES, triples, verdicts

HEADER = "subject,predicate,object,ruling,reason\n"


@pytest.fixture
def kg(build):
    return build(triples(TEXTBOOK + "smoking CAUSES cough 3"), t=TRIPLES)


def names(found):
    return set(found["name"])


def test_a_rejection_reaches_every_question_and_survives_a_refresh(kg):
    (kg.folder / "rulings.csv").write_text(HEADER + "ulcer,,bleed,reject,Misread\n")
    kg.refresh(force=True)
    assert not names(kg.confounders("drug", "bleed", search="exact"))
    assert names(kg.pattern("outcome-causes", "drug", "bleed")) == {"erosion"}
    for search in ("combined", "psi"):
        found = kg.confounders("drug", "bleed", search=search).set_index("name")
        assert found["match"]["ulcer"] == "drug only"
    assert verdicts(kg.dag("drug", "bleed"))["ulcer"] == ("cause of exposure", True)
    assert kg.evidence("ulcer", "bleed")["ruling"][0] == "rejected: Misread"
    assert "ulcer" not in names(kg.causal_graph("bleed", reduce="none").conditions)
    assert kg.rulings()["claims"][0] == "CAUSES, 20 citations"


def test_an_arrow_can_be_accepted_or_reversed(kg):
    rows = "drug;treats;Smoking;Accepted;Seen in clinic\nsmoking;;bleed;ACCEPT;Trial\n\n"
    rows += "drug;;erosion;reverse;It comes first\n"
    (kg.folder / "Rulings.csv").write_text(
        "Our rulings\n" + HEADER.replace(",", ";").title() + rows
    )
    assert names(kg.confounders("drug", "bleed", search="exact")) == {"ulcer", "smoking", "erosion"}
    assert not names(kg.mediators("drug", "bleed"))
    assert names(kg.confounders("drug", "bleed", limit=3)) == {"ulcer", "smoking", "erosion"}
    found = kg.dag("drug", "bleed")
    assert verdicts(found)["smoking"] == verdicts(found)["erosion"] == ("confounder", True)
    assert "accepted by a ruling: Seen in clinic" in found.to_frame()["reason"][0]
    assert "smoking" in names(kg.causal_graph("bleed", reduce="none").conditions)


def test_an_accepted_arrow_completes_any_step_of_a_two_step_pattern(kg):
    def paths(rows):
        (kg.folder / "rulings.csv").write_text(HEADER + rows)
        found = kg.pattern("two-step-confounders", "drug", "bleed")
        return found[["name", "via", "score"]].to_numpy().tolist()

    assert paths("gout,,erosion,accept,x") == [["gout", "erosion", 6 * 9]]
    assert paths("gout,,age,accept,x") == []
    assert paths("gout,,age,accept,x\nage,,bleed,accept,y") == [["gout", "age", 6]]
    assert paths("drug,TREATS,age,accept,x\nage,,ulcer,accept,y") == [["age", "ulcer", 20]]


@pytest.mark.parametrize("claim", ["gout COEXISTS_WITH bleed 4", "bleed COEXISTS_WITH gout 4"])
def test_an_accepted_arrow_meets_an_undirected_claim_from_either_end(build, claim):
    kg = build(triples(f"drug TREATS pain 3\n{claim}"), t=TRIPLES)
    (kg.folder / "rulings.csv").write_text(HEADER + "drug,TREATS,gout,accept,x")
    found = kg.pattern("treated-comorbidities", "drug", "bleed")
    assert found[["name", "score"]].to_numpy().tolist() == [["gout", 4]]


def test_a_faulty_ruling_stops_the_question_and_names_the_cause(kg):
    for rows, cause in [
        ("ulcr,,bleed,reject,x", "Did you mean 'ulcer'"),
        ("ulcer,,bleed,rejekt,x", "Did you mean 'reject'"),
        ("ulcer,,bleed,reject,", "reason is blank"),
        ("ulcer,ISA,bleed,reject,x", "draws no arrow"),
        ("ulcer,,bleed,reject,x\nulcer,CAUSES,bleed,accept,y", "says the opposite"),
        ("ulcer,,bleed,accept,x\nbleed,,ulcer,accept,y", "both directions"),
        ("ulcer,,bleed,reject,x\nage,,bleed,reject,one, two\nage,,gout,reject,x", "quotes"),
    ]:
        (kg.folder / "rulings.csv").write_text(HEADER + rows)
        with pytest.raises(ConfoundryError, match=f"rulings.csv.*{cause}"):
            kg.dag("drug", "bleed")
    for empty in ("", HEADER):
        (kg.folder / "rulings.csv").write_text(empty)
        assert kg.rulings().empty


def test_a_rejection_that_matches_no_claim_is_pointed_out(kg, caplog):
    (kg.folder / "rulings.csv.txt").write_text(HEADER + "drug,,gout,reject,Meant TREATS\n")
    kg.dag("drug", "bleed")
    assert "no source claims ('Meant TREATS')" in caplog.text
