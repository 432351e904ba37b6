"""Patient records in the OMOP Common Data Model, or its vocabulary alone."""

from confoundry import sql, tables
from confoundry.errors import SourceError
from confoundry.loaders.load import Load
from confoundry.loaders.omop import cdm, vocabulary
from confoundry.loaders.reading.dates import date_sql
from confoundry.loaders.reading.table import whole_number

# Each table's concept column and date column.
_EVENTS = {
    "condition_occurrence": ("condition_concept_id", "condition_start_date"),
    "drug_exposure": ("drug_concept_id", "drug_exposure_start_date"),
    "drug_era": ("drug_concept_id", "drug_era_start_date"),
    "procedure_occurrence": ("procedure_concept_id", "procedure_date"),
}
_PATIENT = cdm.identifier("person_id")
_NO_PERSON = {"the person is not in PERSON": f"coalesce({_PATIENT} NOT IN (FROM patients), true)"}


def run(load: Load) -> None:
    has_patients = any(cdm.find(load, table) for table in ("person", *_EVENTS))
    for table in ("concept", "person", "observation_period") if has_patients else ("concept",):
        if not cdm.find(load, table):
            raise SourceError(
                f"No {table.upper()} table is among this source's files (such as {load.files[0]}). "
                f"Export it beside the others, as {table}.csv."
            )
    vocabulary.read(load)
    if has_patients:
        _write_people(load)
        _write_periods(load)
        for table in _EVENTS:
            # Eras repeat the exposures, so they are needed only where there are none.
            if table != "drug_era" or not sql.count(load.db, "drug_exposure"):
                _write_events(load, table)
        _count(load)
    vocabulary.write(load)


def _write_people(load: Load) -> None:
    cdm.read(load, "person", "person_id", "gender_concept_id", "year_of_birth")
    load.keep("people", "person", {"the person id is blank": "person_id ISNULL"})
    year = whole_number("year_of_birth")
    written = load.write(
        tables.PEOPLE,
        f"""SELECT {_PATIENT} AS patient,
                   min(CASE {cdm.identifier("gender_concept_id")} WHEN '8507' THEN 'M'
                       WHEN '8532' THEN 'F' END) AS sex,
                   min(if({year} BETWEEN 1800 AND 2300, {year}, NULL)) AS birth_year
            FROM people GROUP BY ALL""",
    )
    load.skip(sql.count(load.db, "people") - written, "a repeated person")
    load.db.execute(
        f"CREATE TEMP TABLE patients AS SELECT patient FROM {tables.PEOPLE.scan(load.folder)}"
    )


def _write_periods(load: Load) -> None:
    start, end = "observation_period_start_date", "observation_period_end_date"
    rows = cdm.read(load, "observation_period", "person_id", start, end)
    first, last = date_sql(load, rows, start), date_sql(load, rows, end)
    faults = {
        "a date is blank or cannot be read": f"{first} ISNULL OR {last} ISNULL",
        "the period ends before it starts": f"{last} < {first}",
    }
    load.keep("dated_periods", rows, faults)
    load.keep("periods", "dated_periods", _NO_PERSON, expected=True)
    cdm.read(load, "death", "person_id", "death_date")
    load.write(
        tables.PERIODS,
        f"""SELECT {_PATIENT} AS patient, {first} AS first_day, least({last}, died) AS last_day
            FROM periods LEFT JOIN (
                SELECT {_PATIENT} AS deceased, min({date_sql(load, "death", "death_date")}) AS died
                FROM death GROUP BY ALL) ON deceased = {_PATIENT}
            WHERE last_day >= first_day""",
    )


def _write_events(load: Load, table: str) -> None:
    concept, day = _EVENTS[table]
    cdm.read(load, table, "person_id", concept, day)
    date, term = date_sql(load, table, day), cdm.identifier(concept)
    faults = {
        "a date is blank or cannot be read": f"{date} ISNULL",
        "the concept id is not a number": rf"NOT regexp_full_match({term}, '\d+')",
    }
    load.keep("events", table, faults | _NO_PERSON)
    written = load.write(
        tables.EVENTS,
        f"""SELECT {_PATIENT} AS patient, {term} AS term, {date} AS date FROM events
            WHERE term <> '0'""",
    )
    load.skip(sql.count(load.db, "events") - written, "unmapped (concept 0)")


def _count(load: Load) -> None:
    events, periods = tables.EVENTS.scan(load.folder), tables.PERIODS.scan(load.folder)
    unobserved = f"""{events} e ANTI JOIN {periods} p
                     ON p.patient = e.patient AND date BETWEEN first_day AND last_day"""
    load.account.figures = {
        "people": sql.count(load.db, "patients"),
        "events": sql.count(load.db, events),
        "events outside observation, used as history only": sql.count(load.db, unobserved),
    }
    if not load.account.figures["people"] or not sql.count(load.db, periods):
        raise SourceError(
            f"{cdm.find(load, 'person')[0]} has nobody with an observation period. Export PERSON "
            "and OBSERVATION_PERIOD again, with the same person ids."
        )
