"""Files as people and programs save them, and what fuzzing the parsers found."""

from datetime import date

import pytest

from confoundry import tables
from confoundry.errors import SourceError
from tests.loaders.direct import load, rows
from tests.loaders.test_faers import zipped

PREDICATION = "({0},{0},'1{0}','TREATS','C0000001','{1}','phsu',1,'C0000002','b','dsyn',1)"


def test_a_formatted_patient_id_is_the_same_patient(tmp_path):
    ids = ['"12,003"', "12.003", "12\u00a0003", "12003\0", ' "12003"', '="12003"', "\uff112003"]
    table = "date,patient,name,birth_year\n" + "".join(
        f'2020-01-02,{each},Gout,"1,950"\n' for each in (*ids, "#REF!")
    )
    loaded = load(tmp_path, "events", {"t.csv": table})
    assert rows(loaded, tables.PEOPLE, "patient, birth_year") == [("12003", 1950)]
    assert (loaded.account.kept, loaded.account.rejected) == (7, {"the patient is blank": 1})


@pytest.mark.parametrize(
    "doses",
    [{"0,125": 0.125}, {"1 250,5": 1250.5, "2,5 mg": 2.5}, {"1e+05": 1e5, "1 250.5 mg": 1250.5}],
)
def test_doses_are_read_as_they_were_meant(tmp_path, doses):
    table = "patient;date;name;dose\n" + "".join(f"1;2020-01-02;x;{dose}\n" for dose in doses)
    found = rows(load(tmp_path, "events", {"t.csv": table}), tables.EVENTS, "dose")
    assert [dose for (dose,) in found] == sorted(doses.values())


def test_a_join_finds_an_id_that_a_data_frame_saved_as_a_decimal(tmp_path):
    files = {"t.csv": "patient,date,name\n7.0,2020-01-02,Gout\n", "p.csv": "patient,sex\n7,F\n"}
    loaded = load(tmp_path, "events", files, join={"p.csv": "patient"})
    assert rows(loaded, tables.PEOPLE, "patient, sex") == [("7", "F")]


def test_a_table_of_notes_under_a_title_is_not_one_note(tmp_path):
    table = "Export of May\n\npatient\tdate\ttext\n1\t2020-01-02\tGout\n"
    found = rows(load(tmp_path, "notes", {"t.txt": table}), tables.NOTES, "patient, date, text")
    assert found == [("1", date(2020, 1, 2), "Gout")]


def test_clamp_rows_after_a_broken_one_are_not_read_as_prose(tmp_path):
    row = "a\tb\t1-9\tx\ty\tC0000001\tz\tw\tFalse\t\tNEG=[no]\n"
    loaded = load(tmp_path, "notes", {"1.txt": "broken\n" + row})
    assert rows(loaded, tables.MENTIONS, "term, negated") == [("UMLS:C0000001", True)]
    assert loaded.account.rows_rejected == 1


def test_every_row_of_a_dump_is_read_whatever_its_statement(tmp_path):
    first, *others = (PREDICATION.format(n, "a),(b") for n in range(4))
    starts = ("REPLACE INTO p VALUES ", "  insert into `a p`(`a`) values", "INSRT INTO p VALUES ")
    dump = f"INSERT INTO p VALUES {first};\n" + "".join(map("{}{};\n".format, starts, others))
    loaded = load(tmp_path, "semmeddb", {"predication.sql": dump})
    assert rows(loaded, tables.PREDICATIONS, "pmid") == [(10,), (11,), (12,), (13,)]
    assert rows(loaded, tables.TERMS, "name") == [("a),(b",), ("b",)]


def test_a_predication_table_of_empty_cells_is_refused(tmp_path):
    with pytest.raises(SourceError, match="not laid out as SemMedDB's"):
        load(tmp_path, "semmeddb", {"predication.csv": ",,,\n"})


def test_a_semrep_relation_out_of_place_is_counted(tmp_path):
    loaded = load(tmp_path, "semrep", {"t.txt": "SE|1|a|b||ab|1|relation|0\n"}, max_rejected=1)
    assert loaded.account.rejected == {"does not have 41 fields": 1}


def test_a_wild_version_or_date_does_not_make_a_faers_report_the_latest(tmp_path):
    files = {
        "DEMO20Q1.txt": "primaryid$caseid$caseversion$event_dt$fda_dt$age$age_cod$sex\n"
        f"1$7$1$$99991231$10$YR$F\n2$7$2$$20200102$20$YR$F\n3$7$-{'9' * 18}$$infinity$30$YR$F\n",
        "DRUG20Q1.txt": "primaryid$drug_seq$role_cod$drugname\n",
        "REAC20Q1.txt": "primaryid$pt\n",
    }
    assert rows(load(tmp_path, "faers", files), tables.CASES, "age, year") == [(20, 2020)]


def test_a_zip_with_a_password_says_so(tmp_path):
    archive = bytearray(zipped({"t.csv": "x"}))
    archive[archive.rindex(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(SourceError, match=r"t\.csv needs a password"):
        load(tmp_path, "triples", {"t.zip": bytes(archive)})
