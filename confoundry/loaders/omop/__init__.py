"""Patient records in the OMOP Common Data Model, or its vocabulary alone."""

from confoundry import sql, tables
from confoundry.errors import SourceError
from confoundry.loaders import people
from confoundry.loaders.load import Load
from confoundry.loaders.omop import cdm, doses, notes, vocabulary
from confoundry.loaders.omop.cdm import NO_PERSON, PATIENT
from confoundry.loaders.reading import database
from confoundry.loaders.reading.dates import date_sql
from confoundry.loaders.reading.table import whole_number

# Each table's concept column and date column.
_EVENTS = {
    "condition_occurrence": ("condition_concept_id", "condition_start_date"),
    "drug_exposure": ("drug_concept_id", "drug_exposure_start_date"),
    "drug_era": ("drug_concept_id", "drug_era_start_date"),
    "procedure_occurrence": ("procedure_concept_id", "procedure_date"),
}


def run(load: Load) -> None:
    with database.tables(load.source, load.files) as load.files:
        has_patients = any(cdm.find(load, table) for table in ("person", *_EVENTS))
        for table in ("concept", "person", "observation_period") if has_patients else ("concept",):
            if not cdm.find(load, table):
                raise SourceError(
                    f"No {table.upper()} table is in this source (which has {load.files[0]}). "
                    "Export it beside the others, or list its schema too."
                )
        vocabulary.read(load)
        if has_patients:
            _write_people(load)
            _write_periods(load)
            for table in _EVENTS:
                # Eras repeat the exposures, so they are needed only where there are none.
                if table != "drug_era" or not sql.count(load.db, "drug_exposure"):
                    _write_events(load, table)
            notes.write(load)
        vocabulary.write(load)
        people.write_deaths(load)


def _write_people(load: Load) -> None:
    cdm.read(load, "person", "person_id", "gender_concept_id", "year_of_birth")
    load.keep("people", "person", people.id_faults("person_id"))
    load.db.execute(f"CREATE TEMP TABLE patients AS SELECT DISTINCT {PATIENT} FROM people")
    cdm.read(load, "death", "person_id", "death_date")
    died = date_sql(load, "death", "death_date")
    load.keep("deaths", "death", people.date_faults(died) | NO_PERSON)
    year = whole_number("year_of_birth")
    written = load.write(
        tables.PEOPLE,
        f"""FROM (SELECT {PATIENT} AS patient,
                         min(CASE {people.identifier("gender_concept_id")} WHEN '8507' THEN 'M'
                             WHEN '8532' THEN 'F' END) AS sex,
                         min(if({year} BETWEEN 1800 AND 2300, {year}, NULL)) AS birth_year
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
            f"{cdm.find(load, 'person')[0]} has nobody with an observation period. Export PERSON "
            "and OBSERVATION_PERIOD again, with the same person ids."
        )


def _write_events(load: Load, table: str) -> None:
    concept, day = _EVENTS[table]
    dosed = table == "drug_exposure"
    cdm.read(load, table, "person_id", concept, day, optional=doses.COLUMNS if dosed else ())
    date, term = date_sql(load, table, day), people.identifier(concept)
    load.keep("events", table, people.date_faults(date) | cdm.concept_faults(term) | NO_PERSON)
    events = f"SELECT *, {PATIENT} AS patient, {term} AS term, {date} AS date FROM events"
    mapped = f"({events} WHERE term <> '0')"
    written = load.write(tables.EVENTS, doses.added(load, mapped) if dosed else mapped)
    load.skip(sql.count(load.db, "events") - written, people.UNMAPPED)
