"""Clinical codes as hospitals export them: without dots, mixed, or damaged by a spreadsheet."""

import logging

from confoundry import names, sql, tables
from confoundry.errors import SourceError
from confoundry.loaders.load import Load

log = logging.getLogger(__name__)

ROUNDED = r"\d([.,]\d+)?[Ee]\+\d+"
_SHAPES = {
    "ICD9CM": r"([V\d]\d\d(\.\d\d?)?|E\d{3}(\.\d)?)",
    "ICD9PROC": r"\d\d(\.\d\d?)?",
    "ICD10": r"[A-Z]\d\w(\.\w{1,4})?",
    "ICD10CM": r"[A-Z]\w\w(\.\w{1,4})?",
    "NDC": r"[\d-]{9,14}",
    "READ": r"[\w.]{7}",
    "RXNORM": r"\d{1,8}",
    "SNOMED": r"\d{6,18}",
    "UMLS": r"C\d{7}",
}
_KINDS = {
    "disorder": "ICD9CM ICD10 ICD10CM",
    "drug": "RXNORM NDC ATC",
    "procedure": "ICD9PROC CPT4",
}
# About one ICD-9 code in twelve starts with a zero, so this many without one is odd.
_MANY_CODES = 100

# ICD-9's E codes are E000-E030 and E800-E999, with the dot after four characters. V is in both.
_ICD_VERSION = r"""CASE
    WHEN upper(code) SIMILAR TO '\d.*|E\d{3}\..*|E9.*' THEN 'ICD9CM'
    WHEN upper(code) SIMILAR TO '[^EV].*|E\d\d(\..*)?|E(0[4-9]|[1-7]).*|..+[A-Z].*' THEN 'ICD10CM'
    ELSE 'ICD' END"""


def resolve(load: Load, table: str) -> None:
    """Add `usual_system`, `usual_code`, `kind` and `fault` to a table of (system, code, uses)."""
    source = load.source
    # The key of "9.0", as a data frame writes the version, is 90.
    stated = f"coalesce(system, {sql.literal(source.system) if source.system else 'NULL'})"
    coded = names.system_and_code("written", None, source.name)
    kinds = " ".join(
        f"WHEN usual_system IN {sql.literals(v.split())} THEN '{k}'" for k, v in _KINDS.items()
    )
    load.db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE {table} AS
        SELECT * EXCLUDE (written, parsed, key), CASE {kinds} END AS kind FROM (
            SELECT *, CASE WHEN code ISNULL THEN NULL WHEN key ISNULL THEN parsed.system
                           WHEN key IN ('9', '90') THEN 'ICD9CM'
                           WHEN key IN ('10', '100') THEN 'ICD10CM'
                           WHEN key = 'ICD' THEN {_ICD_VERSION} ELSE key END AS usual_system,
                   parsed.code AS usual_code
            FROM (SELECT *, {names.system_key(stated)} AS key,
                         (SELECT p FROM (SELECT {coded}) p) AS parsed
                  FROM (SELECT *, code AS written FROM {table})))
        """
    )
    _restore_zeros(load, table)
    shapes = " ".join(f"WHEN '{system}' THEN '{shape}'" for system, shape in _SHAPES.items())
    load.db.execute(
        f"""
        UPDATE {table} SET usual_code = {names.usual_code("usual_system", "usual_code")};
        ALTER TABLE {table} ADD fault VARCHAR;
        UPDATE {table} SET fault = CASE
            WHEN code SIMILAR TO '{ROUNDED}' THEN 'a spreadsheet rounded the code'
            WHEN usual_system = 'ICD' THEN 'the code could be ICD-9 or ICD-10: add a system column'
            WHEN usual_system IN ('ICD9CM', 'NDC') AND usual_code SIMILAR TO '\\d\\d?|\\d{{6,8}}'
                THEN 'the code lost its leading zeros'
            WHEN NOT regexp_full_match(usual_code, CASE usual_system {shapes} END)
                THEN 'the code is not a valid ' || usual_system || ' code' END
        """
    )


def _restore_zeros(load: Load, table: str) -> None:
    """With a dot, 38.9 can only be 038.9. Without one, 389 could be that or hearing loss."""
    icd9 = r"usual_system = 'ICD9CM' AND usual_code SIMILAR TO '[\d.]+'"
    codes, dotted, zeros, short, doubtful = load.db.sql(
        rf"""SELECT count(DISTINCT usual_code), bool_or(contains(usual_code, '.')),
                    bool_or(usual_code ^@ '0'),
                    sum(uses) FILTER (usual_code SIMILAR TO '\d\d?(\..*)?'),
                    sum(uses) FILTER (length(usual_code) < 5)
             FROM {table} WHERE {icd9}"""
    ).fetchall()[0]
    if short and dotted:
        load.account.figures["ICD-9 codes whose leading zeros were restored"] = short
        load.db.execute(
            rf"""UPDATE {table} SET usual_code = regexp_replace('00' || usual_code,
                                                                '^0*(\d{{3}}(\..*)?)$', '\1')
                 WHERE {icd9} AND usual_code SIMILAR TO '\d\d?(\..*)?'"""
        )
    elif short and not zeros:
        raise SourceError(
            f"{load.files[0]}: the ICD-9 codes have lost their leading zeros, as happens in a "
            f"spreadsheet. {short:,} are too short, and {doubtful:,} could be misread (389 may be "
            "038.9). Export the codes again as text."
        )
    elif codes >= _MANY_CODES and doubtful and not (dotted or zeros):
        load.account.figures["ICD-9 codes that may have lost a leading zero"] = doubtful
        log.warning(
            "%s: no ICD-9 code starts with 0. If the file was ever in a spreadsheet, up to %s "
            "codes are wrong: export it again.",
            load.files[0],
            f"{doubtful:,}",
        )


def write_hierarchy(load: Load) -> None:
    """Make each ICD and Read code a descendant of the shorter codes that it starts with."""
    load.db.execute(
        f"""
        CREATE TEMP TABLE broader AS
        SELECT * FROM (
            SELECT term, system, code AS own, kind,
                   {names.usual_code("system", "rtrim(left(code, size), '.')")} AS parent
            FROM {tables.TERMS.scan(load.folder)}, range(1, 8) sizes(size)
            WHERE CASE WHEN system = 'READ' THEN size BETWEEN 2 AND 5
                       WHEN system IN ('ICD9CM', 'ICD10', 'ICD10CM')
                           THEN size >= length(split_part(code, '.', 1)) END)
        WHERE parent <> own
        """
    )
    load.write(
        tables.ANCESTORS, "SELECT DISTINCT term, system || ':' || parent AS ancestor FROM broader"
    )
    load.write(
        tables.TERMS,
        f"""SELECT system || ':' || parent AS term, system, parent AS code, min(kind) AS kind,
                   0 AS uses
            FROM broader WHERE system || ':' || parent NOT IN (
                SELECT term FROM {tables.TERMS.scan(load.folder)}) GROUP BY system, parent""",
    )
