import io
import logging
import zipfile
from datetime import date

import pytest

from confoundry import tables
from confoundry.errors import RefreshError
from tests.workspaces import edges, source, steps, stored, write

FAERS = source("faers", "f")
HEADERS = {
    "legacy": {
        "DEMO": "ISR$CASE$EVENT_DT$FDA_DT$AGE$AGE_COD$GNDR_COD",
        "DRUG": "ISR$DRUG_SEQ$ROLE_COD$DRUGNAME",
        "REAC": "ISR$PT",
        "INDI": "ISR$DRUG_SEQ$INDI_PT",
    },
    "2012": {
        "DEMO": "\ufeffprimaryid$caseid$caseversion$event_dt$ fda_dt$age$age_cod$gndr_cod",
        "DRUG": "\ufeffprimaryid$caseid$drug_seq$role_cod$drugname",
        "REAC": "primaryid$caseid$pt",
    },
    "current": {
        "DEMO": "primaryid$caseid$caseversion$event_dt$fda_dt$age$age_cod$sex",
        "DRUG": "primaryid$caseid$drug_seq$role_cod$drugname$prod_ai",
        "REAC": "primaryid$caseid$pt",
        "INDI": "primaryid$caseid$indi_drug_seq$indi_pt",
    },
}


def quarter(tag, layout="current", folder="ascii", **rows):
    return {
        f"f/{tag}/{folder}/{table}{tag}.txt": "\r\n".join([HEADERS[layout][table], *lines, ""])
        for table, lines in rows.items()
    }


def simple(tag, *cases, version=1):
    """Each case is (id, [(role, drugname, prod_ai)], [reaction])."""
    keyed = [(f"{case}{version}${case}", drugs, reactions) for case, drugs, reactions in cases]
    return quarter(
        tag,
        DEMO=[f"{key}${version}$$20{tag[:2]}0101$$$" for key, _, _ in keyed],
        DRUG=[f"{key}$1${'$'.join(drug)}" for key, drugs, _ in keyed for drug in drugs],
        REAC=[f"{key}${reaction}" for key, _, reactions in keyed for reaction in reactions],
    )


def case(number, drug, reaction="Rash", prod_ai=""):
    return number, [("PS", drug, prod_ai)], [reaction]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def test_only_the_latest_version_of_a_case_counts_across_eras(build):
    files = {
        **quarter(
            "04Q1",
            "legacy",
            DEMO=[
                "4000001$7$$20040101$$$F$",
                "4000002$7$$20040201$$$F$",
                "4000003$8$$20040101$$$M$",
            ],
            DRUG=["4000001$1$PS$OLD$", "4000002$1$PS$OLDER$", "4000003$1$PS$KEPT$"],
            REAC=["4000001$RASH$", "4000002$RASH$", "4000003$RASH$"],
        ),
        **quarter(
            "12Q4",
            "2012",
            "asci",
            DEMO=["72$7$2$$20121101$$$F"],
            DRUG=["72$7$1$PS$NEWER"],
            REAC=["72$7$Fever"],
        ),
    }
    kg = build(files, f=FAERS)
    assert edges(kg, "REPORTED_WITH", "cases") == {("newer", "fever"): 1, ("kept", "rash"): 1}
    assert (steps(kg)["reports"], steps(kg)["cases, one version each"]) == (4, 2)


@pytest.mark.parametrize(
    "name", ["DELETE22Q1", "ADR19Q1DeletedCases", "AllDeletedCases", "20Q4DeletedCases"]
)
def test_a_deleted_case_goes_from_every_quarter(build, name):
    files = simple("15Q1", case(1, "a"), case(2, "b")) | {f"f/22Q1/Deleted/{name}.txt": " \n2\n"}
    kg = build(files, f=FAERS)
    assert list(edges(kg, "REPORTED_WITH")) == [("a", "rash")]
    assert steps(kg)["cases that FDA has not deleted"] == 1


def test_two_sources_share_their_cases_and_deletions(build):
    files = simple("15Q1", case(1, "old"), case(2, "b")) | simple("16Q1", case(1, "new"), version=2)
    kg = build(
        files | {"f/16Q1/DELETE16Q1.txt": "2\n"},
        early=source("faers", "f/15Q1"),
        late=source("faers", "f/16Q1"),
    )
    assert list(edges(kg, "REPORTED_WITH")) == [("new", "rash")]


def test_cases_are_distinct_and_drugs_are_suspects(build):
    twice = [("PS", "a", "A"), ("SS", "a 5 mg", "A"), ("C", "bystander", ""), ("I", "other", "")]
    cases = [(1, twice, ["Rash", "Rash"]), case(2, "a", "Fever"), case(3, "b"), case(6, "a")]
    kg = build(simple("15Q1", *cases, case(4, "b", "Fever"), case(5, "b", "Fever")), f=FAERS)
    found = edges(kg, "REPORTED_WITH", "cases", "ror", "prr", "positive_years")
    assert {drug for drug, _ in found} == {"a", "b"}
    assert found["a", "rash"] == (2, 2 * 2 / (1 * 1), (2 / 3) / (1 / 3), 1)
    assert found["a", "fever"][3] == 0


def test_joined_records_are_split_and_other_odd_rows_set_aside(build):
    reports = range(4000001, 4000009)
    files = quarter(
        "11Q2",
        "legacy",
        DEMO=[*(f"{r}${r}$$20110501$$$F$" for r in reports), "4000009$9$$2011$0501$$$F$"],
        DRUG=[
            '4000001$1$PS$"QUOTED$4000002$1$PS$SECOND$',
            *(f"{r}$1$PS$FILLER$" for r in reports[2:]),
            "4999999$1$PS$ORPHAN$",
        ],
        REAC=[f"{r}$RASH$" for r in reports],
    )
    kg = build(files, f=FAERS)
    assert {drug for drug, _ in edges(kg, "REPORTED_WITH")} == {'"quoted', "second", "filler"}
    assert steps(kg)["rejected: does not have 8 fields"] == 1
    assert steps(kg)["rejected: its report is not in DEMO"] == 1


def test_null_and_shared_keys_are_never_grouped(build):
    files = quarter(
        "05Q1",
        "legacy",
        DEMO=[
            f"{key}$$20050101$$$F$" for key in ("1$", "2$", "3$30", "3$31", "4$40", "4$40", "5$50")
        ],
        DRUG=[f"{report}$1$PS$D{report}$" for report in range(1, 6)],
        REAC=[f"{report}$RASH$" for report in range(1, 6)],
    )
    kg = build(files, f=FAERS)
    assert edges(kg, "REPORTED_WITH", "cases") == {("d4", "rash"): 1, ("d5", "rash"): 1}
    assert steps(kg)["rejected: the case id is not a number"] == 2


def test_ages_dates_sex_roles_and_indications_are_kept(build):
    people = ["2014$20150101$7$DEC$F", "201403$20150101$18$MON$M", "20140317$20150101$400$YR$UNK"]
    people += ["20141399$20150101$104.357$WK$", "$20150101$730.5$DY$", "$20150101$8766$HR$"]
    files = quarter(
        "15Q1",
        DEMO=[f"{n}1${n}$1${person}" for n, person in enumerate(people, 1)],
        DRUG=["11$1$3$SS$a$"],
        REAC=["11$1$Gout"],
        INDI=["11$1$3$Gout"],
    )
    kg = build(files, f=FAERS)
    assert stored(
        kg, tables.CASES, "case_id, round(age, 1), sex, event_date, event_date_precision"
    ) == [
        (1, 70, "F", date(2014, 1, 1), "year"),
        (2, 1.5, "M", date(2014, 3, 1), "month"),
        (3, None, None, date(2014, 3, 17), "day"),
        (4, 2, None, None, None),
        (5, 2, None, None, None),
        (6, 1, None, None, None),
    ]
    assert stored(kg, tables.CASE_DRUGS, "role, drug_seq") == [("SS", 3)]
    assert stored(kg, tables.CASE_INDICATIONS, "case_id, drug_seq") == [(1, 3)]
    assert edges(kg, "REPORTED_WITH", "indication_cases") == {("a", "gout"): 1}


def test_drug_names_become_ingredients(build):
    typed = {
        ("JANUVIA", "SITAGLIPTIN PHOSPHATE"): {"sitagliptin"},
        ("Januvia 100 MG Tablets", ""): {"sitagliptin"},
        ("HYZAAR", "HYDROCHLOROTHIAZIDE\\LOSARTAN POTASSIUM"): {"hydrochlorothiazide", "losartan"},
        ("hyzaar.", ""): {"hydrochlorothiazide", "losartan"},
        ("POTASSIUM CHLORIDE", ""): {"potassium chloride"},
        ("Ferrous sulfate 325mg", ""): {"ferrous sulfate"},
        ("DIMETHYL FUMARATE", ""): {"dimethyl fumarate"},
        ("MAGNESIUM SULFATE MONOHYDRATE", ""): {"magnesium sulfate"},
        ("METFORMIN HCL ER 500MG", ""): {"metformin"},
        ("codeine and acetaminophen", ""): {"codeine", "acetaminophen"},
        ("AMOXICILLIN/CLAVULANATE 875/125 MG", ""): {"amoxicillin", "clavulanate"},
        ("HUMULIN 70/30", ""): {"humulin 70/30"},
        ("VITAMIN B12", ""): {"vitamin b12"},
        ("LASIX /00032601/", ""): {"lasix"},
        ("WARFARIN (WARFARIN SODIUM)", ""): {"warfarin"},
        ("Tylenol", ""): {"acetaminophen"},
        ("COLDCURE", "FIRST"): {"first"},
        ("COLDCURE", "SECOND"): {"second"},
        ("COLDCURE", ""): {"coldcure"},
    }
    cases = [case(n, name, f"R{n}", stated) for n, (name, stated) in enumerate(typed, 1)]
    kg = build(
        simple("15Q1", *cases) | {"brands.csv": "id,name\n1,Acetaminophen\n1,Tylenol\n"},
        f=FAERS,
        brands=source("terms", "brands.csv"),
    )
    found = edges(kg, "REPORTED_WITH")
    assert {k: {d for d, r in found if r == f"r{n}"} for n, k in enumerate(typed, 1)} == typed


def test_a_later_quarter_names_an_earlier_brand_and_only_it_is_parsed(tmp_path, caplog):
    kg = write(tmp_path, {"f/old.zip": zipped(simple("15Q1", case(1, "Brandix")))}, f=FAERS)
    kg.refresh()
    later = simple("18Q1", case(2, "BRANDIX", prod_ai="REALAMINE"))
    later = {name.replace("DEMO18Q1", "DEMO18Q1_new"): text for name, text in later.items()}
    (tmp_path / "f/new.zip").write_bytes(zipped(later))
    with caplog.at_level(logging.INFO, "confoundry"):
        kg.refresh()
    assert "new.zip" in caplog.text
    assert "old.zip" not in caplog.text
    assert edges(kg, "REPORTED_WITH", "cases") == {("realamine", "rash"): 2}


def test_a_quarter_without_its_reactions_is_an_error(build):
    files = {k: v for k, v in simple("15Q1", case(1, "a")).items() if "REAC" not in k}
    with pytest.raises(RefreshError, match=r"2015Q1 has .* but no REAC"):
        build(files, f=FAERS)


def test_a_truncated_zip_is_an_error(build):
    with pytest.raises(RefreshError, match=r"q\.zip is cut short"):
        build({"f/q.zip": zipped(simple("15Q1", case(1, "a")))[:-50]}, f=FAERS)


def test_every_row_is_accounted_for(build):
    files = quarter(
        "15Q1",
        DEMO=[f"{key}$$20150101$$$" for key in ("12$1$2", "11$1$1", "0$2$1", "31$3$1", "31$4$1")],
        DRUG=[f"{report}$0$1$ps $a$" for report in ("11", "12", "0", "31", "99", "x")],
        REAC=["12$1$Rash", "0$2$ "],
        INDI=[],
    )
    kg = build(files, f=FAERS)
    assert stored(kg, tables.CASE_DRUGS, "case_id, role") == [(1, "PS"), (2, "PS")]
    expected = {
        "rejected: its report id belongs to two cases": 3,
        "rejected: its report is not in DEMO": 1,
        "rejected: the report id is not a number": 1,
        "skipped: an earlier version, or a deleted case": 2,
        "cases with a drug and a reaction": 1,
    }
    assert expected.items() <= steps(kg).items()


@pytest.mark.parametrize("empty", ["DEMO", "DRUG", "REAC"])
def test_a_file_with_only_a_header_leaves_the_other_quarters_whole(build, empty):
    files = simple("15Q1", case(1, "a")) | simple("16Q1", case(2, "b"))
    kg = build(files | quarter("16Q1", **{empty: []}), f=FAERS)
    assert edges(kg, "REPORTED_WITH", "cases") == {("a", "rash"): 1}
