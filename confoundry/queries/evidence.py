"""The sentences behind the literature's claims about two concepts."""

import logging
from itertools import groupby
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from confoundry import sql, tables
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among
from confoundry.queries.structure import rulings
from confoundry.queries.years import check_years

log = logging.getLogger(__name__)


def evidence(
    context: Context,
    subject: Selection,
    object: Selection,
    limit: int | None,
    until: int | None,
    *,
    quiet: bool = False,
) -> pd.DataFrame:
    """Newest first. `limit` applies to each predicate, so that a denial is never crowded out."""
    check_years(context, until)
    claims = context.match("evidence", subject=subject.ids, object=object.ids)["claim"]
    predicates = {claim["type"] for claim in claims} & set(tables.PREDICATES)
    rows = context.db.sql(
        f"""
        SELECT * FROM (
            SELECT predicate, pmid, year, source, sentence_id, max(mentions) AS mentions,
                   count(*) OVER () AS available
            FROM evidence WHERE predicate IN ({", ".join(map(sql.literal, predicates)) or "NULL"})
                AND subject {among(subject.numbers)} AND object {among(object.numbers)}
                AND {"true" if until is None else f"year <= {int(until)}"}
            GROUP BY predicate, pmid, year, source, sentence_id)
        QUALIFY row_number() OVER (
            PARTITION BY predicate ORDER BY year DESC, pmid DESC, source, sentence_id
        ) <= {limit or "available"}
        ORDER BY predicate, year DESC, pmid DESC, source, sentence_id
        """
    ).fetchall()
    if rows and rows[0][-1] > len(rows) and not quiet:
        log.warning(
            "These are the newest %s of %s rows. A limit of 0 gives all.",
            len(rows),
            f"{rows[0][-1]:,}",
        )
    sources = list(context.loads)
    sentences = {
        number: _sentences(context.db, load, {row[4] for row in rows if row[3] == number} - {None})
        for number, load in enumerate(context.loads.values())
    }
    frame = pd.DataFrame(
        [
            (
                predicate,
                pmid and str(pmid),
                year,
                sentences[source].get(sentence),
                n,
                sources[source],
            )
            for predicate, pmid, year, source, sentence, n, _ in rows
        ],
        columns=["predicate", "pmid", "year", "sentence", "mentions", "source"],
    )
    # Two sources may have the very same sentence.
    quoted = frame["sentence"].notna() & frame["pmid"].notna()
    repeated = quoted & frame.duplicated(["predicate", "pmid", "sentence"])
    ruled = rulings.read(context)
    frame["ruling"] = frame["predicate"].map(
        {name: ruled.verdict(subject, name, object) for name in predicates}
    )
    return frame[~repeated].astype({"year": "Int64", "mentions": "int64"}).reset_index(drop=True)


def _sentences(db: sql.Database, load: Path, ids: set[int]) -> dict[int, str]:
    if not ids:
        return {}
    wanted = pa.array(sorted(ids), pa.int64())
    db.register("wanted", pa.table({"id": wanted}))
    blocks = db.sql(
        f"""SELECT DISTINCT part, block FROM {tables.SENTENCE_BLOCKS.scan(load)}
            JOIN wanted ON id BETWEEN low AND high ORDER BY ALL"""
    ).fetchall()
    found: dict[int, str] = {}
    for part, group in groupby(blocks, key=lambda row: row[0]):
        with pq.ParquetFile(load / tables.SENTENCES.name / part) as file:
            rows = file.read_row_groups([block for _, block in group], use_threads=False)
        rows = rows.filter(pc.is_in(rows["sentence_id"], wanted))
        found |= zip(*rows.to_pydict().values(), strict=True)
    return found
