"""Every release must keep reading a workspace of format 1.

Version 0.2.0 wrote `format-1.tar.xz` from simulated files of every kind of source, and gave the
answers below. Never write it again. It lacks the sources' files and the embedded graph.
"""

import shutil
from pathlib import Path

import pytest

import confoundry
from confoundry.errors import RefreshError

PAIR = "celecoxib", "GI bleed"


@pytest.fixture(scope="module", params=["as stored", "rebuilt from its tables"])
def kg(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), folder, filter="data")
    with confoundry.open(folder) as kg:
        stored = kg.summary()["release"]
        if request.param != "as stored":
            with pytest.raises(RefreshError, match="previous data stays"):
                kg.refresh(force=True)
            assert kg.summary()["release"] != stored
        yield kg


def rows(frame, columns):
    return list(frame[columns.split()].itertuples(index=False, name=None))


def test_every_source_is_there(kg):
    found = kg.status()
    assert set(found["kind"]) == {
        *("semmeddb", "semrep", "medline", "triples", "umls", "rxnorm", "terms", "faers"),
        *("drug-knowledge", "sider", "onsides", "omop", "events", "notes", "cooccurrence"),
    }
    assert found["rows_kept"].sum() == 18_715
    assert list(kg.history()["status"]).count("loaded") == 15
    assert (kg.summary()["concepts"], kg.summary()["relationships"]) == (29, 219)


def test_the_literature_and_its_rulings(kg):
    exact = kg.confounders(*PAIR, search="exact")
    assert rows(exact, "name score") == [("Peptic ulcer", 405), ("Chronic kidney disease", 24)]
    assert list(kg.confounders(*PAIR, limit=2)["name"]) == list(exact["name"])
    cited = kg.evidence("methotrexate", "queasiness")
    assert rows(cited, "predicate pmid source") == [
        ("CAUSES", "900500003", "claims"),
        ("CAUSES", "900500001", "semrep"),
        ("INDEXED_AS_INDUCING", "900500002", "medline"),
    ]
    assert cited["sentence"][1] == "Simulated: methotrexate causes nausea."
    assert kg.evidence(*PAIR)["sentence"][0].startswith("[Simulated] Celecoxib causes")
    assert {
        ("Peptic ulcer", "confounder", True),
        # It would be a confounder, but for the ruling.
        ("Rheumatoid arthritis", "cause of exposure", True),
        ("Gastric erosion", "mediator", False),
        ("Anemia", "collider", False),
    } <= set(rows(kg.dag(*PAIR).to_frame(), "name role adjust"))


def test_labels_reports_and_notes(kg):
    labelled = kg.cypher(
        "MATCH (s:Concept)-[r:HAS_ADVERSE_EFFECT]->(:Concept {name: 'Nausea'}) "
        "RETURN s.name AS drug, r.sources AS sources"
    )
    sources = dict(rows(labelled, "drug sources"))
    assert (sources["simulatinib"], sources["Warfarin"]) == (["onsides"], ["side_effects"])
    assert rows(kg.signals("warfarin", "GI bleed"), "a b c d") == [(3, 10, 26, 459)]
    assert rows(kg.signals("metformin", "nausea", source="notes"), "a b c d") == [(14, 6, 6, 14)]
    assert rows(kg.mentions(text="No podagra"), "name negated") == [("Gout", True)]


def test_patients(kg):
    found = kg.estimate(*PAIR, comparator="naproxen")
    assert (found.n_exposed, found.n_comparator) == (708, 787)
    assert (found.events_exposed, found.events_comparator) == (36, 30)
    assert found.crude_risk_ratio == pytest.approx(1.308954)
    assert found.risk_ratio == pytest.approx(0.644, abs=0.005)
    counts = "joint_count first_count second_count total"
    assert rows(kg.cooccurrence("simulex", "nausea"), counts) == [(12, 20, 17, 40)]
    published = kg.cooccurrence("omeprazole", "atrial fibrillation")
    assert rows(published, counts) == [(50, 200, 100, 1000)]
