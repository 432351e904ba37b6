import gzip

import pytest

from confoundry.errors import RefreshError
from tests.workspaces import edges, nodes, source, steps

ASPIRIN, PAIN = ("C0000001", "Aspirin", "phsu", "1"), ("C0000002", "Pain", "sosy", "1")
HEADER = """PREDICATION_ID SENTENCE_ID PMID PREDICATE SUBJECT_CUI SUBJECT_NAME SUBJECT_SEMTYPE
    SUBJECT_NOVELTY OBJECT_CUI OBJECT_NAME OBJECT_SEMTYPE OBJECT_NOVELTY"""
ROWS = [
    ("1", "10", "100", "TREATS", *ASPIRIN, *PAIN),
    ("2", "11", "100", "TREATS", *ASPIRIN, *PAIN),
    ("3", "12", "200 [2]", "TREATS", *ASPIRIN, *PAIN),
    ("4", "13", "300", "NEG_TREATS", *ASPIRIN, *PAIN),
    (
        "5",
        "13",
        "300",
        "compared_with",
        *ASPIRIN,
        "C0000003",
        'O\'Neil "(R),(S)" salt',
        "orch",
        "1",
    ),
]
SEMMEDDB = source("semmeddb", "s")


def nlm(rows, end=",\\N,\\N,\\N"):
    def quoted(field):
        return '"' + field.replace('"', '\\"').replace("\n", "\\\n") + '"'

    return "".join(",".join(map(quoted, row)) + end + "\n" for row in rows)


def dump(rows, table="PREDICATION", end=",NULL,NULL,NULL", between=","):
    def quoted(field):
        return "'" + field.replace("'", "\\'").replace('"', '\\"').replace("\n", "\\n") + "'"

    values = between.join("(" + ",".join(map(quoted, row)) + end + ")" for row in rows)
    return f"-- MySQL dump\nINSERT INTO `{table}` VALUES {values};\n"


def exported(separator):
    def cell(field):
        return '"' + field.replace('"', '""') + '"' if separator == "," and '"' in field else field

    return "".join(separator.join(map(cell, row)) + "\r\n" for row in [HEADER.split(), *ROWS])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("semmedVER43_2024_R_PREDICATION.csv.gz", gzip.compress(nlm(ROWS).encode())),
        ("semmedVER43_2023_R_PREDICATION.116080.csv", nlm(ROWS, end="")),
        ("predication.csv", exported(",")),
        ("predication.tsv", exported("\t")),
        ("semmedVER43_2024_R_PREDICATION.sql.gz", gzip.compress(dump(ROWS).encode())),
        ("PREDICATION.sql", dump(ROWS, end="", between=",\n")),
    ],
    ids=lambda value: value if str(value).count(".") and len(value) < 50 else "",
)
def test_every_shipped_form_gives_the_same_claims(build, name, content):
    kg = build({f"s/{name}": content}, s=SEMMEDDB)
    assert edges(kg, "TREATS", "mentions", "citations", "pmids") == {
        ("aspirin", "pain"): (3, 2, [200, 100])
    }
    assert edges(kg, "NEG_TREATS", "citations") == {("aspirin", "pain"): 1}
    assert list(edges(kg, "COMPARED_WITH")) == [("aspirin", 'o\'neil "(r),(s)" salt')]


@pytest.mark.parametrize("form", ["csv", "sql"])
def test_years_and_sentences_come_from_their_own_tables(build, form):
    text = 'It "helps",\nthey said.'
    citations = [("100", "x", "1999 Jan", "", "1999"), ("200", "x", "2005", "", "2005")]
    files = {
        "csv": {
            "s/CITATIONS.csv": nlm(citations, end=""),
            "s/SENTENCE.csv": nlm([("12", "200", "ab", "1", "0", text, "9", "", "")], end=""),
        },
        "sql": {
            "s/CITATIONS.sql": dump(citations, "CITATIONS", end=""),
            "s/SENTENCE.sql": dump(
                [("12", "200", "ab", "1", "0", "9", "", "", text)], "SENTENCE", end=""
            ),
        },
    }[form]
    kg = build({"s/PREDICATION.csv": nlm(ROWS), "s/PREDICATION_AUX.csv": "x", **files}, s=SEMMEDDB)
    assert edges(kg, "TREATS", "first_year") == {("aspirin", "pain"): 1999}
    newest = kg.evidence("aspirin", "pain").query("predicate == 'TREATS'").iloc[0]
    assert (newest.pmid, newest.year, newest.sentence.split()) == ("200", 2005, text.split())


def test_piped_ids_are_one_concept_or_a_list_of_genes(build):
    subjects = [
        ("C1367009|958", "TNFRSF5 gene|CD40"),
        ("958", "CD40"),
        ("C0757738||100329167", "Some protein||SP"),
        ("11|12", "GENE1|GENE2"),
    ]
    rows = [
        (str(n), "1", str(n + 1), "CAUSES", *s, "gngm", "1", *PAIN) for n, s in enumerate(subjects)
    ]
    kg = build({"s/PREDICATION.csv": nlm(rows)}, s=SEMMEDDB)
    assert set(nodes(kg)) == {"C1367009", "C0757738", "ENTREZ:11", "ENTREZ:12", "C0000002"}
    assert edges(kg, "CAUSES", "citations") == {
        ("tnfrsf5 gene", "pain"): 2,
        ("some protein", "pain"): 1,
        ("gene1", "pain"): 1,
        ("gene2", "pain"): 1,
    }


def test_corrupt_rows_are_set_aside_and_stray_bytes_are_not(build):
    corrupt = [
        ("6", "1", "1", "TREATS", "1|medd", "x", "y", "1", *PAIN),
        ("7", "1", "1", "1532", *ASPIRIN, *PAIN),
        ("8", "1", "1", "TREATS"),
    ]
    stray = nlm([("9", "1", "1", "CAUSES", "C0000009", "Caf~", "orch", "1", *PAIN)])
    kg = build(
        {"s/PREDICATION.csv": (nlm(ROWS + corrupt) + stray).encode().replace(b"~", b"\xe9")},
        s=SEMMEDDB,
    )
    assert list(kg.status().loc[0, ["rows_read", "rows_kept", "rows_rejected"]]) == [9, 6, 3]
    assert steps(kg)["rejected: an id is neither a CUI nor an Entrez id"] == 1
    assert "1|medd" in (kg.folder / ".confoundry/rejected/s.csv").read_text()
    assert list(edges(kg, "CAUSES")) == [("caf\ufffd", "pain")]


def test_novelty_zero_and_the_generic_table_mark_generic_concepts(build):
    rows = [*ROWS, ("6", "1", "1", "TREATS", *ASPIRIN, "C0000004", "Widgets", "dsyn", "0")]
    files = {"s/PREDICATION.csv": nlm(rows), "s/GENERIC_CONCEPT.csv": "1,C0000002,Pain\n"}
    found = build(files, s=SEMMEDDB).cypher("MATCH (c:Concept) WHERE c.generic RETURN c.name AS n")
    assert set(found["n"]) == {"Pain", "Widgets"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("PREDICATION.csv.gz", gzip.compress(nlm(ROWS * 50_000).encode())[:-4000], "cut short"),
        ("PREDICATION.sql", dump(ROWS)[:-30], "cut short"),
        ("PREDICATION.csv", "drug,condition\naspirin,pain\n", "not laid out as SemMedDB"),
        ("PREDICATION.csv", "", "is empty"),
        (
            "PREDICATION.csv",
            nlm(ROWS * 10 + [("1", "1", "1", "VERB", *ASPIRIN, *PAIN)] * 9),
            "9 of 59",
        ),
    ],
    ids=["truncated gzip", "truncated dump", "wrong kind", "empty", "many rejected"],
)
def test_a_bad_file_fails_the_source(build, name, content, message):
    with pytest.raises(RefreshError, match=f"{name}.*{message}"):
        build({f"s/{name}": content}, s=SEMMEDDB)
