"""The graph's schema, declared once, and where a release keeps its rows."""

from dataclasses import dataclass
from pathlib import Path

from confoundry import sql, tables

# Types are DuckDB's. Each engine translates them.
CONCEPT = {"id": "VARCHAR", "name": "VARCHAR", "kind": "VARCHAR", "generic": "BOOLEAN"}

_CLAIM = {
    "mentions": "BIGINT",
    "citations": "BIGINT",
    "first_year": "BIGINT",
    "pmids": "BIGINT[]",
    "sources": "VARCHAR[]",
}
_DRUG_FACT = {
    "evidence": "VARCHAR",
    "evidence_rank": "BIGINT",
    "severity": "VARCHAR",
    "first_date": "VARCHAR",
    "sources": "VARCHAR[]",
}
_REPORTS = {
    "cases": "BIGINT",
    **dict.fromkeys(("ror", "ror_lower", "ror_upper", "prr", "prr_lower", "prr_upper"), "DOUBLE"),
    **dict.fromkeys(("ic", "ic_lower", "ebgm"), "DOUBLE"),
    "positive_years": "BIGINT",
    "indication_cases": "BIGINT",
    "sources": "VARCHAR[]",
}
_CO_OCCURRENCE = {
    **dict.fromkeys(("joint_count", "first_count", "second_count", "total"), "BIGINT"),
    **dict.fromkeys(("chi_square", "p", "odds_ratio", "phi"), "DOUBLE"),
    **dict.fromkeys(("share_first_earlier", "share_second_earlier"), "DOUBLE"),
    "finding": "VARCHAR",
    "per": "VARCHAR",
    "sources": "VARCHAR[]",
}

RELATIONSHIPS = {
    **dict.fromkeys(tables.PREDICATES, _CLAIM),
    **dict.fromkeys(tables.RELATIONS.values(), _DRUG_FACT),
    "REPORTED_WITH": _REPORTS,
    "CO_OCCURS_WITH": _CO_OCCURRENCE,
}


@dataclass(frozen=True)
class GraphTables:
    """A release's graph, as Parquet. Every engine is loaded from this."""

    folder: Path

    @property
    def concepts(self) -> Path:
        return self.folder / "concepts"

    def relationships(self, name: str) -> Path:
        return self.folder / "relationships" / name

    def present(self) -> list[str]:
        """The relationship types that have rows."""
        return [name for name in RELATIONSHIPS if sql.parts(self.relationships(name))]

    def add(self, db: sql.Database, name: str, query: str) -> None:
        """Store relationships, given with concept numbers in `subject` and `object`."""
        properties = ", ".join(f'r."{k}"::{v} AS "{k}"' for k, v in RELATIONSHIPS[name].items())
        folder = self.relationships(name)
        if not sql.append(
            db,
            folder,
            f"""SELECT s.id AS subject, o.id AS object, {properties} FROM ({query}) r
                JOIN concepts s ON s.concept = r.subject JOIN concepts o ON o.concept = r.object
                ORDER BY r.subject, r.object""",
        ):
            sql.parts(folder)[-1].unlink()

    def counts(self, db: sql.Database) -> dict[str, int]:
        found = {name: self.relationships(name) for name in self.present()}
        return {
            k: sql.count(db, sql.scan(v)) for k, v in {"Concept": self.concepts, **found}.items()
        }
