import json
import re
from pathlib import Path

import pytest

from confoundry import tables
from confoundry.errors import ConceptError
from tests.workspaces import (
    ENGINES,
    command,
    edges,
    nodes,
    released,
    serve,
    source,
    steps,
    stored,
    write,
)

DRUGCENTRAL = {"drug": "DRUG_NAME", "condition": "INDICATION_FDB", "condition_id": "UMLS_CUI"}


@pytest.fixture(scope="module")
def loaded(data, tmp_path_factory):
    kg = write(
        tmp_path_factory.mktemp("real"),
        {},
        rsemmed=source(
            "triples",
            data / "literature/triples/rsemmed.csv.gz",
            columns={
                "subject": "subject_name",
                "object": "object_name",
                "subject_type": "subject_semtypes",
                "object_type": "object_semtypes",
                "count": "num_instances",
            },
        ),
        epigraphdb=source(
            "triples",
            data / "literature/triples/epigraphdb.csv.gz",
            columns={
                "subject": "term1",
                "object": "term2",
                "subject_type": "term1.type",
                "object_type": "term2.type",
                "count": "n_triple",
            },
        ),
        sider=source("sider", data / "drugs/sider"),
        drugcentral=source(
            "drug-knowledge",
            data / "drugs/drugcentral_indications.tsv.gz",
            relation="indication",
            columns=DRUGCENTRAL,
        ),
        faers=source("faers", data / "faers/quarters/faers_ascii_2022Q4.zip"),
        eunomia=source("omop", data / "patients/eunomia"),
    )
    kg.refresh()
    return kg


@pytest.fixture(scope="module", params=ENGINES)
def real(request, loaded):
    yield from serve(request, loaded)


def test_a_drug_named_in_every_source_is_one_node(real):
    found = real.cypher(
        """MATCH (c:Concept)-[r]-(:Concept) WHERE toLower(c.name) = 'methotrexate'
           UNWIND r.sources AS source RETURN DISTINCT c.id AS id, source ORDER BY source"""
    )
    assert set(found["id"]) == {"RXNORM:6851"}
    assert {"drugcentral", "epigraphdb", "faers", "rsemmed", "sider"} <= set(found["source"])
    assert real.search("celecoxib").iloc[0]["id"] == "RXNORM:140587"


def test_exact_search_finds_sarcoidosis_and_leaves_out_generic_concepts(real):
    found = real.confounders("methotrexate", "liver failure", search="exact")
    assert list(zip(found["name"], found["score"], strict=True))[:2] == [
        ("Liver diseases", 4 * 22),
        ("Sarcoidosis", 50 * 1),
    ]
    assert not {"Toxic effect", "Injury", "Chronic Disease"} & set(found["name"])
    printed = command(
        *("confounders", "methotrexate", "liver failure", "--search", "exact"),
        *("--format", "json", "-w", real.folder),
    )
    assert json.loads(printed.stdout) == found.to_dict("records")


def test_celecoxib_against_diclofenac_on_eunomia(real):
    result = real.estimate("celecoxib", "gastrointestinal hemorrhage", comparator="diclofenac")
    assert (result.n_exposed, result.n_comparator) == (1800, 830)
    assert (result.events_exposed, result.events_comparator) == (355, 124)
    assert round(result.crude_risk_ratio, 2) == 1.32
    assert result.lower < 1 < result.upper
    assert result.risk_ratio == pytest.approx(1.01, abs=0.05)
    printed = command(
        *("estimate", "celecoxib", "gastrointestinal hemorrhage", "--comparator", "diclofenac"),
        *("--format", "json", "-w", real.folder),
    )
    assert json.loads(printed.stdout)[0]["risk_ratio"] == pytest.approx(result.risk_ratio)


def test_the_graph_chooses_diclofenac_as_the_comparator(real):
    assert real.estimate("celecoxib", "gastrointestinal hemorrhage").comparator == "Diclofenac"


def test_risperidone_is_reported_with_gynaecomastia(real):
    (cases,) = real.cypher(
        """MATCH (:Concept {name: 'risperidone'})-[r:REPORTED_WITH]->(:Concept {id: 'C0018418'})
           RETURN r.cases AS cases"""
    )["cases"]
    assert cases == 48


def test_sider_keeps_its_pairs_and_its_eleven_sodiums(data, build):
    kg = build({}, sider=source("sider", data / "drugs/sider"))
    facts = stored(kg, tables.DRUG_FACTS, "relation")
    assert facts.count(("adverse_effect",)) == 145_321
    assert sum(name.startswith("sodium compound") for name in nodes(kg).values()) == 11
    assert list(nodes(kg).values()).count("erythromycin") == 1
    with pytest.raises(ConceptError, match="No concept is called 'sodium'"):
        kg.evidence("sodium", "nausea")


def test_native_literature_files_load_whole(data, build):
    kg = build(
        {},
        semmeddb=source("semmeddb", data / "literature/semmeddb"),
        semrep=source("semrep", data / "literature/semrep"),
        medline=source("medline", data / "literature/medline"),
    )
    status = kg.status().set_index("source")
    assert list(status["rows_kept"][1:]) == [1849, 274]
    read = [each for (each,) in stored(kg, tables.PREDICATIONS, "predicate")]
    assert len(read) - read.count("INDEXED_AS_INDUCING") == 999 + 3613 + 1849
    assert not status["rows_rejected"].any()
    assert "brainstem reticular formation" in kg.evidence("C0035284", "C0006121")["sentence"][0]
    assert edges(kg, "INDEXED_AS_INDUCING")


def test_every_faers_layout_loads(data, build):
    kg = build({}, faers=source("faers", data / "faers/quarters"))
    assert {year for (year,) in stored(kg, tables.CASES, "year")} >= {2004, 2012, 2017, 2022, 2026}
    assert not [step for step in steps(kg) if "fields" in step]
    assert ("efavirenz", "laryngomalacia") in edges(kg, "REPORTED_WITH")


def test_vocabularies_and_other_drug_knowledge_link(data, build):
    vocabulary = data / "vocabulary"
    kg = build(
        {},
        umls=source("umls", vocabulary / "umls"),
        drugbank=source(
            "terms",
            vocabulary / "drugbank_vocabulary.csv.gz",
            columns={"id": "DrugBank ID", "name": "Common name"},
        ),
        diseases=source(
            "terms", vocabulary / "disease_ontology_names.tsv.gz", columns={"id": "doid"}
        ),
        onsides=source("onsides", data / "drugs/onsides"),
        medi=source(
            "drug-knowledge",
            data / "drugs/medi_indications.csv.gz",
            relation="indication",
            columns={
                "drug": "DRUG_DESC",
                "drug_id": "RXCUI_IN",
                "condition": "INDICATION_DESCRIPTION",
                "condition_id": "UMLS_CUI",
            },
            systems={"drug_id": "RXNORM"},
            only={"HIGHPRECISIONSUBSET": "1"},
        ),
        synpuf=source("omop", data / "patients/synpuf-10"),
    )
    assert edges(kg, "HAS_ADVERSE_EFFECT", "evidence")["losartan", "death"] == "black box warning"
    assert any(drug == "losartan" for drug, _ in edges(kg, "INDICATED_FOR"))
    assert kg.search("paracetamol").iloc[0]["id"] == "C0000970"


def test_the_manuals_configuration_loads_the_mimic_demo(data, build):
    manual = (Path(__file__).parents[1] / "docs" / "patients.md").read_text()
    (settings,) = (
        block for block in re.findall("```toml\n(.*?)```", manual, re.S) if "mimic" in block
    )
    kg = build({}, settings.replace("data/mimic", str(data / "patients/mimic3-demo")))
    profile = kg.patients().set_index("source")
    assert list(profile["people"]) == [100, 94]
    assert len(released(kg, "people", "person")) == 100
    assert profile["last_date"].max() > "2200"
    assert kg.status()["rows_kept"][0] == 1761
    assert kg.search("0389").iloc[0]["id"] == "ICD9CM:038.9"
    assert kg.cooccurrence("furosemide", "ICD9CM:428.0")["odds_ratio"][0] > 1


def test_real_notes_and_published_counts_load(data, build):
    kg = build(
        {},
        umls=source("umls", data / "vocabulary/umls"),
        sider=source("sider", data / "drugs/sider"),
        samples=source("notes", data / "notes/mtsamples.csv.gz"),
        clamp=source("notes", data / "notes/clamp"),
        hudine=source("cooccurrence", data / "cooccurrence/hudine"),
        cohd=source("cooccurrence", data / "cooccurrence/cohd"),
    )
    assert not kg.status().set_index("source")["rows_rejected"][["clamp", "hudine", "cohd"]].any()
    assert list(kg.patients()["notes"]) == [10, 500]
    assert kg.cooccurrence("nausea", "vomiting")["finding"][0] == "positive"
    published = kg.cooccurrence("ICD9CM:150", "ICD9CM:153").iloc[0]
    assert (published["joint_count"], published["phi"]) == (160, pytest.approx(-0.000708700726589))
