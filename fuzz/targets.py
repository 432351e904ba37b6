"""Each target parses a damaged sample. It may be refused, but no row may go missing."""

import re
from functools import cache

import pyarrow as pa

from confoundry import sql, tables
from confoundry.text.mentions import Extractor
from confoundry.workspace import config
from tests.loaders.direct import load

ROWS = range(12)
NOTE = """FAMILY HISTORY: Mom had gout.\r\n\r\nDr. A's pt denies fever, chest pain or rash (2.5).
? gout. If fever: call. PMH:\n- Rash resolved 3 years ago; no gout but chest pain’s worse."""  # noqa: RUF001
SETTINGS = r"""simulated = true
concept_sets = { "GI bleed" = ["a", "b"] }
graph = { uri = "neo4j://localhost:7687", database = "d" }
cooccurrence.per = "note"
[sources]
a = { kind = "faers", quarters = "2020Q1-2021Q2", max_rejected = 0.1 }
b = { kind = "notes", path = ["n"], file_pattern = '(?P<patient>\d{1,9})', encoding = "cp1252" }
c = { kind = "cooccurrence", url = "https://localhost/c", total = 5, only = { x = "1" } }
d = { kind = "omop", engine = "local[2]", path = "cdm", scratch = "s" }
"""


def written(loaded, table):
    return sql.count(loaded.db, table.scan(loaded.folder))


def check_account(loaded, table, rows, content):
    """Every row that the damage spared was read, and every row that was kept is stored."""
    assert loaded.account.read >= sum(row.encode() in content for row in rows), content
    assert loaded.account.kept == written(loaded, table), content
    assert loaded.account.rows_rejected == written(loaded, tables.REJECTED), content


def dump(folder, damage):
    rows = [
        rf"({n},{n},'1{n}','TREATS','{n}','a\'s),(\\','phsu',1,'C0000009|5','b|c','dsyn',1)"
        for n in ROWS
    ]
    content = damage(
        f"-- A dump\nINSERT INTO `P` VALUES {','.join(rows[:6])};\n"
        + "INSERT INTO `P` VALUES\n"
        + ",\n".join(rows[6:])
        + ";\nUNLOCK TABLES;\n"
    )
    loaded = load(folder, "semmeddb", {"predication.sql": content}, max_rejected=1)
    check_account(loaded, tables.PREDICATIONS, rows, content)


def semrep(folder, damage):
    side = "1|1|C0000001|a|phsu|phsu|5|g|a||||1000|1|2"
    place = "SE|12||ab|1"
    rows = [f"{place}|relation|{side}|VERB|TREATS||{n}|4|{side}" for n in ROWS]
    content = damage("\n".join([f"{place}|text|0|9|A | b.", f"{place}|entity|C0000001|a", *rows]))
    loaded = load(folder, "semrep", {"out.txt": content}, max_rejected=1)
    check_account(loaded, tables.PREDICATIONS, rows, content)


def table(folder, damage):
    rows = [f'a{n},TREATS,"b, c",{n + 1},2001,"It said ""so""."' for n in ROWS]
    content = b"subject,predicate,object,count,year,sentence\n" + damage("\n".join(rows))
    loaded = load(folder, "triples", {"t.csv": content}, max_rejected=1)
    check_account(loaded, tables.PREDICATIONS, rows, content)


def faers(folder, damage):
    headers = {
        "DEMO": "primaryid$caseid$caseversion$event_dt$fda_dt$age$age_cod$sex",
        "DRUG": "primaryid$drug_seq$role_cod$drugname$prod_ai",
        "REAC": "primaryid$pt",
    }
    values = ("{}$1$202001$20200203$61$YR$F", "1$PS$ASPIRIN 5 MG (X)$A\\B", "Rash")
    contents, spared = {}, 0
    for (name, header), rest in zip(headers.items(), values, strict=True):
        rows = [f"{1000000 + n}${rest.format(n)}\n" for n in ROWS]
        content = contents[f"{name}20Q1.txt"] = f"{header}\n".encode() + damage("".join(rows))
        spared += sum(f"\n{row}".encode() in content for row in rows)
    loaded = load(folder, "faers", contents, max_rejected=1)
    assert loaded.account.read >= spared, contents
    assert loaded.account.rows_rejected == written(loaded, tables.REJECTED), contents
    assert loaded.account.kept >= written(loaded, tables.CASES), contents


def notes(folder, sample, damage):
    contents = {"1_20200102.txt": damage(sample), "2_20200102.txt": sample}
    pattern = r"(?P<patient>\d)_(?P<date>\d{8})"
    return load(folder, "notes", contents, file_pattern=pattern, max_rejected=1)


def note_files(folder, damage):
    check_account(notes(folder, NOTE, damage), tables.NOTES, [], b"")


def clamp(folder, damage):
    rows = [f"a\tb\t{n}-9\tx\ty\tC0000001\tz\tw\tTrue\t\tNEG=[no]\n" for n in ROWS]
    check_account(
        notes(folder, "".join(rows), damage), tables.MENTIONS, rows, damage("".join(rows))
    )


@cache
def extractor():
    return Extractor(pa.table({"key": ["chest pain", "fever", "gout"], "capitals": [False] * 3}))


def context(folder, damage):
    """A note gives the same mentions beside others as alone, and each spans its own words."""
    note = damage(NOTE).decode(errors="surrogateescape")
    alone = extractor().extract([note]).drop(["text"]).to_pylist()
    together = extractor().extract(["No", note, "ruled out"]).drop(["text"]).to_pylist()
    assert alone == together, ascii(note)
    for mention in alone:
        assert re.match("[cfg]", note[mention["start"] : mention["end"]], re.I), ascii(note)


def settings(folder, damage):
    (folder / config.FILE_NAME).write_bytes(damage(SETTINGS))
    config.read(folder)


TARGETS = {
    f.__name__: f for f in (faers, dump, semrep, table, note_files, clamp, context, settings)
}
