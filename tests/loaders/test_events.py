from datetime import date

import pytest

from confoundry import tables
from confoundry.errors import ConfigError, QuestionError, RefreshError
from tests.workspaces import nodes, released, source, steps, stored, write

EVENTS = source("events", "e.csv")


def coded(*rows):
    return {"e.csv": "patient,date,system,code\n" + "".join(f"1,2001-01-01,{r}\n" for r in rows)}


def terms(kg):
    return [term for (term,) in stored(kg, tables.EVENTS, "term")]


def test_codes_have_one_spelling_in_each_system(build):
    expected = {
        "ICD9CM:038.9": ["ICD-9-CM,0389", "icd9,038.9", "9,0389", "ICD,0389"],
        "ICD9CM:E849.0": ["ICD9,E8490", "ICD,E849.0"],
        "ICD9CM:V58.61": ["ICD9,v5861"],
        "ICD10CM:E11.9": ["ICD-10-CM,e119", "10,E11.9", "ICD,E119"],
        "READ:G30..00": ["Read,G30", "Read v2,G30..", "READ,G30..00"],
        "READ:g30..00": ["Read,g30.."],
        "RXNORM:1234567": ["RxNorm,1234567.0", ",RXNORM:1234567"],
        "SNOMED:1234567": ["SNOMED CT,1234567"],
    }
    kg = build(coded(*(row for rows in expected.values() for row in rows)), e=EVENTS)
    assert terms(kg) == sorted(term for term, rows in expected.items() for _ in rows)
    assert kg.search("E119").iloc[0]["id"] == "ICD10CM:E11.9"


def test_a_category_includes_its_codes(build):
    kg = build(coded("ICD9,41001", "Read,G301."), e=EVENTS)
    ids = dict(released(kg, "concepts", "concept, id"))
    assert {(ids[a], ids[d]) for a, d in released(kg, "descendants", "*")} == {
        ("ICD9CM:410", "ICD9CM:410.01"),
        ("ICD9CM:410.0", "ICD9CM:410.01"),
        ("READ:G3...00", "READ:G301.00"),
        ("READ:G30..00", "READ:G301.00"),
    }


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("ICD,V5861", "the code could be ICD-9 or ICD-10: add a system column"),
        ("ICD9,K92.2", "the code is not a valid ICD9CM code"),
        ("SNOMED,1.23457E+14", "a spreadsheet rounded the code"),
        ("ICD9,42", "the code lost its leading zeros"),
    ],
)
def test_a_doubtful_code_is_set_aside(build, row, reason):
    kg = build(coded("ICD9,0389", "ICD9,4019", row), e=EVENTS)
    assert steps(kg)[f"rejected: {reason}"] == 1
    assert len(terms(kg)) == 2


def test_lost_zeros_are_restored_where_a_dot_shows_how(build):
    kg = build(coded("ICD9,38.9", "ICD9,8.45", "ICD9,42", "ICD9,389"), e=EVENTS)
    assert terms(kg) == ["ICD9CM:008.45", "ICD9CM:038.9", "ICD9CM:042", "ICD9CM:389"]
    assert steps(kg)["ICD-9 codes whose leading zeros were restored"] == 3


def test_lost_zeros_with_no_dots_fail_the_source(build):
    with pytest.raises(
        RefreshError, match=r"e\.csv: the ICD-9 codes have lost their leading zeros"
    ):
        build(coded("ICD9,389", "ICD9,42", "ICD9,25000"), e=EVENTS)


def test_many_codes_with_no_leading_zero_are_counted(build):
    kg = build(coded(*(f"ICD9,{code}" for code in range(4000, 4120))), e=EVENTS)
    assert steps(kg)["ICD-9 codes that may have lost a leading zero"] == 120


def test_plain_names_doses_and_people(build):
    rows = """patient,date,name,domain,dose,sex,birth_year
        1,2001-01-01,Metformin HCl 500 mg tablet,,"1,000 mg",Female,1950-03-05
        1,2001-02-01,METFORMIN,drug,0.5,F,1950
        2,2001-03-01,Gout,condition,1-2,m,
        2,2001-03-01,Gout,condition,,f,
        2,9999-12-31,Gout,condition,,,
        NA,2001-03-01,Gout,condition,,,"""
    kg = build({"e.csv": rows}, e=EVENTS)
    assert set(nodes(kg)) == {"NAME:metformin", "NAME:gout"}
    assert stored(kg, tables.EVENTS, "dose, dose_unit")[:2] == [(0.5, None), (1000, "mg")]
    assert released(kg, "people", "person, sex, birth_year") == [(1, "F", 1950), (2, None, None)]
    assert set(kg.patients()["dropped"][0]) == {
        "1: the date is a placeholder",
        "1: the patient is blank",
    }


def test_ambiguous_dates_are_asked_about(build):
    files = {"e.csv": "patient,date,name\n1,01/02/2003,Gout\n"}
    with pytest.raises(RefreshError, match="day first or month first"):
        build(files, e=EVENTS)
    kg = build(files, e=EVENTS | {"date_format": "%d/%m/%Y"})
    assert stored(kg, tables.EVENTS, "date") == [(date(2003, 2, 1),)]


def test_observation_runs_to_the_end_of_the_data_unless_it_is_stated(build):
    rows = "patient,date,name,left\n1,2001-01-01,Gout,2002-01-01\n2,2005-01-01,Gout,2006-01-01\n"
    for columns, ends in (({}, [2005, 2005]), ({"observation_end": "left"}, [2002, 2006])):
        kg = build({"e.csv": rows}, e=EVENTS | {"columns": columns})
        assert released(kg, "periods", "year(first_day), year(last_day), inferred") == [
            (2001, ends[0], not columns),
            (2005, ends[1], not columns),
        ]


def two_files(folder, first, second, other_id="17"):
    files = {"a.csv": "patient,date,name\n17,2001-01-01,Gout\n"}
    files["b.csv"] = f"patient,date,name\n{other_id},2002-01-01,Aspirin\n"
    kg = write(
        folder, files, a=source("events", "a.csv", **first), b=source("events", "b.csv", **second)
    )
    kg.refresh()
    return len(released(kg, "people", "person"))


def test_shared_ids_are_one_person_only_if_the_configuration_says_so(tmp_path):
    north, south = {"population": "north"}, {"population": "south"}
    assert two_files(tmp_path / "same", north, north) == 1
    assert two_files(tmp_path / "two", north, south) == 2
    assert two_files(tmp_path / "apart", {}, {}, "18") == 2
    with pytest.raises(ConfigError, match=r"1 patient ids in common.*population"):
        two_files(tmp_path / "unsaid", north, {})
    with pytest.raises(ConfigError, match="leading zeros"):
        two_files(tmp_path / "zeros", north, north, "017")


def test_columns_are_looked_up_in_joined_files(build):
    files = {
        "e.csv": "patient,stay,name\n1,a,Gout\n1,b,Asthma\n1,c,Acne\n",
        "stays.csv": "stay,admitted\na,2001-01-01\nb,2002-01-01\n",
    }
    joined = EVENTS | {"join": {"stays.csv": "stay"}, "columns": {"date": "admitted"}}
    kg = build(files, e=joined)
    assert stored(kg, tables.EVENTS, "year(date), term") == [(2001, "|gout"), (2002, "|asthma")]
    assert list(kg.status().loc[0, ["rows_kept", "rows_rejected"]]) == [2, 1]
    (kg.folder / "stays.csv").write_text(files["stays.csv"] + "b,2003-01-01\n")
    with pytest.raises(RefreshError, match=r"stays\.csv has rows that share a stay"):
        kg.refresh()


def test_an_error_never_quotes_a_first_row_that_is_a_patients(build):
    with pytest.raises(RefreshError, match="no column 'patient'") as failure:
        build({"e.csv": "Secret,2001-01-01,Gout\n"}, e=EVENTS)
    assert "Secret" not in str(failure.value)


def test_prescriptions_as_they_are_written_name_their_ingredients(build):
    written = [
        *("Celecoxib 200 mg PO BID", "Celecoxib 100mg caps x 60", "Tab. Celecoxib 200"),
        *("celecoxib 200 mg oral capsule [Celebrex]", "CELECOXIB200MG", "Celecoxib_Cap 100mg"),
        *("Amlodipine 5 mg / Celecoxib 200 mg tablet", "Vitamin B12"),
    ]
    rows = "patient,date,name\n" + "".join(f"1,2001-01-01,{name}\n" for name in written)
    kg = build({"e.csv": rows}, e=EVENTS | {"domain": "drug"})
    assert set(nodes(kg)) == {"NAME:celecoxib", "NAME:amlodipine", "NAME:vitamin_b12"}


def test_numbers_as_data_frames_and_other_locales_write_them(build):
    rows = "patient;date;system;code;dose\n1e+05;2001-01-01;9.0;5789;2,5\n"
    rows += "100000;2001-01-01;10.0;K922;1,000"
    assert stored(build({"e.csv": rows}, e=EVENTS), tables.EVENTS, "patient, term, dose") == [
        ("100000", "ICD10CM:K92.2", 1),
        ("100000", "ICD9CM:578.9", 2.5),
    ]


def test_a_few_patients_free_text_stays_out_of_the_graph(build):
    rows = "".join(f"{n},2001-01-01,Gout\n" for n in range(5)) + "1,2001-01-01,Ask about Xyzzy\n"
    kg = build({"e.csv": "patient,date,name\n" + rows}, e=EVENTS)
    assert list(kg.cypher("MATCH (c:Concept) RETURN c.name AS name")["name"]) == ["Gout"]
    assert len(kg.search("xyzzy")) == 1


def test_a_category_is_not_reported_as_untested(build):
    with pytest.raises(QuestionError, match=r"is a category.*ICD10CM:K27\.9"):
        build(coded("10,K27.9", "10,K92.2"), e=EVENTS).cooccurrence("K27", "K92.2")


def test_an_estimate_leaves_out_a_hospital_that_codes_the_outcome_otherwise(build):
    def hospital(outcome):
        rows = ["patient,date,name", "0,2009-01-01,Checkup", "0,2001-06-01,Celecoxib forte"]
        for n in range(1, 81):
            rows += [
                f"{n},2000-01-01,Checkup",
                f"{n},2002-01-01,{'Celecoxib' if n % 2 else 'Naproxen'}",
            ]
            rows += [f"{n},2002-03-01,{outcome}"] * (n <= 20)
        return "\n".join(rows)

    files = {"a.csv": hospital("Bleed"), "b.csv": hospital("Other code")}
    kg = build(files, **{n: source("events", f"{n}.csv", population=n) for n in "ab"})
    result = kg.estimate("celecoxib", "bleed", comparator="naproxen")
    assert (result.n_exposed, result.events_exposed) == (40, 10)
    for words in ("never record this outcome: b", "'Celecoxib forte'", "taken to stay"):
        assert words in " ".join(result.reasons)
