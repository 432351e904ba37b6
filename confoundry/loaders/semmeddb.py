"""SemMedDB's tables, as CSV or as MySQL dumps."""

import re
from collections.abc import Iterator, Sequence
from statistics import mode

import pyarrow as pa

from confoundry import tables
from confoundry.errors import SourceError
from confoundry.loaders import literature
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited, files, mysql_dump
from confoundry.loaders.reading.files import File

_PREDICATION = """predication_id sentence_id pmid predicate subject_cui subject_name subject_semtype
    subject_novelty object_cui object_name object_semtype object_novelty"""
_CITATIONS = "pmid issn dp edat pyear"
_GENERIC_CONCEPT = "concept_id cui preferred_name"
_SENTENCE_CSV = "sentence_id pmid type number sent_start_index sentence"
_SENTENCE_DUMP = """sentence_id pmid type number sent_start_index sent_end_index section_header
    normalized_section_header sentence"""


def run(load: Load) -> None:
    found = {
        table: files.named(
            load.files, rf"(.*[^a-z])?{table}s?(?!_aux)([^a-z].*)?\.(csv|tsv|txt|sql)"
        )
        for table in ("predication", "citation", "generic_concept", "sentence")
    }
    if len(load.files) == 1 and not any(found.values()):
        found["predication"] = list(load.files)
    if not found["predication"]:
        files.require(load.files, "predication", "PREDICATION table")

    load.stage("generic", _rows(load, found["generic_concept"], _GENERIC_CONCEPT, ["cui"]), ["cui"])
    _load_predications(load, found["predication"])
    for batch in _rows(load, found["citation"], _CITATIONS, ["pmid", "pyear"]):
        load.db.register("citations", batch)
        load.write(
            tables.PAPERS,
            f"""SELECT {literature.pmid_number("pmid")} AS pmid,
                       nullif(try_cast(pyear AS SMALLINT), 0) AS year FROM citations""",
        )
    for file in found["sentence"]:
        layout = _SENTENCE_DUMP if file.name.endswith(".sql") else _SENTENCE_CSV
        for batch in _rows(load, [file], layout, ["sentence_id", "sentence"]):
            load.db.register("sentence_text", batch)
            faults = {"the sentence id is not a number": "try_cast(sentence_id AS BIGINT) IS NULL"}
            load.keep("sentences", "sentence_text", faults)
            literature.write_sentences(load, "SELECT sentence_id, sentence FROM sentences")


def _load_predications(load: Load, predications: Sequence[File]) -> None:
    db = load.db
    db.execute(
        """CREATE TEMP TABLE seen (id VARCHAR, name VARCHAR, semtype VARCHAR, novelty VARCHAR,
                                   uses BIGINT)"""
    )
    faults = {
        **literature.semrep_faults("subject_cui", "upper(predicate)", "object_cui"),
        "the PMID is not a number": f"{literature.pmid_number('pmid')} IS NULL",
    }
    for batch in _rows(load, predications, _PREDICATION, _PREDICATION.split()[1:]):
        db.register("predication_text", batch)
        load.keep("sound", "predication_text", faults)
        load.write(
            tables.PREDICATIONS,
            f"""SELECT subject_cui AS subject, upper(predicate) AS predicate, object_cui AS object,
                       {literature.pmid_number("pmid")} AS pmid,
                       try_cast(sentence_id AS BIGINT) AS sentence_id, 1 AS mentions
                FROM sound""",
        )
        for side in ("subject", "object"):
            db.execute(
                f"""INSERT INTO seen SELECT {side}_cui, {side}_name, {side}_semtype, {side}_novelty,
                    count(*) FROM sound GROUP BY ALL"""
            )
    literature.write_semrep_terms(
        load,
        """(SELECT id, name, semtype, sum(uses) AS uses,
                   novelty = '0' OR split_part(id, '|', 1) IN (SELECT cui FROM generic) AS generic
            FROM seen GROUP BY ALL)""",
    )


def _rows(
    load: Load, sources: Sequence[File], layout: str, wanted: Sequence[str]
) -> Iterator[pa.Table]:
    """The `wanted` columns, found by the file's own header or else by NLM's `layout`."""
    for file in sources:
        if file.name.endswith(".sql"):
            header = mysql_dump.declared_columns(file)
            width = len(header) or mysql_dump.width(file)
            positions = _positions(file, header or layout.split()[:width], wanted)
            yield from mysql_dump.read(load, file, width, positions)
            continue
        lines = delimited.head(file)
        sample = "".join(lines)
        separator = max(",\t;", key=lambda each: sum(each in line for line in lines))
        if sample.count("\t") >= (len(layout.split()) - 1) * len(lines):
            separator = "\t"
        quoted = separator != "\t" or '"\t' in sample
        dialect = delimited.Dialect(separator, '"' if quoted else None, "\\")
        rows = [[cell.strip().lower() for cell in row] for row in dialect.rows(lines)]
        at = next((at for at, row in enumerate(rows) if wanted[0] in row or "pmid" in row), None)
        widths = [len(row) for row in rows if any(row)] or [0]
        width = mode(widths) if at is None else len(rows[at])
        header = rows[at] if at is not None else layout.split()[:width]
        if at is None and not any(re.fullmatch(r"\d+", row[0]) for row in rows if row):
            header = []
        positions = _positions(file, header, wanted)
        yield from delimited.read(
            load, file, dialect, width, positions, skip=0 if at is None else at + 1
        )


def _positions(file: File, header: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    if missing := [name for name in wanted if name not in header]:
        raise SourceError(
            f"{file} is not laid out as SemMedDB's table of that name: it has no column "
            f'{missing[0].upper()}. Use NLM\'s file, or kind = "triples" for a table of your own.'
        )
    return {name: header.index(name) for name in wanted}
