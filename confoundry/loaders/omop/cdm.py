"""Read the tables of an OMOP CDM."""

from confoundry import sql
from confoundry.loaders import people
from confoundry.loaders.load import Load
from confoundry.loaders.omop import layout, on_spark
from confoundry.loaders.reading.table import read_table
from confoundry.loaders.source import Columns

PATIENT = people.identifier("person_id")
# With no NULL on either side, Spark joins by hash rather than by comparing every pair.
NO_PERSON = {
    "the person is not in PERSON": (
        f"coalesce({PATIENT}, '') NOT IN (SELECT coalesce(patient, '?') FROM patients)"
    )
}


def read(load: Load, table: str, *columns: str, optional: tuple[str, ...] = ()) -> str:
    """Read a table, which is empty if the export lacks it, and return the name of its view."""
    wanted, found = Columns(columns, optional), layout.find(load.files, table)
    if isinstance(load.db, sql.Database):
        read_table(load, table, wanted, found, published=True)
    else:
        on_spark.show(load, table, wanted, found)
    return table


def concept_faults(term: str) -> dict[str, str]:
    return {"the concept id is not a number": rf"NOT regexp_full_match({term}, '\d+')"}
