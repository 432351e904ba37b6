"""The graph's schema, declared once, and where a release keeps its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from confoundry import sql, tables

# Types are DuckDB's. Each engine translates them.
# `managed` is true on all that Confoundry writes, which tells it from what users add in Neo4j.
CONCEPT = {
    **dict.fromkeys(("id", "name", "kind"), "VARCHAR"),
    "generic": "BOOLEAN",
    "aliases": "VARCHAR[]",
    "alias_ranks": "BIGINT[]",
    "managed": "BOOLEAN",
}
# Neo4j's indexes: each has a kind, a label and properties. Ladybug has only its primary key.
INDEXES = {
    "concept_id": ("unique", "Concept", ["id"]),
    "concept_name": ("range", "Concept", ["name"]),
    "concept_words": ("words", "Concept", ["name", "aliases"]),
    "retired_concept_id": ("range", "RetiredConcept", ["id"]),
}

_EVERY = {"sources": "VARCHAR[]", "managed": "BOOLEAN"}
_CLAIM = {
    "mentions": "BIGINT",
    "citations": "BIGINT",
    "first_year": "BIGINT",
    "pmids": "BIGINT[]",
    **_EVERY,
}
_DRUG_FACT = {
    "evidence": "VARCHAR",
    "evidence_rank": "BIGINT",
    "severity": "VARCHAR",
    "first_date": "VARCHAR",
    **_EVERY,
}
_REPORTS = {
    "cases": "BIGINT",
    **dict.fromkeys(("ror", "ror_lower", "ror_upper", "prr", "prr_lower", "prr_upper"), "DOUBLE"),
    **dict.fromkeys(("ic", "ic_lower", "ebgm"), "DOUBLE"),
    "positive_years": "BIGINT",
    "indication_cases": "BIGINT",
    **_EVERY,
}
_CO_OCCURRENCE = {
    **dict.fromkeys(("joint_count", "first_count", "second_count", "total"), "BIGINT"),
    **dict.fromkeys(("chi_square", "p", "odds_ratio", "phi"), "DOUBLE"),
    **dict.fromkeys(("share_first_earlier", "share_second_earlier"), "DOUBLE"),
    "finding": "VARCHAR",
    "per": "VARCHAR",
    **_EVERY,
}

RELATIONSHIPS = {
    **dict.fromkeys(tables.PREDICATES, _CLAIM),
    **dict.fromkeys(tables.RELATIONS.values(), _DRUG_FACT),
    "REPORTED_WITH": _REPORTS,
    "CO_OCCURS_WITH": _CO_OCCURRENCE,
}


def _table(name: str, columns: Mapping[str, str]) -> tables.Table:
    return tables.Table(name, ",".join(map(" ".join, columns.items())))


# Every co-occurring pair, by concept number. The graph may hold only the largest.
PAIR_PROPERTIES = {name: kind for name, kind in _CO_OCCURRENCE.items() if name != "managed"}
PAIRS = _table("cooccurrence", {"subject": "INTEGER", "object": "INTEGER", **PAIR_PROPERTIES})


@dataclass(frozen=True)
class GraphTables:
    """A release's graph, as Parquet. Every engine is loaded from this."""

    folder: Path

    @property
    def concepts(self) -> Path:
        return self.folder / "nodes"

    def relationships(self, name: str) -> Path:
        return self.folder / "relationships" / name

    def scan(self, name: str) -> str:
        """The rows of `Concept` or of a relationship type, of which there may be none."""
        if name == "Concept":
            folder, columns = self.concepts, CONCEPT
        else:
            ends = {"subject": "VARCHAR", "object": "VARCHAR"}
            folder, columns = self.relationships(name), ends | RELATIONSHIPS[name]
        return _table(folder.name, columns).scan(folder.parent)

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
            f"""SELECT s.id AS subject, o.id AS object, {properties}
                FROM (SELECT *, true AS managed FROM ({query})) r
                JOIN concepts s ON s.concept = r.subject JOIN concepts o ON o.concept = r.object
                ORDER BY r.subject, r.object""",
        ):
            sql.parts(folder)[-1].unlink()

    def counts(self, db: sql.Database) -> dict[str, int]:
        return {name: sql.count(db, self.scan(name)) for name in ("Concept", *self.present())}
