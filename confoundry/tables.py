"""The tables that loaders write. They are the record: everything else is rebuilt from them.

A *term* is a source's own handle for a thing: a CUI, an OMOP id, a name. Facts refer to terms,
and linking later decides which terms are the same concept.
"""

from dataclasses import dataclass
from pathlib import Path

from confoundry import sql

FORMAT_VERSION = 1

# Patient counts below this, other than zero, never reach the graph.
SMALLEST_SHOWN_COUNT = 5

# Twenty times the highest real PMID, so that no simulated citation leads to a real paper.
FIRST_SIMULATED_PMID = 900_000_000

_ASSERTED = """
    ADMINISTERED_TO AFFECTS ASSOCIATED_WITH AUGMENTS CAUSES COEXISTS_WITH COMPARED_WITH COMPLICATES
    CONVERTS_TO DIAGNOSES DIFFERENT_FROM DIFFERENT_THAN DISRUPTS HIGHER_THAN INHIBITS INTERACTS_WITH
    ISA LOCATION_OF LOWER_THAN MANIFESTATION_OF MEASUREMENT_OF MEASURES METHOD_OF OCCURS_IN PART_OF
    PRECEDES PREDISPOSES PREVENTS PROCESS_OF PRODUCES SAME_AS STIMULATES TREATS USES
"""
PREDICATES = (
    *(denial + name for name in _ASSERTED.split() for denial in ("", "NEG_")),
    "INDEXED_AS_INDUCING",
)

RELATIONS = {
    "indication": "INDICATED_FOR",
    "adverse_effect": "HAS_ADVERSE_EFFECT",
    "contraindication": "CONTRAINDICATED_IN",
}

# Where sources disagree evenly about a concept's kind, the earlier one here wins.
KINDS = (
    "drug",
    "disorder",
    "gene",
    "chemical",
    "procedure",
    "physiology",
    "organism",
    "anatomy",
    "population",
    "other",
)


@dataclass(frozen=True)
class Table:
    name: str
    columns: str

    @property
    def empty(self) -> str:
        """A query with this table's columns and no rows."""
        pairs = (column.split() for column in self.columns.split(","))
        nulls = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in pairs)
        return f"SELECT {nulls} WHERE false"

    def conform(self, query: str) -> str:
        """`query` with this table's column order and types, and NULL for the columns it lacks."""
        pairs = (column.split() for column in self.columns.split(","))
        casts = ", ".join(f'"{name}"::{kind} AS "{name}"' for name, kind in pairs)
        return f"SELECT {casts} FROM (({self.empty}) UNION ALL BY NAME ({query}))"

    def scan(self, *loads: Path) -> str:
        """This table's rows in the given load folders, as a relation."""
        folders = [load / self.name for load in loads]
        return sql.scan(*folders) if sql.parts(*folders) else f"({self.empty})"


# `uses` counts the rows that name the term. A vocabulary's unused terms have 0 and make no node.
TERMS = Table(
    "terms",
    "term VARCHAR, system VARCHAR, code VARCHAR, name VARCHAR, kind VARCHAR, generic BOOLEAN,"
    "uses BIGINT",
)
SYNONYMS = Table("synonyms", "term VARCHAR, name VARCHAR")
# Other codes for the same thing. A retired CUI is a code, in the system UMLS, of its successor.
CODES = Table("codes", "term VARCHAR, system VARCHAR, code VARCHAR")
# A product is replaced by its ingredients, a list of genes by its members. A term that is its own
# part is known to be an ingredient. A `weak` row holds only if nothing else places the term.
PARTS = Table("parts", "term VARCHAR, part VARCHAR, weak BOOLEAN")
ANCESTORS = Table("ancestors", "term VARCHAR, ancestor VARCHAR")

PREDICATIONS = Table(
    "predications",
    "subject VARCHAR, predicate VARCHAR, object VARCHAR, pmid INTEGER, year SMALLINT,"
    "sentence_id BIGINT, mentions INTEGER",
)
PAPERS = Table("papers", "pmid INTEGER, year SMALLINT")
SENTENCES = Table("sentences", "sentence_id BIGINT, sentence VARCHAR")
SENTENCE_BLOCKS = Table("sentence_blocks", "part VARCHAR, block INTEGER, low BIGINT, high BIGINT")

# Rank 1 is the strongest evidence.
DRUG_FACTS = Table(
    "drug_facts",
    "drug VARCHAR, relation VARCHAR, condition VARCHAR, evidence VARCHAR, evidence_rank INTEGER,"
    "severity VARCHAR, date DATE",
)

# Of two versions of a case, the one with the larger `version` is the later.
CASES = Table(
    "cases",
    "case_id BIGINT, version BIGINT, received DATE, year SMALLINT, event_date DATE,"
    "event_date_precision VARCHAR, age FLOAT, sex VARCHAR",
)
_CASE = "case_id BIGINT, year SMALLINT, term VARCHAR"
CASE_DRUGS = Table("case_drugs", f"{_CASE}, role VARCHAR, drug_seq BIGINT")
CASE_REACTIONS = Table("case_reactions", _CASE)
CASE_INDICATIONS = Table("case_indications", f"{_CASE}, drug_seq BIGINT")
DELETED_CASES = Table("deleted_cases", "case_id BIGINT")

PEOPLE = Table("people", "patient VARCHAR, sex VARCHAR, birth_year SMALLINT, death_date DATE")
# A missing end of a period is inferred from the population's records.
PERIODS = Table("periods", "patient VARCHAR, first_day DATE, last_day DATE")
EVENTS = Table("events", "patient VARCHAR, term VARCHAR, date DATE, dose FLOAT, dose_unit VARCHAR")
# A note has its text, or else mentions that another program extracted.
NOTES = Table("notes", "note VARCHAR, patient VARCHAR, date DATE, text VARCHAR")
ASSERTIONS = ("negated", "historical", "hypothetical", "other_person")
MENTIONS = Table(
    "mentions",
    "note VARCHAR, start INTEGER, term VARCHAR, " + ", ".join(f"{a} BOOLEAN" for a in ASSERTIONS),
)
PAIR_COUNTS = Table(
    "pair_counts",
    "subject VARCHAR, object VARCHAR, joint_count BIGINT, first_count BIGINT, second_count BIGINT,"
    "total BIGINT",
)

REJECTED = Table("rejected", "file VARCHAR, reason VARCHAR, row VARCHAR")

# The tables that stay on Spark, for a source with an engine.
CLINICAL = (PEOPLE, PERIODS, EVENTS)
# And those of a release.
PATIENT_VIEWS = ("people", "periods", "first_events")
RECORD = (
    *(TERMS, SYNONYMS, CODES, PARTS, ANCESTORS),
    *(PREDICATIONS, PAPERS, DRUG_FACTS),
    *(CASES, CASE_DRUGS, CASE_REACTIONS, CASE_INDICATIONS, DELETED_CASES),
    *(*CLINICAL, NOTES, MENTIONS, PAIR_COUNTS),
)
