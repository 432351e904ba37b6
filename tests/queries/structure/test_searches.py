import pytest

import confoundry
from confoundry.errors import GraphError, QuestionError
from confoundry.queries.structure import ahead
from confoundry.queries.structure.index import claim_index
from tests.queries.structure.claims import TEXTBOOK, TRIPLES, triples
from tests.workspaces import source


def test_combined_ranks_whole_matches_then_partial_and_never_a_pure_mediator(build):
    found = build(triples(TEXTBOOK), t=TRIPLES).confounders("drug", "bleed")
    assert list(zip(found["name"], found["match"], strict=True)) == [
        ("ulcer", "both"),
        ("age", "outcome only"),
        ("gout", "drug only"),
    ]
    assert list(found.iloc[0][["drug_citations", "outcome_citations"]]) == [9, 20]


def test_hubs_denials_the_reverse_direction_and_synonyms_are_discounted(build):
    names = ("plain", "hub", "denied", "reversed", "narrower")
    claims = [f"drug TREATS {name} 9; {name} CAUSES bleed 9" for name in names]
    claims += [f"hub CAUSES x{n} 1" for n in range(50)]
    claims += ["denied NEG_CAUSES bleed 8; bleed CAUSES reversed 8; narrower ISA bleed 3"]
    found = build(triples(";".join(claims)), t=TRIPLES).confounders("drug", "bleed")
    scores = dict(zip(found["name"], found["score"], strict=True))
    assert set(scores) == set(names[:4])
    assert all(scores[name] < 0.85 * scores["plain"] for name in names[1:4])


def test_psi_marks_chance_neighbours_and_exposes_its_algebra(simulation):
    kg = confoundry.open(simulation[0])
    found = kg.confounders("celecoxib", "gi bleed", search="psi")
    assert set(found["name"][:2]) == {"Peptic ulcer", "Rheumatoid arthritis"}
    assert (len(found), found["match"][0], found["match"][24]) == (25, "both", "none")
    assert "Toxic effect" not in set(found["name"])
    space = kg.psi()
    query = space.S("celecoxib") * space.P("TREATS") + space.S("gi bleed") * space.P("causes_inv")
    assert space.nearest(query, 1)["score"][0] == found["score"][0]
    assert query.similarity(space.E(found["name"][0])) == pytest.approx(found["score"][0], abs=1e-4)
    assert space.P("COEXISTS_WITH_INV") == space.P("COEXISTS_WITH")
    assert kg.psi(seed=1).S("celecoxib") != space.S("celecoxib")


def test_a_pattern_is_inferred_from_example_pairs(build):
    claims = [
        f"drug{n} TREATS c{n} 9; c{n} PREDISPOSES o{n} 9; drug{n} CAUSES x{n} 2; y{n} CAUSES o{n} 2"
        for n in range(6)
    ]
    claims += ["drug0 CAUSES y0 2"]
    files = triples(";".join(claims))
    files["pairs.csv"] = "My pairs\n\nDrug;Outcome\n" + "".join(f"drug{n};o{n}\n" for n in range(6))
    kg = build(files, t=TRIPLES)
    found = kg.infer_patterns(kg.folder / "pairs.csv")
    assert list(found["pattern"]) == ["TREATS + PREDISPOSES_INV", "CAUSES + CAUSES_INV"]
    assert list(found["pairs"]) == [6, 1]


def test_every_built_in_pattern_finds_its_own_shape(build_graph):
    more = """drug TREATS sick 3; bleed COEXISTS_WITH sick 3; drug PREVENTS clot 3
        clot AFFECTS bleed 3; gene STIMULATES drug 2; gene PRODUCES bleed 2; gout CAUSES ulcer 2
        drug CAUSES acid 2; acid CAUSES erosion 2; drug INHIBITS iron 2; bleed AFFECTS iron 2"""
    files = triples(TEXTBOOK + more) | {"l.csv": "drug,condition\ndrug,age\n"}
    kg = build_graph(files, t=TRIPLES, l=source("drug-knowledge", "l.csv", relation="indication"))
    found = {
        name: list(kg.pattern(name, "drug", "bleed")["name"]) for name in kg.patterns()["name"]
    }
    assert found == {
        "confounders": ["ulcer"],
        "mediators": ["erosion"],
        "colliders": ["anemia"],
        "outcome-causes": ["ulcer", "erosion"],
        "outcome-risk-factors": ["age"],
        "treated-comorbidities": ["sick"],
        "wide-confounders": ["ulcer", "clot"],
        "wide-mediators": ["erosion", "clot"],
        "wide-colliders": ["anemia", "iron"],
        "label-confounders": ["age"],
        "common-causes": ["gene"],
        "two-step-confounders": ["gout"],
        "two-step-mediators": ["acid"],
    }


def test_a_users_own_pattern_runs_by_name(build_graph):
    own = """// What the drug treats.
        MATCH (d:Concept)-[:TREATS]->(c:Concept) WHERE d.id IN $drug
        RETURN c.name AS name ORDER BY name"""
    files = {"patterns/My Uses.cypher": own, "patterns/broken.cypher": "MATCH (c) RETURN nothing"}
    kg = build_graph(triples(TEXTBOOK) | files, t=TRIPLES)
    assert list(kg.pattern("my_uses", "drug", "bleed")["name"]) == ["gout", "ulcer"]
    assert list(kg.patterns().iloc[-2]) == ["my-uses", "workspace", "What the drug treats."]
    with pytest.raises(GraphError, match=r"broken\.cypher"):
        kg.pattern("broken", "drug", "bleed")
    with pytest.raises(QuestionError, match="Did you mean 'my-uses'"):
        kg.pattern("my-use", "drug", "bleed")


def test_a_hubs_kept_vector_gives_way_to_rulings_sets_and_seeds(build):
    kg = build(triples(TEXTBOOK), '[concept_sets]\nboth = ["erosion", "anemia"]\n', t=TRIPLES)

    def vectors():
        found = [kg.psi().S("drug"), kg.psi(seed=1).S("drug")]
        found.append(kg.confounders("drug", "both", search="psi")["score"].tolist())
        rulings = kg.folder / "rulings.csv"
        rulings.write_text("subject,object,ruling,reason\ndrug,erosion,reject,misread")
        found.append(kg.psi().S("drug"))
        rulings.unlink()
        return found

    plain = vectors()
    with kg._context() as context:
        index = claim_index(context)
        index.hubs = set(index.every_concept.index)
        ahead.prepare(context)
        assert len(list(context.folder.glob("derived/psi-*"))) == len(index.hubs)
    assert vectors() == plain
    assert plain[0] != plain[-1]
