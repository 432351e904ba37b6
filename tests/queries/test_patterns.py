import random
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from confoundry.errors import ConceptError, QuestionError
from confoundry.queries import patterns
from tests.workspaces import source

TRIPLES = source("triples", "t.csv")


def scores(found):
    return list(zip(found["name"], found["score"], strict=True))


def test_confounders_are_ranked_by_support_without_weak_or_generic_ones(demo):
    assert scores(demo.confounders("celecoxib", "GI BLEED", search="exact")) == [
        ("Peptic ulcer", 9 * 45),
        ("Rheumatoid arthritis", 40 * 4),
        ("Chronic kidney disease", 3 * 8),
    ]
    assert len(demo.confounders("celecoxib", "gi bleed", limit=2)) == 2


def test_mediators_and_colliders(demo):
    assert scores(demo.mediators("celecoxib", "gi bleed")) == [("Gastric erosion", 6 * 18)]
    assert scores(demo.colliders("celecoxib", "gi bleed")) == [("Anemia", 4 * 25)]


def test_no_match_is_an_empty_frame_with_its_columns(demo):
    for found in (
        demo.confounders("metformin", "nausea", search="exact"),
        demo.colliders("metformin", "nausea", until=2000),
    ):
        assert found.empty
        assert list(found.columns[:3]) == ["id", "name", "score"]
    assert list(demo.evidence("metformin", "nausea").columns[:4]) == [
        "predicate",
        "pmid",
        "year",
        "sentence",
    ]


def test_evidence_has_denials_and_never_cites_a_real_paper(demo):
    found = demo.evidence("celecoxib", "gi bleed")
    assert dict(found["predicate"].value_counts()) == {"NEG_CAUSES": 5, "CAUSES": 3}
    assert found["sentence"].str.startswith("[Simulated] Celecoxib").all()
    assert found["pmid"].astype(int).min() >= 900_000_000
    assert len(demo.evidence("celecoxib", "gi bleed", limit=2)) == 4


def test_the_manuals_cookbook_runs(demo):
    manual = (Path(__file__).parents[2] / "docs" / "graph.md").read_text()
    queries = re.findall("```cypher\n(.*?)```", manual, re.S)
    assert [len(demo.cypher(query)) > 0 for query in queries] == [True] * 5


def test_a_misspelt_name_suggests_the_nearest(demo):
    with pytest.raises(ConceptError, match="Did you mean 'Celecoxib'"):
        demo.confounders("celecoxxib", "gi bleed")


def test_a_synonym_of_the_pair_is_no_confounder(build_graph):
    rows = """subject,predicate,object,count,subject_id,object_id
drug,TREATS,Hepatic failure,3,,C0000002
Hepatic failure,CAUSES,Liver failure,3,C0000002,C0000001
drug,TREATS,Liver failure,3,,C0000001
Liver failure,CAUSES,Liver failure,3,C0000001,C0000001
drug,TREATS,Real,2,,
Real,CAUSES,Liver failure,1,,C0000001
"""
    files = {"t.csv": rows, "v.csv": "id,name\nC0000001,Liver failure\nC0000001,Hepatic failure\n"}
    kg = build_graph(files, t=TRIPLES, v=source("terms", "v.csv"))
    assert scores(kg.confounders("drug", "liver failure", search="exact")) == [("Real", 2)]


def test_a_concept_set_counts_each_paper_once(build_graph):
    rows = "subject,predicate,object,pmid\nd,TREATS,c,1\nd,TREATS,c,2\n"
    rows += "c,CAUSES,x,3\nc,CAUSES,y,3\nc,CAUSES,y,4\n"
    kg = build_graph({"t.csv": rows}, '[concept_sets]\nboth = ["x", "Y"]\nbad = ["zz"]', t=TRIPLES)
    assert scores(kg.confounders("d", "Both", search="exact")) == [("c", 2 * 2)]
    with pytest.raises(ConceptError, match="In the concept set 'bad'"):
        kg.confounders("d", "bad")


def test_until_gives_what_a_load_cut_at_that_year_gives(build, build_graph):
    draw = random.Random(1)
    things = ["d", "o", *(f"c{n}" for n in range(8))]
    rows = [
        (
            draw.choice(things),
            draw.choice(["TREATS", "CAUSES"]),
            draw.choice(things),
            pmid,
            1990 + pmid % 30,
        )
        for pmid in (draw.randrange(1, 300) for _ in range(3000))
    ]

    def table(until):
        kept = (",".join(map(str, row)) for row in rows if row[4] <= until)
        return {"t.csv": "\n".join(["subject,predicate,object,pmid,year", *kept])}

    whole = build_graph(table(9999), t=TRIPLES)
    for year in (1996, 2010):
        cut = build(table(year), t=TRIPLES)
        for question in ("confounders", "mediators", "colliders", "evidence"):
            expected = getattr(cut, question)("d", "o")
            assert len(expected)
            pd.testing.assert_frame_equal(getattr(whole, question)("d", "o", until=year), expected)
    assert whole.confounders("d", "o", until=1980).empty


def test_until_is_refused_when_no_paper_has_a_year(build):
    kg = build({"t.csv": "subject,predicate,object\nd,TREATS,o\n"}, t=TRIPLES)
    with pytest.raises(QuestionError, match="has no years"):
        kg.confounders("d", "o", until=2012)


def test_a_workspace_finds_what_each_built_in_patterns_cypher_finds(build_graph):
    draw = random.Random(2)
    things = ["d", "d2", "o", "Toxic effect", *(f"c{n}" for n in range(7))]
    predicates = ["TREATS", "CAUSES"] * 2 + ["PREVENTS", "PREDISPOSES", "COEXISTS_WITH"]
    rows = (
        f"{draw.choice(things)},{draw.choice(predicates)},{draw.choice(things)},{pmid}"
        for pmid in range(1, 1100)
    )
    files = {
        "t.csv": "\n".join(["subject,predicate,object,pmid", *rows]),
        "l.csv": "drug,condition,relation\nd,c1,indication\nd,c2,indication\n",
    }
    sets = '[concept_sets]\nboth = ["d", "d2"]'
    kg = build_graph(files, sets, t=TRIPLES, l=source("drug-knowledge", "l.csv"))
    names = kg.patterns()["name"]
    shutil.copytree(Path(patterns.__file__).with_name("discovery"), kg.folder / "patterns")
    for name in names:
        found, expected = (kg.pattern(each, "d", "o") for each in (name, f"my-{name}"))
        assert len(expected), name
        pd.testing.assert_frame_equal(found, expected, check_like=True)
    for name in ("wide-colliders", "two-step-confounders"):
        found, expected = (kg.pattern(each, "both", "o") for each in (name, f"my-{name}"))
        assert scores(found) == scores(expected)


def test_each_of_two_steps_needs_two_citations_by_the_year_of_the_cut(build):
    rows = ["d,TREATS,c,1,2000", "d,TREATS,c,2,2000", "c,CAUSES,v,3,2000", "c,CAUSES,v,4,2010"]
    rows += ["v,CAUSES,o,5,2000", "v,CAUSES,o,6,2000"]
    kg = build({"t.csv": "\n".join(["subject,predicate,object,pmid,year", *rows])}, t=TRIPLES)
    assert scores(kg.pattern("two-step-confounders", "d", "o", until=2010)) == [("c", 8)]
    assert kg.pattern("two-step-confounders", "d", "o", until=2009).empty
