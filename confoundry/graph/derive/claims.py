"""Literature: from one row per sentence to one relationship per claim."""

from collections.abc import Sequence

from confoundry import sql, tables
from confoundry.graph.schema import GraphTables


def support(evidence: str, keys: str) -> str:
    """A query for how well the rows of `evidence` support each value of `keys`.

    A paper counts once, however many sources have it. Counts without a PMID may describe the very
    papers that another source has, so they are never added to anything: the largest stands.
    """
    return f"""
        WITH by_source AS (
            SELECT {keys}, pmid, source, sum(mentions) AS mentions, min(year) AS year
            FROM {evidence} GROUP BY ALL
        ), by_paper AS (
            SELECT {keys}, pmid, max(mentions) AS mentions, min(year) AS year,
                   bit_or(1::BIGINT << source) AS source_bits
            FROM by_source GROUP BY ALL
        )
        SELECT {keys},
               greatest(sum(if(pmid ISNULL, 0, mentions)), max(if(pmid ISNULL, mentions, 0)))
                   AS mentions,
               greatest(count(pmid), max(if(pmid ISNULL, mentions, 0)))::BIGINT AS citations,
               min(year) AS first_year, max(pmid, 3) AS pmids, bit_or(source_bits) AS source_bits
        FROM by_paper GROUP BY ALL"""


def source_names(sources: Sequence[str]) -> str:
    """SQL for the list of the sources whose bits are set."""
    return f"list_filter({sql.literals(sources)}, lambda name, n: (source_bits >> (n - 1)) & 1 = 1)"


def write(db: sql.Database, graph: GraphTables, sources: Sequence[str]) -> dict[str, int]:
    """Store the claims, and `evidence`: their sentences' rows, sorted for look-up."""
    folder = graph.folder / "evidence"
    db.execute(
        f"CREATE TYPE predicates AS ENUM (SELECT unnest({sql.literals(sorted(tables.PREDICATES))}))"
    )
    sql.append_sorted(
        db,
        folder,
        """
        SELECT predicate::predicates AS predicate, s.concept AS subject, o.concept AS object,
               p.source, p.pmid, coalesce(p.year, papers.year) AS year, sentence_id, mentions
        FROM predications p
        JOIN links s ON s.source = p.source AND s.term = p.subject
        JOIN links o ON o.source = p.source AND o.term = p.object
        LEFT JOIN (SELECT pmid, min(year) AS year FROM papers GROUP BY pmid) papers USING (pmid)
        """,
        "predicate, subject, object",
    )
    evidence = sql.scan(folder)
    found = db.sql(
        f"SELECT predicate, count(*), count(year) FROM {evidence} GROUP BY ALL"
    ).fetchall()
    for predicate, _, _ in found:
        claims = support(f"{evidence} WHERE predicate = '{predicate}'", "subject, object")
        graph.add(
            db,
            predicate,
            f"SELECT *, {source_names(sources)} AS sources FROM ({claims})",
        )
    return {"predications": sum(row[1] for row in found), "dated": sum(row[2] for row in found)}
