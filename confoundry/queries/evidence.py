"""The sentences behind the literature's claims about two concepts."""

import logging
import os
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from confoundry import sql, tables
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among
from confoundry.queries.structure import rulings
from confoundry.queries.structure.index import claim_index
from confoundry.queries.years import check_years

log = logging.getLogger(__name__)


def rows(
    subjects: Iterable[int], predicates: Iterable[str], objects: Iterable[int], until: int | None
) -> str:
    """A relation with a row for each time that one of these claims was made."""
    listed = ", ".join(map(sql.literal, predicates)) or "NULL"
    return f"""(FROM evidence WHERE predicate IN ({listed})
                AND subject {among(subjects)} AND object {among(objects)}
                AND {"true" if until is None else f"year <= {int(until)}"})"""


def evidence(
    context: Context,
    subject: Selection,
    object: Selection,
    limit: int | None,
    until: int | None,
    *,
    predicates: Collection[str] = tables.PREDICATES,
    quiet: bool = False,
) -> pd.DataFrame:
    """Newest first. `limit` applies to each predicate, so that a denial is never crowded out."""
    check_years(context, until)
    context.check_server()
    # The rows are sorted by predicate first, so naming those that have any saves reading the rest.
    claims = claim_index(context).among(list({*subject.numbers, *object.numbers}), predicates)
    between = claims["subject"].isin(subject.numbers) & claims["object"].isin(object.numbers)
    claimed = set(claims["predicate"][between])
    found = context.db.execute(
        f"""
        SELECT * FROM (
            SELECT predicate, pmid, year, source, sentence_id, max(mentions) AS mentions,
                   count(*) OVER () AS available
            FROM {rows(subject.numbers, claimed, object.numbers, until)}
            GROUP BY predicate, pmid, year, source, sentence_id)
        QUALIFY row_number() OVER (
            PARTITION BY predicate ORDER BY year DESC, pmid DESC, source, sentence_id
        ) <= {limit or "available"}
        ORDER BY predicate, year DESC, pmid DESC, source, sentence_id
        """
    ).fetchall()
    if found and found[0][-1] > len(found) and not quiet:
        log.warning(
            "These are the newest %s of %s rows. A limit of 0 gives all.",
            len(found),
            f"{found[0][-1]:,}",
        )
    sources = list(context.loads)
    sentences = {
        number: _sentences(load, {row[4] for row in found if row[3] == number} - {None})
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
            for predicate, pmid, year, source, sentence, n, _ in found
        ],
        columns=["predicate", "pmid", "year", "sentence", "mentions", "source"],
    )
    # Two sources may have the very same sentence.
    quoted = frame["sentence"].notna() & frame["pmid"].notna()
    repeated = quoted & frame.duplicated(["predicate", "pmid", "sentence"])
    ruled = rulings.read(context)
    frame["ruling"] = frame["predicate"].map(
        {name: ruled.verdict(subject, name, object) for name in claimed}
    )
    return frame[~repeated].astype({"year": "Int64", "mentions": "int64"}).reset_index(drop=True)


def _sentences(load: Path, ids: set[int]) -> dict[int, str]:
    if not ids or (blocks := _blocks(load)) is None:
        return {}
    wanted = np.array(sorted(ids))
    holds = wanted.searchsorted(blocks["low"]) < wanted.searchsorted(blocks["high"], "right")
    needed = blocks.filter(holds).group_by("part").aggregate([("block", "list")]).to_pydict()
    parts = map((load / tables.SENTENCES.name).joinpath, needed["part"])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pieces = list(pool.map(_read, parts, needed["block_list"]))
    if not pieces:
        return {}
    found = pa.concat_tables(pieces)
    found = found.filter(pc.is_in(found["sentence_id"], pa.array(wanted)))
    return dict(zip(*found.to_pydict().values(), strict=True))


@lru_cache(maxsize=8)
def _blocks(load: Path) -> pa.Table | None:
    """The range of ids in each block of a load's sentences. A load's files never change."""
    parts = [_read(part) for part in sql.parts(load / tables.SENTENCE_BLOCKS.name)]
    return pa.concat_tables(parts).combine_chunks() if parts else None


def _read(part: Path, blocks: list[int] | None = None) -> pa.Table:
    """With none of the threads and buffers that pay only on large reads."""
    with pa.OSFile(str(part)) as source:
        file = pq.ParquetFile(source, pre_buffer=False)
        return file.read_row_groups(blocks or range(file.num_row_groups), use_threads=False)
