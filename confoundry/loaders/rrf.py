"""The UMLS Metathesaurus and RxNorm, in NLM's Rich Release Format."""

from collections.abc import Mapping

from confoundry import names, sql, tables
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited, files
from confoundry.loaders.semantic_types import kind_of

_ATOMS = {
    "id": 0,
    "language": 1,
    "status": 2,
    "form": 4,
    "preferred": 6,
    "sab": 11,
    "tty": 12,
    "code": 13,
    "name": 14,
    "suppress": 16,
}
_RELATIONS = {"one": 0, "other": 4, "sab": 10}

# From each RxNorm term type, the related types that are one step nearer the ingredient.
_TOWARDS_INGREDIENT = {
    "PIN": "IN",
    "MIN": "IN PIN",
    "BN": "IN",
    "SCDC": "IN",
    "SCDF": "IN",
    "SCDG": "IN",
    "SCDFP": "SCDF",
    "SCDGP": "SCDG",
    "SCD": "SCDC",
    "SBD": "SCD",
    "SBDC": "SCDC",
    "SBDF": "SCDF",
    "SBDFP": "SBDF",
    "SBDG": "SCDG",
    "GPCK": "SCD",
    "BPCK": "SBD SCD",
}
_DRUG_TYPES = sql.literals(["IN", *_TOWARDS_INGREDIENT])
# One code often names several concepts, and belongs to the one that has its heading.
_HEADING_TYPES = sql.literals(["MH", "NM", "PT", "HT", "FN", "IN"])


def run_umls(load: Load) -> None:
    _read_atoms(load, "mrconso", r"C\d{7}")
    _stage(load, "types", "mrsty", {"id": 0, "tui": 1})
    _stage(load, "retired", "mrcui", {"old": 0, "relation": 2, "new": 5})
    load.write(
        tables.TERMS,
        f"""SELECT id AS term, 'UMLS' AS system, id AS code, name, kind, 0 AS uses
            FROM (SELECT id, arg_min(name, (status <> 'P', form <> 'PF', preferred <> 'Y',
                                            suppress <> 'N', name)) AS name FROM atoms GROUP BY id)
            LEFT JOIN (SELECT id, {kind_of("string_agg(tui)")} AS kind FROM types GROUP BY id)
                USING (id)""",
    )
    # Only a merger (SY) keeps a retired CUI's meaning. Other successors are broader or related.
    load.write(
        tables.CODES,
        "SELECT new AS term, 'UMLS' AS system, old AS code FROM retired WHERE relation = 'SY'",
    )
    _write_names_and_ingredients(load, "mrrel")


def run_rxnorm(load: Load) -> None:
    _read_atoms(load, "rxnconso", r"\d+")
    load.write(
        tables.TERMS,
        f"""SELECT id AS term, 'RXNORM' AS system, id AS code, 'drug' AS kind, 0 AS uses,
                   arg_min(name, (sab <> 'RXNORM', tty NOT IN {_DRUG_TYPES}, name)) AS name
            FROM atoms GROUP BY id""",
    )
    _write_names_and_ingredients(load, "rxnrel")


def _stage(load: Load, view: str, table: str, columns: Mapping[str, int]) -> None:
    delimited.stage_bare(load, view, files.named(load.files, rf"{table}\.rrf"), "|", columns)


def _read_atoms(load: Load, table: str, id_pattern: str) -> None:
    files.require(load.files, rf"{table}\.rrf", f"{table.upper()}.RRF")
    _stage(load, "atom_text", table, _ATOMS)
    faults = {"the concept id is malformed": f"NOT regexp_full_match(id, '{id_pattern}')"}
    load.keep("all_atoms", "atom_text", faults)
    load.skip(sql.count(load.db, "all_atoms WHERE language <> 'ENG'"), "not in English")
    load.db.execute("CREATE VIEW atoms AS FROM all_atoms WHERE language = 'ENG'")


def _write_names_and_ingredients(load: Load, relations: str) -> None:
    # E and Y mark names that NLM found misleading on their own. O is merely obsolete.
    load.write(
        tables.SYNONYMS,
        "SELECT DISTINCT id AS term, name FROM atoms WHERE suppress NOT IN ('E', 'Y')",
    )
    load.write(
        tables.CODES,
        f"""SELECT id AS term, {names.system_key("sab")} AS system, code
            FROM (SELECT id, sab, code, bool_or(tty IN {_HEADING_TYPES}) AS heading FROM atoms
                  WHERE code NOT IN ('', 'NOCODE') GROUP BY ALL)
            QUALIFY heading = bool_or(heading) OVER (PARTITION BY sab, code)""",
    )
    _stage(load, "relations", relations, _RELATIONS)
    steps = sql.literals(
        f"{whole}>{part}" for whole, parts in _TOWARDS_INGREDIENT.items() for part in parts.split()
    )
    load.write(
        tables.PARTS,
        f"""
        WITH RECURSIVE typed AS (
            SELECT id, if(bool_or(tty = 'IN'), 'IN', min(tty)) AS tty FROM atoms
            WHERE sab = 'RXNORM' AND tty IN {_DRUG_TYPES} GROUP BY id
        ), related AS (
            SELECT one, other FROM relations WHERE sab = 'RXNORM'
            UNION SELECT other, one FROM relations WHERE sab = 'RXNORM'
        ), steps AS (
            SELECT one, other FROM related JOIN typed a ON a.id = one JOIN typed b ON b.id = other
            WHERE a.tty || '>' || b.tty IN {steps}
        ), parts AS (
            SELECT id AS term, id AS part FROM typed WHERE tty = 'IN'
            UNION SELECT one, part FROM steps JOIN parts ON other = term
        ) FROM parts""",
    )
