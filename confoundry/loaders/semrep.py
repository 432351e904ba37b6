"""SemRep's full fielded output."""

from collections.abc import Iterator
from itertools import count, islice

import pyarrow as pa

from confoundry import tables
from confoundry.errors import SourceError
from confoundry.loaders import literature
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited
from confoundry.loaders.reading.files import File

_FIELDS = {
    "pmid": 1,
    "subject_cui": 8,
    "subject_name": 9,
    "subject_type": 11,
    "subject_genes": 12,
    "subject_gene_names": 13,
    "predicate": 22,
    "negation": 23,
    "object_cui": 28,
    "object_name": 29,
    "object_type": 31,
    "object_genes": 32,
    "object_gene_names": 33,
}
_COLUMNS = [*_FIELDS, "sentence_id", "sentence"]
_RELATION_WIDTH = 41


def run(load: Load) -> None:
    sentence_ids = count()
    batches = (batch for file in load.files for batch in _batches(load, file, sentence_ids))
    load.stage("relation_text", batches, _COLUMNS)
    if not load.account.read:
        raise SourceError(
            f"{load.files[0]} has no SemRep relations. Run SemRep with -F, for full fielded output."
        )
    # SemMedDB joins a CUI and its genes with pipes; doing the same lets the two share terms.
    sides = ", ".join(
        f"""trim(concat_ws('|', {side}_cui, replace({side}_genes, ',', '|')), '|') AS {side},
            if({side}_cui = '', '', {side}_name || '|') || replace({side}_gene_names, ',', '|')
                AS {side}_names"""
        for side in ("subject", "object")
    )
    load.keep(
        "relations",
        f"""(SELECT {sides}, subject_type, object_type, pmid, sentence_id, sentence, file,
                    if(negation = '', '', 'NEG_') || {literature.predicate_name("predicate")}
                        AS predicate FROM relation_text)""",
        literature.semrep_faults("subject", "predicate", "object"),
    )
    # For text that is not from PubMed, SemRep writes 00000000 in place of a PMID.
    load.write(
        tables.PREDICATIONS,
        f"""SELECT subject, predicate, object, nullif({literature.pmid_number("pmid")}, 0) AS pmid,
                   sentence_id, 1 AS mentions FROM relations""",
    )
    literature.write_sentences(
        load, "SELECT DISTINCT sentence_id, sentence FROM relations WHERE sentence_id IS NOT NULL"
    )
    literature.write_semrep_terms(
        load,
        """(SELECT subject AS id, subject_names AS name, subject_type AS semtype, false AS generic,
                   1 AS uses FROM relations
            UNION ALL SELECT object, object_names, object_type, false, 1 FROM relations)""",
    )


def _batches(load: Load, file: File, sentence_ids: Iterator[int]) -> Iterator[pa.Table]:
    delimited.head(file)
    odd: list[str] = []
    rows = _relations(file, sentence_ids, odd)
    while batch := list(islice(rows, 200_000)):
        columns = (pa.array(column, pa.string()) for column in zip(*batch, strict=True))
        yield delimited.labelled(load, file, dict(zip(_COLUMNS, columns, strict=True)))
    load.set_aside_lines(file, odd, f"does not have {_RELATION_WIDTH} fields")


def _relations(
    file: File, sentence_ids: Iterator[int], odd: list[str]
) -> Iterator[list[str | None]]:
    place: list[str] = []
    sentence: list[str | None] = []
    for line in file.lines():
        fields = line.rstrip("\n").split("|")
        if fields[5:6] == ["text"]:
            place, sentence = fields[:5], [str(next(sentence_ids)), "|".join(fields[8:])]
        elif fields[5:6] == ["relation"] and len(fields) == _RELATION_WIDTH:
            values = [fields[at] for at in _FIELDS.values()]
            yield [*values, *(sentence if fields[:5] == place else (None, None))]
        elif fields[5:6] != ["entity"] and "relation" in fields:
            odd.append(line.rstrip("\n"))
