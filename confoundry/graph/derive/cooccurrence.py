"""CO_OCCURS_WITH: how often two concepts are recorded for one patient, or in one note."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from confoundry import sql, tables
from confoundry.analysis.signals import association
from confoundry.graph.derive.claims import source_names
from confoundry.graph.schema import PAIRS, GraphTables

# The embedded engine builds a relationship type in memory, and 27 million pairs do not fit.
MOST_IN_GRAPH = 4_000_000
_SMALL = tables.SMALLEST_SHOWN_COUNT


def write(
    db: sql.Database, patients: sql.Patients, graph: GraphTables, sources: Sequence[str], per: str
) -> int:
    """Store every pair in `cooccurrence`, and return how many were too many for the graph."""
    folder = graph.folder / PAIRS.name
    for pairs in _own_pairs(patients, graph.folder, per):
        _store(db, folder, sources, pairs, per)
    for pairs in _published_pairs(db, graph.folder):
        _store(db, folder, sources, pairs, "published")
    rows = PAIRS.scan(graph.folder)
    size = "greatest(joint_count, first_count::DOUBLE * second_count / total)::BIGINT"
    smallest = sql.scalar(
        db,
        f"""SELECT coalesce(max(size) + 1, 0) FROM (
                SELECT {size} AS size, sum(count(*)) OVER (ORDER BY size DESC) AS pairs FROM {rows}
                GROUP BY size) WHERE pairs > {MOST_IN_GRAPH}""",
    )
    graph.add(db, "CO_OCCURS_WITH", f"FROM {rows} WHERE {size} >= {smallest}")
    return sql.count(db, rows) - sql.count(db, graph.scan("CO_OCCURS_WITH"))


def _published_pairs(db: sql.Database, folder: Path) -> Iterator[dict[str, np.ndarray]]:
    """The pairs in published tables that the workspace's own patients cannot show."""
    if not sql.count(db, "pair_counts"):
        return
    # Counts for two codes of one concept cannot be added, so the largest stands.
    db.execute(
        f"""
        CREATE TEMP TABLE published AS
        WITH whole AS (FROM links QUALIFY count(*) OVER (PARTITION BY source, term) = 1)
        SELECT DISTINCT ON (subject, object) * FROM (
            SELECT least(s.concept, o.concept) AS subject, greatest(s.concept, o.concept) AS object,
                   joint_count AS a, total, 1::BIGINT << p.source AS source_bits,
                   if(s.concept < o.concept, first_count, second_count)::DOUBLE AS first,
                   if(s.concept < o.concept, second_count, first_count)::DOUBLE AS second
            FROM pair_counts p JOIN whole s ON s.source = p.source AND s.term = p.subject
            JOIN whole o ON o.source = p.source AND o.term = p.object WHERE s.concept <> o.concept
        ) ANTI JOIN {PAIRS.scan(folder)} USING (subject, object)
        ORDER BY subject, object, a DESC, total DESC, first, second, source_bits
        """
    )
    for batch in sql.slices(db, "published"):
        pairs = {name: np.ma.filled(column, np.nan) for name, column in batch.items()}
        counts = (pairs.pop(name)[None] for name in ("a", "first", "second", "total"))
        yield pairs | association.stratified(*counts)


def _own_pairs(db: sql.Patients, folder: Path, per: str) -> Iterator[dict[str, np.ndarray]]:
    """Each population is a stratum, so that differences between hospitals make no association."""
    rows = "affirmed" if per == "note" else sql.scan(folder / "first_events")
    db.execute(
        f"""CREATE TEMP TABLE frequent AS
            SELECT concept, (row_number() OVER (ORDER BY concept) - 1)::INTEGER AS position
            FROM {rows} GROUP BY concept
            HAVING count({"DISTINCT" * (per == "note")} person) >= {_SMALL}"""
    )
    concepts = db.sql("SELECT concept FROM frequent ORDER BY concept").fetchnumpy()["concept"]
    if len(concepts) < 2:
        return
    # It is slow to import, and most workspaces have no patients.
    from confoundry.analysis.signals import pairs
    from confoundry.graph.derive import strata

    if per == "note":
        units = "numbered_notes JOIN persons USING (person)"
        undated = f"({pairs.NO_DATE})::INTEGER"
        facts = f"SELECT DISTINCT note AS unit, person, concept, {undated} AS day FROM {rows}"
    else:
        units = "persons"
        facts = f"SELECT person AS unit, person, concept, {strata.DAY} AS day FROM {rows}"
    populations = db.sql(
        f"""FROM (SELECT population, count(*) AS total FROM {units} GROUP BY ALL)
            JOIN (SELECT population, bit_or(1::BIGINT << source) AS bits FROM populations
                  GROUP BY ALL) USING (population) ORDER BY population"""
    ).fetchall()
    each, bits = [], []
    for population, total, source_bits in populations:
        cells = f"SELECT unit, position, day FROM ({facts}) JOIN frequent USING (concept)"
        if len(populations) > 1:
            members = f"FROM persons WHERE population = {sql.literal(population)}"
            cells += f" SEMI JOIN ({members}) USING (person)"
        each.append(strata.of(db, cells, concepts=len(concepts), total=total))
        bits.append(source_bits)
    for block in pairs.count(each, fewest=_SMALL):
        counted = block.total > 0
        yield {
            "subject": concepts[block.subject],
            "object": concepts[block.object],
            "source_bits": np.array(bits) @ counted,
            "earlier": block.earlier,
            "later": block.later,
            **association.stratified(block.joint, block.first, block.second, block.total),
        }


def _store(
    db: sql.Database,
    folder: Path,
    sources: Sequence[str],
    pairs: dict[str, np.ndarray],
    per: str,
) -> None:
    columns = {name: pa.array(column, from_pandas=True) for name, column in pairs.items()}
    zeros = pa.repeat(0, len(pairs["subject"]))
    db.register("measured", pa.table({"earlier": zeros, "later": zeros} | columns))
    unordered = (
        f"earlier + later = 0 OR {_any_small('earlier', 'later', 'joint_count - earlier - later')}"
    )
    # Any cell of the 2x2 table can be worked out from the counts shown, so none may be small.
    cells = (
        *("joint_count", "first_count - joint_count", "second_count - joint_count"),
        "total - first_count - second_count + joint_count",
    )
    shown = f"""
        SELECT * REPLACE (({sql.literals(association.FINDINGS)})[finding + 1] AS finding),
               '{per}' AS per, {source_names(sources)} AS sources,
               if({unordered}, NULL, earlier / joint_count) AS share_first_earlier,
               if({unordered}, NULL, later / joint_count) AS share_second_earlier
        FROM measured WHERE ({_any_small(*cells)}) IS NOT TRUE"""
    sql.append(db, folder, PAIRS.conform(shown))


def _any_small(*counts: str) -> str:
    return " OR ".join(f"{count} BETWEEN 1 AND {_SMALL - 1}" for count in counts)
