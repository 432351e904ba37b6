import bz2
import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from confoundry import sql
from confoundry.errors import RefreshError
from confoundry.loaders.reading.table import whole_number
from tests.loaders.test_faers import zipped
from tests.workspaces import edges, nodes, source, steps

ROWS = [("subject", "predicate", "object", "count"), ("Café", "TREATS", "Pain, acute", 1200)]
CLEAN = 'subject,predicate,object,count\nCafé,TREATS,"Pain, acute",1200\n'


def spreadsheet():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("claims")
    for row in (["Claims for 2024"], [], *ROWS):
        sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


SAVED = {
    "bom-crlf.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": "Subject;PREDICATE;Object;Count\nCafé;treats;Pain, acute;1.200\n",
    "tabs.txt": "count\tobject\tpredicate\tsubject\n1,200\tPain, acute\tTREATS\tCafé",
    "titled.csv": "Claims, as of May\n\n" + CLEAN + ",,,\n \n\n",
    "spaced.csv": 'subject, predicate, object, count\nCafé , TREATS, "Pain, acute", 1200.0\n',
    "trailing.csv": CLEAN.replace("1200\n", "1200,\n"),
    "repeated-header.csv": CLEAN + CLEAN.splitlines()[0],
    "compressed.csv.bz2": bz2.compress(CLEAN.encode()),
    "archive.zip": zipped({"t.csv": CLEAN, "__MACOSX/._t.csv": "junk"}),
    "book.xlsx": spreadsheet(),
    "frame.parquet": pd.DataFrame(ROWS[1:], columns=ROWS[0]).astype({"count": float}).to_parquet(),
}


def test_a_table_reads_the_same_however_it_was_saved(build):
    kg = build(SAVED, **{name: source("triples", name) for name in SAVED})
    assert list(kg.status()["rows_read"]) == [1] * len(SAVED)
    assert list(kg.evidence("café", "pain, acute")["mentions"]) == [1200] * len(SAVED)
    assert sorted(nodes(kg).values()) == ["Café", "Pain, acute"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_stated(build, encoding):
    files = {"t.csv": CLEAN.encode(encoding)}
    with pytest.raises(RefreshError, match=r"t\.csv is not utf-8.*encoding ="):
        build(files, t=source("triples", "t.csv"))
    kg = build(files, t=source("triples", "t.csv", encoding=encoding))
    assert list(edges(kg, "TREATS")) == [("café", "pain, acute")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("subject,predicate,object\n", "has no rows"),
        ("subject,predicate,objekt\na,TREATS,b\n", "no column 'object'. Did you mean 'objekt'"),
        ("subject,predicate,object,Object\na,TREATS,b,c\n", "two columns called"),
        ('subject,predicate,object\na,TREATS,"b\nc,TREATS,d\n', "quote that is never closed"),
        ("subject,predicate,object\na,LIKES,b\n", "1 of 1 rows are unusable"),
        ("subject,predicate,object\n" + "x" * 10_000_000, "line of more than 4 MB"),
    ],
    ids=range(7),
)
def test_an_unusable_table_names_the_file_and_the_cause(build, content, message):
    with pytest.raises(RefreshError, match=f"t.csv.*{message}"):
        build({"t.csv": content}, t=source("triples", "t.csv"))


def test_rejected_rows_cannot_run_in_a_spreadsheet(build):
    kg = build({"t.csv": CLEAN + "=cmd(),x\n"}, t=source("triples", "t.csv"))
    assert "'=cmd()" in (kg.folder / ".confoundry/rejected/t.csv").read_text()


@given(st.integers(1, 2**31 - 1), st.sampled_from(["{}", "{:,}", "{:.1f}", "+{}"]))
def test_a_count_reads_back_as_written(number, style):
    assert (
        sql.scalar(sql.connect(), f"SELECT {whole_number('$1')}", [style.format(number)]) == number
    )


@pytest.mark.parametrize("text", ["1.000", "1.5", "-3", "many", "1,23"])
def test_what_may_not_be_a_count_is_not_read(text):
    assert sql.scalar(sql.connect(), f"SELECT {whole_number('$1')}", [text]) is None


def dated(*dates, **options):
    rows = "".join(f'd{n},c,"{date}"\n' for n, date in enumerate(dates))
    return {"t.csv": f"drug,condition,date\n{rows}"}, source(
        "drug-knowledge", "t.csv", relation="indication", **options
    )


@pytest.mark.parametrize(
    ("dates", "options"),
    [
        (
            [
                "2020-03-04 10:00:00",
                "20200304",
                "2020/3/4",
                "4 Mar 2020",
                "March 4, 2020",
                "04MAR2020",
            ],
            {},
        ),
        (["04/03/2020", "25/03/2020"], {}),
        (["3/4/2020 9:30 AM", "3/25/2020"], {}),
        (["04.03.20"], {"date_format": "%d.%m.%y"}),
    ],
)
def test_dates_are_read_when_the_column_settles_them(build, dates, options):
    files, table = dated(*dates, **options)
    found = edges(build(files, t=table), "INDICATED_FOR", "first_date")
    assert len(found) == len(dates)
    assert found["d0", "c"] == "2020-03-04"
    assert set(found.values()) <= {"2020-03-04", "2020-03-25"}


@pytest.mark.parametrize("dates", [["04/03/2020"], ["25/03/2020", "03/25/2020"], ["04/03/20"]])
def test_ambiguous_dates_ask_for_a_format(build, dates):
    files, table = dated(*dates)
    with pytest.raises(RefreshError, match=r"t\.csv.*date_format"):
        build(files, t=table)


def test_a_pair_keeps_its_strongest_evidence_and_first_date(build):
    rows = """drug,condition,relation,evidence,severity,date,drug_id,condition_id
a,x,Adverse Effect,Few case reports,minor,2001-01-01,1,1
a,x,adverse_effect,Black Box Warning,Major,2010-01-01,1,1
a,y,contraindication,,,,1,2
a,y,friend,,,,1,2
"""
    kg = build({"t.csv": rows}, t=source("drug-knowledge", "t.csv"))
    assert edges(
        kg, "HAS_ADVERSE_EFFECT", "evidence", "evidence_rank", "severity", "first_date"
    ) == {("a", "x"): ("black box warning", 1, "major", "2001-01-01")}
    assert list(edges(kg, "CONTRAINDICATED_IN")) == [("a", "y")]
    assert steps(kg)["rows kept"] == 3


def test_evidence_levels_and_rows_can_be_chosen(build):
    rows = "drug,condition,evidence,sure\na,x,B,1\na,x,C,1\na,x,A,0\n"
    options = {"relation": "indication", "evidence_levels": ["A", "C", "B"], "only": {"sure": "1"}}
    kg = build({"t.csv": rows}, t=source("drug-knowledge", "t.csv", **options))
    assert edges(kg, "INDICATED_FOR", "evidence") == {("a", "x"): "c"}
