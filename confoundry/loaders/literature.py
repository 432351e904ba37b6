"""What the literature loaders share: predicates, PMIDs, SemRep's ids and stored sentences."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from confoundry import sql, tables
from confoundry.loaders.load import Load
from confoundry.loaders.semantic_types import kind_of

UNKNOWN_PREDICATE = "the predicate is not one of SemMedDB's"
# Small blocks let a claim's sentences be fetched from hundreds of millions without a scan.
_BLOCK_ROWS = 1024
_PART_ROWS = 128 * _BLOCK_ROWS


def predicate_name(text: str) -> str:
    """SQL for a predicate in our spelling. SemRep's (SPEC) and (INFER) marks are dropped."""
    return (
        rf"regexp_replace(regexp_replace(upper(trim({text})), '\(\w+\)$', ''), '[ -]+', '_', 'g')"
    )


def is_predicate(name: str) -> str:
    return f"coalesce({name} IN ({', '.join(map(sql.literal, tables.PREDICATES))}), false)"


def pmid_number(text: str) -> str:
    """SQL for the number in "21975581", "21975581 [2]" or "PMID:21975581". NULL for other text."""
    pattern = r"(?i)^\s*(?:pmid:?\s*)?(\d+)(?:\.0|\s*\[\d+\])?\s*$"
    spelled = f"try_cast(regexp_extract({text}, '{pattern}', 1) AS INTEGER)"
    # Matching is several times faster than extracting, which tells on 130 million rows.
    return rf"if(regexp_full_match({text}, '\d+'), try_cast({text} AS INTEGER), {spelled})"


def semrep_faults(subject: str, predicate: str, object: str) -> dict[str, str]:
    """An id is a CUI or an Entrez id, or several joined by pipes."""
    ids = r"'\|*(C\d{7}|\d+)(\|+(C\d{7}|\d+|None))*\|*'"
    return {
        UNKNOWN_PREDICATE: f"NOT {is_predicate(predicate)}",
        "an id is neither a CUI nor an Entrez id": (
            f"NOT (regexp_full_match({subject}, {ids}) AND regexp_full_match({object}, {ids}))"
        ),
    }


def write_semrep_terms(load: Load, seen: str) -> None:
    """Write the terms for `seen` (id, name, semtype, generic, uses), whose ids may be piped.

    A CUI followed by Entrez ids is one concept. Several CUIs, or several genes and no CUI, are a
    list, and the claim holds for each.
    """
    load.db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE whole AS
        SELECT id AS term, min(name) AS name, {kind_of("string_agg(semtype)")} AS kind,
               bool_or(generic) AS generic, sum(uses) AS uses
        FROM {seen} GROUP BY id;

        CREATE OR REPLACE TEMP TABLE pieces AS
        SELECT *, if(code ^@ 'C', 'UMLS', 'ENTREZ') AS system,
               code ^@ 'C' OR NOT contains(term, 'C') AS stands,
               count(*) FILTER (stands) OVER (PARTITION BY term) AS standing,
               count(*) OVER (PARTITION BY term) AS pieces
        FROM (SELECT * EXCLUDE (name), unnest(split(term, '|')) AS code,
                     unnest(split(name, '|')) AS name FROM whole)
        WHERE code NOT IN ('', 'None')
        """
    )
    load.write(
        tables.TERMS,
        """
        SELECT term, system, code, nullif(name, '') AS name, kind, generic, uses
        FROM pieces WHERE stands AND standing = 1
        UNION ALL SELECT DISTINCT term || '#' || code, system, code, nullif(name, ''), kind,
                                  generic, 0
        FROM pieces WHERE stands AND standing > 1
        UNION ALL SELECT DISTINCT term, 'LIST', term, NULL, kind, generic, uses
        FROM pieces WHERE standing > 1
        """,
    )
    load.write(
        tables.PARTS,
        "SELECT term, term || '#' || code AS part FROM pieces WHERE stands AND standing > 1",
    )
    load.write(
        tables.CODES, "SELECT term, system, code FROM pieces WHERE NOT stands AND pieces = 2"
    )


def write_sentences(load: Load, query: str) -> None:
    """Store rows of (sentence_id, sentence), with an index of the ids that each block holds."""
    rows = load.db.sql(f"{tables.SENTENCES.conform(query)} ORDER BY sentence_id").to_arrow_reader(
        _PART_ROWS
    )
    blocks = []
    for batch in rows:
        part = sql.next_part(load.folder / tables.SENTENCES.name)
        pq.write_table(
            pa.table(batch), part, _BLOCK_ROWS, use_dictionary=False, write_statistics=False
        )
        for block, start in enumerate(range(0, len(batch), _BLOCK_ROWS)):
            ids = pc.min_max(batch["sentence_id"].slice(start, _BLOCK_ROWS)).as_py()
            blocks.append(
                {"part": part.name, "block": block, "low": ids["min"], "high": ids["max"]}
            )
    if blocks:
        load.db.register("blocks", pa.Table.from_pylist(blocks))
        load.write(tables.SENTENCE_BLOCKS, "FROM blocks")
