from datetime import date

import pytest

from confoundry import tables
from confoundry.errors import RefreshError
from tests.loaders.test_faers import zipped
from tests.workspaces import edges, nodes, omop, source, steps, stored

OMOP = source("omop", "cdm")
BIG = 2**40
CONCEPTS = [
    (1, "naproxen", "Drug", "RxNorm", "Ingredient", 7258),
    (2, "Naproxen sodium 220 MG Oral Tablet", "Drug", "RxNorm", "Clinical Drug", 849574),
    (BIG, "Gout", "Condition", "SNOMED", "Clinical Finding", 90560007),
    (0, "No matching concept", "Metadata", "None", "Undefined", "none"),
]


def cdm(**others):
    return omop(
        CONCEPTS,
        [BIG],
        [(BIG, "2000-01-01", "2010-01-01"), (99, "2000-01-01", "2010-01-01")],
        conditions=[(BIG, BIG, "1999-01-01"), (BIG, 0, "2002-01-01")],
        drugs=[(BIG, 2, "2003-01-01")],
        **others,
    )


@pytest.mark.parametrize(
    "others", [{"concept_ancestor": "ancestor_concept_id,descendant_concept_id\n1,2\n"}, {}]
)
def test_products_roll_up_with_or_without_the_ancestor_table(build, others):
    kg = build(cdm(**others), p=OMOP)
    assert nodes(kg) == {"RXNORM:7258": "naproxen", "SNOMED:90560007": "Gout"}
    assert steps(kg)["skipped: unmapped (concept 0)"] == 1
    assert steps(kg)["rejected: the person is not in PERSON"] == 1
    assert steps(kg)["events outside observation, used as history only"] == 1


def test_a_zip_of_upper_case_tab_separated_tables_is_the_same(build):
    files = {
        name.upper(): text.replace(",", "\t")
        .replace("Gout", '"Big" toe gout')
        .replace("-01-01", "0101")
        for name, text in cdm().items()
    }
    kg = build(
        {"cdm.zip": zipped(files | {"__MACOSX/CDM/._PERSON.CSV": "x"})}, p=source("omop", "cdm.zip")
    )
    assert nodes(kg)["SNOMED:90560007"] == '"Big" toe gout'
    assert stored(kg, tables.EVENTS, "patient, date") == [
        (str(BIG), date(1999, 1, 1)),
        (str(BIG), date(2003, 1, 1)),
    ]


def test_observation_ends_at_death(build):
    kg = build(cdm(death=f"person_id,death_date\n{BIG},2005-05-05\n"), p=OMOP)
    assert stored(kg, tables.PERIODS, "last_day") == [(date(2005, 5, 5),)]


def test_the_vocabulary_alone_links_other_sources(build):
    files = {
        "cdm/concept.csv": cdm()["cdm/concept.csv"] + "\n3,Gout NOS,Condition,ICD10CM,code,M10.9",
        "cdm/concept_relationship.csv": "concept_id_1,concept_id_2,relationship_id\n"
        f"3,{BIG},Maps to",
        "t.csv": "drug,condition,drug_id,condition_id\nx,y,OMOP:1,ICD10CM:M10.9\n",
    }
    kg = build(files, v=OMOP, t=source("drug-knowledge", "t.csv", relation="indication"))
    assert set(nodes(kg)) == {"RXNORM:7258", "SNOMED:90560007"}
    assert list(edges(kg, "INDICATED_FOR")) == [("naproxen", "gout")]


def test_a_missing_table_is_named(build):
    with pytest.raises(RefreshError, match="No OBSERVATION_PERIOD table"):
        build({k: v for k, v in cdm().items() if "period" not in k}, p=OMOP)


def test_an_error_never_quotes_a_patient_row(build):
    with pytest.raises(RefreshError, match="no column 'person_id'") as failure:
        build(cdm() | {"cdm/person.csv": "secret,8507,1950\n"}, p=OMOP)
    assert "secret" not in str(failure.value)
