"""Patient records in the OMOP Common Data Model, or its vocabulary alone."""

import logging

from confoundry import sql, tables
from confoundry.errors import SourceError
from confoundry.loaders import people
from confoundry.loaders.load import Load
from confoundry.loaders.omop import cdm, doses, layout, notes, on_spark, vocabulary
from confoundry.loaders.omop.cdm import NO_PERSON, PATIENT
from confoundry.loaders.reading import database
from confoundry.loaders.reading.dates import date_sql
from confoundry.loaders.reading.table import whole_number

log = logging.getLogger(__name__)


def run(load: Load) -> None:
    if load.source.engine:
        with on_spark.tables(load.source, load.db) as (spark, load.files):
            _read(load, on_spark.beside(load, spark))
    else:
        with database.tables(load.source, load.files) as load.files:
            _read(load, load)


def _read(load: Load, clinical: Load) -> None:
    """`load` takes the vocabulary, and `clinical` the patients' rows."""
    has_patients = any(layout.find(load.files, table) for table in ("person", *layout.EVENTS))
    for table in ("concept", "person", "observation_period") if has_patients else ("concept",):
        if not layout.find(load.files, table):
            raise SourceError(
                f"No {table.upper()} table is in this source (which has {load.files[0]}). "
                "Export it beside the others, or list its schema too."
            )
    vocabulary.read(load)
    if has_patients:
        _write_people(clinical)
        _write_periods(clinical)
        doses.read_strengths(load)
        for table in layout.EVENTS:
            # Eras repeat the exposures, so they are needed only where there are none.
            if table != "drug_era" or not _has_rows(clinical, "drug_exposure"):
                _write_events(clinical, table)
        if clinical is load:
            notes.write(load)
        elif layout.find(load.files, "note"):
            log.warning("%s: NOTE and NOTE_NLP are not read on Spark.", load.source.name)
    vocabulary.write(load, clinical.db)
    people.write_deaths(load, clinical)


def _has_rows(load: Load, view: str) -> bool:
    return bool(sql.count(load.db, f"(FROM {view} LIMIT 1)"))


def _write_people(load: Load) -> None:
    cdm.read(load, "person", "person_id", "gender_concept_id", "year_of_birth")
    faults = people.id_faults("person_id") | {
        "a row of totals": "lower(person_id) IN ('total', 'totals', 'grand total', 'sum')"
    }
    load.keep("people", "person", faults)
    load.db.execute(
        f"CREATE TEMP TABLE patients AS SELECT DISTINCT {PATIENT} AS patient FROM people"
    )
    cdm.read(load, "death", "person_id", "death_date")
    died = date_sql(load, "death", "death_date")
    load.keep("deaths", "death", people.date_faults(died) | NO_PERSON)
    year = whole_number("year_of_birth")
    known = f"coalesce({year} BETWEEN 1800 AND 2300, false)"
    if odd := sql.count(load.db, f"people WHERE year_of_birth NOTNULL AND NOT {known}"):
        load.account.figures["years of birth that cannot be read, and count as unknown"] = odd
    written = load.write(
        tables.PEOPLE,
        f"""FROM (SELECT {PATIENT} AS patient,
                         min(CASE {people.identifier("gender_concept_id")} WHEN '8507' THEN 'M'
                             WHEN '8532' THEN 'F' END) AS sex,
                         min(if({known}, {year}, NULL)) AS birth_year
                  FROM people GROUP BY ALL)
            LEFT JOIN (SELECT {PATIENT} AS patient, min({died}) AS death_date FROM deaths
                       GROUP BY ALL) USING (patient)""",
    )
    load.skip(sql.count(load.db, "people") - written, "a repeated person")


def _write_periods(load: Load) -> None:
    start, end = "observation_period_start_date", "observation_period_end_date"
    rows = cdm.read(load, "observation_period", "person_id", start, end)
    first, last = date_sql(load, rows, start), date_sql(load, rows, end)
    faults = {
        people.UNREADABLE_DATE: f"{first} ISNULL OR {last} ISNULL",
        "the period ends before it starts": f"{last} < {first}",
    }
    load.keep("dated_periods", rows, faults)
    load.keep("periods", "dated_periods", NO_PERSON, expected=True)
    query = f"SELECT {PATIENT} AS patient, {first} AS first_day, {last} AS last_day FROM periods"
    if not load.write(tables.PERIODS, query):
        load.check()
        raise SourceError(
            f"{layout.find(load.files, 'person')[0]} has nobody with an observation period. Export "
            "PERSON and OBSERVATION_PERIOD again, with the same person ids."
        )


def _write_events(load: Load, table: str) -> None:
    concept, day = layout.EVENTS[table]
    if table != "drug_exposure" and not layout.find(load.files, table):
        return
    dosed = table == "drug_exposure"
    cdm.read(load, table, "person_id", concept, day, optional=doses.COLUMNS if dosed else ())
    date, term = date_sql(load, table, day), people.identifier(concept)
    load.keep("events", table, people.date_faults(date) | cdm.concept_faults(term) | NO_PERSON)
    events = f"SELECT *, {PATIENT} AS patient, {term} AS term, {date} AS date FROM events"
    mapped = f"(FROM ({events}) WHERE term <> '0')"
    written = load.write(tables.EVENTS, doses.added(mapped) if dosed else mapped)
    load.skip(sql.count(load.db, "events") - written, people.UNMAPPED)
