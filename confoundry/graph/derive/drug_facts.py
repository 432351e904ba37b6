"""Drug knowledge: one relationship per drug, relation and condition, at its strongest evidence."""

from collections.abc import Sequence

from confoundry import sql, tables
from confoundry.graph.derive.claims import source_names
from confoundry.graph.schema import GraphTables


def write(db: sql.Database, graph: GraphTables, sources: Sequence[str]) -> None:
    for relation, name in tables.RELATIONS.items():
        graph.add(
            db,
            name,
            f"""
            SELECT *, {source_names(sources)} AS sources FROM (
                SELECT d.concept AS subject, c.concept AS object,
                       arg_min(evidence, (evidence_rank, evidence)) AS evidence,
                       min(evidence_rank) AS evidence_rank,
                       arg_min(severity, (evidence_rank, evidence, severity)) AS severity,
                       min(date) AS first_date, bit_or(1::BIGINT << f.source) AS source_bits
                FROM drug_facts f
                JOIN links d ON d.source = f.source AND d.term = f.drug
                JOIN links c ON c.source = f.source AND c.term = f.condition
                WHERE relation = '{relation}' GROUP BY ALL)
            """,
        )
