"""OMOP's NOTE and NOTE_NLP. A note that has NOTE_NLP rows is not read a second time."""

from confoundry import sql, tables
from confoundry.loaders import people
from confoundry.loaders.load import Load
from confoundry.loaders.notes import assertions
from confoundry.loaders.omop import cdm
from confoundry.loaders.reading.dates import date_sql

_NOTE = people.identifier("note_id")


def write(load: Load) -> None:
    load.holds_notes = True
    cdm.read(load, "note", "note_id", "person_id", "note_date", optional=("note_text",))
    date = date_sql(load, "note", "note_date")
    faults = {"the note id is blank": "note_id ISNULL"} | people.date_faults(date) | cdm.NO_PERSON
    load.keep("notes", "(SELECT * RENAME (note_text AS text) FROM note)", faults)

    details = ("offset", "term_exists", "term_temporal", "term_modifiers")
    cdm.read(load, "note_nlp", "note_id", "note_nlp_concept_id", optional=details)
    stated = {"exists": "term_exists", "temporal": "term_temporal", "modifiers": "term_modifiers"}
    term = people.identifier("note_nlp_concept_id")
    faults = {
        "its note is not in NOTE": f"coalesce({_NOTE} NOT IN (SELECT {_NOTE} FROM notes), true)",
        **cdm.concept_faults(term),
    }
    load.keep("found", "note_nlp", faults | assertions.faults(stated))
    written = load.write(
        tables.MENTIONS,
        f"""SELECT {_NOTE} AS note, {assertions.start('"offset"')} AS start, {term} AS term,
                   {assertions.columns(stated)} FROM found WHERE term <> '0'""",
    )
    load.skip(sql.count(load.db, "found") - written, people.UNMAPPED)
    load.write(
        tables.NOTES,
        f"""SELECT {_NOTE} AS note, {cdm.PATIENT} AS patient, {date} AS date,
                   if({_NOTE} IN (SELECT {_NOTE} FROM found), NULL, text) AS text FROM notes""",
    )
