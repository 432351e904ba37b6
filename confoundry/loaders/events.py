"""Any long table of patients' diagnoses, prescriptions or procedures."""

from confoundry import sql, tables
from confoundry.loaders import codes, people, typed_drugs
from confoundry.loaders.load import Load
from confoundry.loaders.reading.dates import date_sql
from confoundry.loaders.reading.header import Header
from confoundry.loaders.reading.joined import read_joined
from confoundry.loaders.semantic_types import kind_of
from confoundry.loaders.source import Columns

_CONCEPT = ("code", "system", "name", "domain")
_OTHER_DATES = ("death_date", "observation_start", "observation_end")
COLUMNS = Columns(
    ("patient", "date"), (*_CONCEPT, "dose", "dose_unit", "sex", "birth_year", *_OTHER_DATES)
)
_PATIENT = people.identifier("patient")
_DOSE = r"^((?:{})(?:[eE][+-]?\d\d?)?)[\s\pZ]*(\pL[\pL/ ]*)?$"
_WITH_POINT = r"\d*\.?\d+|[1-9]\d?\d?(?:[,\pZ]\d{3})+(?:\.\d+)?"
_WITH_COMMA = r"\d+(?:,\d+)?|[1-9]\d?\d?(?:(?:\.\d{3})+,\d+|(?:\pZ\d{3})+(?:,\d+)?)"


def run(load: Load) -> None:
    header = read_joined(load, "event_text", COLUMNS)
    if not {"code", "name"} & set(header.found):
        raise header.missing(load.files[0], "code")
    _resolve_concepts(load)
    same = " AND ".join(f"e.{c} IS NOT DISTINCT FROM c.{c}" for c in _CONCEPT if c in header.found)
    date = date_sql(load, "event_text", "date")
    others = {c: date_sql(load, "event_text", c) for c in _OTHER_DATES if c in header.found}
    faults = people.id_faults("patient") | people.date_faults(date)
    faults |= {f"{c} cannot be read": f"{c} NOTNULL AND {day} ISNULL" for c, day in others.items()}
    for (fault,) in load.db.sql("SELECT DISTINCT fault FROM coded WHERE fault NOTNULL").fetchall():
        faults[fault] = f"fault = {sql.literal(fault)}"
    load.keep(
        "sound", f"(SELECT e.*, term, fault FROM event_text e JOIN coded c ON {same})", faults
    )
    dose, unit = _doses(load) if "dose" in header.found else ("NULL", "NULL")
    written = load.write(
        tables.EVENTS,
        f"""SELECT {_PATIENT} AS patient, term, {date} AS date, {dose} AS dose, {unit} AS dose_unit
            FROM sound WHERE term NOTNULL""",
    )
    load.skip(load.account.kept - written, "no code or name")
    if "dose" in header.found:
        unread = f"sound WHERE dose NOTNULL AND {dose} ISNULL"
        load.account.figures["doses that are not one number, left blank"] = sql.count(
            load.db, unread
        )
    _write_people(load, header, others)
    _write_terms(load)
    people.write_deaths(load)


def _resolve_concepts(load: Load) -> None:
    """Make `coded`: each way in which the table names a concept, with its term or its fault."""
    load.db.execute(
        f"""CREATE TEMP TABLE coded AS
            SELECT {", ".join(_CONCEPT)}, count(*) AS uses FROM event_text GROUP BY ALL"""
    )
    codes.resolve(load, "coded")
    stated = sql.literal(load.source.domain) if load.source.domain else "NULL"
    dosed = f"if({typed_drugs.has_dose('name')}, 'drug', NULL)"
    load.db.execute(
        f"""CREATE OR REPLACE TEMP TABLE coded AS
            SELECT * REPLACE (coalesce({kind_of(f"coalesce(domain, {stated})")}, kind, {dosed})
                                  AS kind),
                   coalesce(usual_system || ':' || usual_code,
                            if(regexp_matches(name, '[\\pL\\pN]'), '|' || lower(name), NULL))
                                AS term
            FROM coded"""
    )


def _doses(load: Load) -> tuple[str, str]:
    """SQL for the dose and its unit. The whole column has one decimal mark."""
    point, comma = (f"'{_DOSE.format(number)}'" for number in (_WITH_POINT, _WITH_COMMA))
    fit_point, fit_comma = (f"count(*) FILTER (dose SIMILAR TO {each})" for each in (point, comma))
    has_commas = sql.scalar(load.db, f"SELECT {fit_comma} > {fit_point} FROM sound")
    pattern, thousands = (comma, ".") if has_commas else (point, ",")
    digits = rf"regexp_replace(regexp_extract(dose, {pattern}, 1), '[{thousands}\pZ]', '', 'g')"
    number = f"replace({digits}, ',', '.')"
    unit = f"coalesce(dose_unit, nullif(regexp_extract(dose, {pattern}, 2), ''))"
    return f"try_cast({number} AS FLOAT)", f"lower({unit})"


def _write_people(load: Load, header: Header, dates: dict[str, str]) -> None:
    details = [c for c in ("sex", "birth_year", *dates) if c in header.found]
    load.db.execute(
        f"CREATE TEMP TABLE details AS SELECT DISTINCT {', '.join(['patient', *details])} FROM "
        f"sound"
    )
    values = {
        "sex": """CASE WHEN lower(sex) IN ('f', 'female', 'woman', '8532') THEN 'F'
                       WHEN lower(sex) IN ('m', 'male', 'man', '8507') THEN 'M' END""",
        "birth_year": r"try_cast(regexp_extract(birth_year, '(18|19|2[0-3])\d\d') AS SMALLINT)",
    }
    # Where a patient's rows disagree, the value is unknown.
    agreed = [
        f"if(min({v}) = max({v}), min({v}), NULL) AS {c}" for c, v in values.items() if c in details
    ]
    agreed += [f"min({dates['death_date']}) AS death_date"] if "death_date" in dates else []
    load.write(
        tables.PEOPLE,
        f"SELECT {', '.join([f'{_PATIENT} AS patient', *agreed])} FROM details GROUP BY ALL",
    )
    for column in set(values) & set(details):
        unread = f"details WHERE {column} NOTNULL AND {values[column]} ISNULL"
        if count := sql.count(load.db, unread):
            load.account.figures[f"values of {column} that cannot be read, left blank"] = count
    first, last = (dates.get(column, "NULL") for column in _OTHER_DATES[1:])
    load.write(
        tables.PERIODS,
        f"""SELECT DISTINCT {_PATIENT} AS patient, {first} AS first_day, {last} AS last_day
            FROM details WHERE first_day NOTNULL OR last_day NOTNULL""",
    )


def _write_terms(load: Load) -> None:
    load.write(
        tables.TERMS,
        f"""SELECT term, system, code, name, kind, uses FROM (
                SELECT term, min(usual_system) AS system, min(usual_code) AS code,
                       arg_min(name, (-uses, name)) AS name, min(kind) AS kind
                FROM coded GROUP BY term)
            JOIN (SELECT term, count(*) AS uses FROM {tables.EVENTS.scan(load.folder)}
                GROUP BY term)
                USING (term)""",
    )
    codes.write_hierarchy(load)
    # A product that no vocabulary places is still named after its ingredients.
    load.db.execute(
        f"""CREATE TEMP TABLE named_parts AS
            SELECT DISTINCT term, name AS typed, unnest({typed_drugs.substances("bare")}) AS name
            FROM (SELECT term, name, {typed_drugs.bare(typed_drugs.prescribed("name"))} AS bare
                  FROM {tables.TERMS.scan(load.folder)} WHERE kind = 'drug');
            DELETE FROM named_parts WHERE name = {typed_drugs.tidy("typed")}"""
    )
    typed_drugs.write_named_parts(load)
