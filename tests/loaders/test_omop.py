from datetime import date

import pytest

from confoundry import tables
from confoundry.errors import RefreshError
from tests.loaders.test_faers import zipped
from tests.workspaces import edges, nodes, omop, released, source, steps, stored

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
    profile = kg.patients().iloc[0]
    assert list(profile[["people", "first_date", "last_date"]]) == [1, "1999-01-01", "2003-01-01"]
    assert profile["events_outside_observation"] == 1
    assert profile["share_unmapped"] == pytest.approx(1 / 3)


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
    assert released(kg, "periods", "last_day") == [(date(2005, 5, 5),)]
    assert ("death", date(2005, 5, 5)) in stored(kg, tables.EVENTS, "term, date")
    assert kg.search("death").iloc[0]["id"] == "SNOMED:419620001"


def test_a_dose_is_the_daily_amount_and_bad_supplies_give_none(build):
    rows = "".join(f"{BIG},2,2003-01-0{n},60,{days}\n" for n, days in enumerate((30, -5, 0, ""), 1))
    files = cdm(
        drug_exposure="person_id,drug_concept_id,drug_exposure_start_date,quantity,days_supply\n"
        + rows,
        drug_strength="drug_concept_id,amount_value,amount_unit_concept_id\n2,220,8576\n",
    )
    files["cdm/concept.csv"] += "\n8576,milligram,Unit,UCUM,Unit,mg"
    found = stored(build(files, p=OMOP), tables.EVENTS, "date, dose, dose_unit")
    assert [row[1:] for row in found[1:]] == [(440, "mg/day"), *[(None, None)] * 3]


def test_notes_are_searched_unless_they_have_note_nlp_rows(build):
    files = cdm(
        note="note_id,person_id,note_date,note_text\n"
        f'1,{BIG},2004-01-01,"No gout.\nOn naproxen, daily."\n2,{BIG},2005-01-01,gout gout gout\n',
        note_nlp="note_id,note_nlp_concept_id,offset,term_exists,term_temporal,term_modifiers\n"
        f"2,{BIG},5,Y,past,\n2,1,0,N,,subject=family\n2,0,9,Y,,\n",
    )
    found = released(
        build(files, p=OMOP), "mentions", "note, start, negated, historical, other_person"
    )
    assert found == [
        (1, 3, True, False, False),
        (1, 12, False, False, False),
        (2, 0, False, False, True),
        (2, 5, False, True, False),
    ]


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


def test_a_table_in_partitions_is_read_whole_and_a_delta_table_is_refused(build):
    files = cdm()
    drugs = files.pop("cdm/drug_exposure.csv")
    pieces = {
        f"cdm/drug_exposure/year={n}/{n}.csv": drugs.replace("2003", n) for n in ("2003", "2004")
    }
    assert len(stored(build(files | pieces, p=OMOP), tables.EVENTS, "date")) == 3
    with pytest.raises(RefreshError, match="is a Delta table"):
        build(files | pieces | {"cdm/drug_exposure/_delta_log/0.json": "{}"}, p=OMOP)


def test_a_total_is_nobody_and_an_unreadable_birth_year_is_counted(build):
    files = cdm()
    files["cdm/person.csv"] += "\n7,8532,19x0\n8,8532,1.95e+03\nTotal,,3900"
    kg = build(files, p=OMOP)
    assert stored(kg, tables.PEOPLE, "birth_year") == [(1950,), (1950,), (None,)]
    assert steps(kg)["rejected: a row of totals"] == 1
    assert steps(kg)["years of birth that cannot be read, and count as unknown"] == 1


def test_a_spreadsheets_day_numbers_are_named_as_the_cause(build):
    files = cdm(death="person_id,death_date\n1,43915\n2,43916\n3,43917.5\n")
    with pytest.raises(RefreshError, match="death_date holds a spreadsheet's day numbers"):
        build(files, p=OMOP)
