import json
import logging

import pytest

from confoundry.errors import ConfigError, RefreshError
from tests.workspaces import command, nodes, released, source

TERMS = """id,name,kind
C0000001,Chest pain,disorder
C0000002,Pain,disorder
C0000003,Acute lymphoblastic leukemia,disorder
C0000003,ALL,disorder
C0000004,Coronary artery disease,disorder
C0000004,CAD,disorder
C0000005,Aspirin,drug
C0000006,Today,drug
C0000007,Crohn's disease,disorder
C0000008,Migraine without aura,disorder
C0000009,No pain,disorder
C0000010,Oedema,disorder
C0000011,Weight loss,disorder
C0000012,Twin,disorder
C0000013,Twin,disorder
C0000014,Headache,disorder
"""
VOCABULARY = {"v": source("terms", "terms.csv")}
FLAGS = "negated, historical, hypothetical, other_person"


def with_notes(build, files, path="n.csv", extra="", **options):
    notes = source("notes", path, **options)
    return build({"terms.csv": TERMS} | files, extra, n=notes, **VOCABULARY)


def events(kg):
    names = dict(released(kg, "concepts", "concept, name"))
    return {(person, names[c]) for person, c in released(kg, "first_events", "person, concept")}


def test_the_longest_name_wins_and_offsets_are_characters(build):
    kg = build({"terms.csv": TERMS}, **VOCABULARY)
    note = "Zoë 😀: CHEST-PAIN, crohn\u2019s  disease,\r\nedema; headaches. Painting. Chest. Pain"
    found = kg.mentions(text=note)
    assert [(note[row.start : row.end], row.id[-2:]) for row in found.itertuples()] == [
        ("CHEST-PAIN", "01"),
        ("crohn\u2019s  disease", "07"),
        ("edema", "10"),
        ("headaches", "14"),
        ("Pain", "02"),
    ]
    (kg.folder / "note.txt").write_bytes(note.encode())
    printed = command("mentions", "note.txt", "--format", "json", cwd=kg.folder)
    assert json.loads(printed.stdout) == found.to_dict("records")
    assert kg.mentions(text="").empty


def test_common_words_abbreviations_and_ambiguous_names_do_not_flood(build):
    kg = build({"terms.csv": TERMS}, **VOCABULARY)
    note = "ALL is well today, all told. A cad and a twin. CAD. No pain. Weight loss."
    found = kg.mentions(text=note + " Migraine without aura and headache.")
    assert list(zip(found["name"], found["negated"], strict=True)) == [
        ("Coronary artery disease", False),
        ("Pain", True),
        ("Weight loss", False),
        ("Migraine without aura", False),
        ("Headache", False),
    ]


def test_a_terms_source_settles_an_ambiguous_name(build):
    labels = "drug,drug_id,condition\nInsulin,C0000031,x\nInsulin,C0000032,y\n"
    files = {"l.csv": labels, "terms.csv": "id,name\nC0000032,insulin\n"}
    knowledge = source("drug-knowledge", "l.csv", relation="indication")
    assert build(files, k=knowledge).mentions(text="on insulin").empty
    found = build(files, k=knowledge, **VOCABULARY).mentions(text="on insulin")
    assert list(found["id"]) == ["C0000032"]


def test_only_what_the_patient_has_is_an_event_and_order_is_kept(build, caplog):
    caplog.set_level(logging.DEBUG)
    text = "Xyzzy takes aspirin. No edema.\nMother had CAD. Return if headache. History of pain."
    rows = f'patient,date,text\n7,2001-01-01,"{text}"\nXyzzy said,so,Xyzzy\n8,2001-01-01,\nXyzzy\n'
    kg = with_notes(build, {"n.csv": rows})
    assert events(kg) == {(1, "Aspirin"), (1, "Pain")}
    assert released(kg, "first_events", "onset") == [(False,), (True,)]
    starts = [text.index(word) for word in ("aspirin", "edema", "CAD", "headache", "pain")]
    assert released(kg, "mentions", "start") == [(start,) for start in starts]
    assert "Crohn's disease" not in nodes(kg).values()
    assert kg.status().set_index("source")["rows_rejected"]["n"] == 2
    shareable = [
        p
        for part in ("releases", "rejected")
        for p in (kg.folder / ".confoundry" / part).rglob("*")
    ]
    assert not [path for path in shareable if path.is_file() and b"Xyzzy" in path.read_bytes()]
    assert "Xyzzy" not in caplog.text


def test_notes_are_searched_again_only_when_the_dictionary_changes(build, caplog):
    kg = with_notes(build, {"n.csv": "text\nGout and edema.\n"})
    caplog.set_level(logging.INFO)
    (kg.folder / "terms.csv").write_text(TERMS + "C0000020,Some gene,gene\n")
    kg.refresh()
    assert "Searching" not in caplog.text
    (kg.folder / "terms.csv").write_text(TERMS + "C0000021,Gout,disorder\n")
    kg.refresh()
    assert events(kg) == {(1, "Gout"), (1, "Oedema")}


def test_a_folder_of_files_may_name_patients_and_dates(build):
    files = {
        "n/7_20010203.txt": "Edema, pain.",
        "n/7_20020203.txt": "Aspirin",
        "n/8_20010203.txt": "CAD",
    }
    assert len(released(with_notes(build, files, "n"), "people", "person")) == 3
    kg = with_notes(build, files, "n", file_pattern=r"(?P<patient>\d+)_(?P<date>\d{8})")
    assert released(kg, "notes", "person, year(date)") == [(1, 2001), (1, 2002), (2, 2001)]


def test_a_patient_column_under_another_name_is_not_ignored(build):
    with pytest.raises(RefreshError, match='patient = "SUBJECT_ID"'):
        with_notes(build, {"n.csv": "SUBJECT_ID,text\n1,edema\n"})


@pytest.mark.parametrize(
    "rest", ["", "2,2020-01-01,pain\n", '2,2020-01-01,"pain"\n3,2020-01-01,x\n']
)
def test_an_open_quote_never_gives_one_patient_anothers_note(build, rest):
    with pytest.raises(RefreshError, match="quote that is never closed"):
        with_notes(build, {"n.csv": f'patient,date,text\n1,2020-01-01,"edema\n{rest}'})


def test_notes_need_a_vocabulary(build):
    with pytest.raises(ConfigError, match="no source has names to look for"):
        build({"n.csv": "text\nedema\n"}, n=source("notes", "n.csv"))


def flags(kg):
    found = released(kg, "mentions", f"start, {FLAGS}")
    return [
        " ".join(n for n, on in zip(FLAGS.split(", "), row[1:], strict=True) if on) for row in found
    ]


def test_clamp_files(build):
    rows = [
        ("C0000001 SNOMEDCT_US[1, 2]", "True", "", "BDL=[chest]"),
        ("C0000002", "False", "", "NEG=[no]"),
        ("C0000003", "False", "", "SUB=[sister]"),
        ("C0000004", "False", "", "CON=[if]"),
        ("RxNorm=[1191]", "True", "two years ago", ""),
        ("null", "True", "", ""),
    ]
    text = "".join(
        f'plan\ta "snippet\t{n}-9\tword\tCLAMP\t{concept}\t02/03/2018\tx\t' + "\t".join(rest) + "\n"
        for n, (concept, *rest) in enumerate(rows)
    )
    kg = with_notes(build, {"n/a.txt": text}, "n")
    assert flags(kg) == ["", "negated", "other_person", "hypothetical", "historical"]
    assert kg.patients()["share_unmapped"][0] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("header", "values", "expected"),
    [
        ("polarity,subject,conditional,historyOf", "1,patient,false,0", ""),
        (
            "polarity,subject,conditional,historyOf",
            "-1,family_member,true,1",
            FLAGS.replace(",", ""),
        ),
        ("negated", "1", "negated"),
        ("negated,experiencer", "Affirmed,Family", "other_person"),
        ("modifiers", "negation=false;subject=patient;conditional=no", ""),
        ("modifiers", "Negated=True", "negated"),
        ("modifiers", "polarity: -1; experiencer: other", "negated other_person"),
    ],
)
def test_other_extractors_tables(build, header, values, expected):
    rows = f"patient,date,cui,{header}\n1,2001-01-01,C0000002,{values}\n"
    assert flags(with_notes(build, {"n.csv": rows})) == [expected]


def test_extracted_concepts_must_say_which_are_denied(build):
    with pytest.raises(RefreshError, match="which concepts were denied"):
        with_notes(build, {"n.csv": "patient,date,cui,neg_flag\n1,2001-01-01,C0000002,1\n"})
