"""Find and read the tables of an OMOP CDM export."""

from confoundry.errors import SourceError
from confoundry.loaders import people
from confoundry.loaders.load import Load
from confoundry.loaders.reading import files
from confoundry.loaders.reading.files import File
from confoundry.loaders.reading.table import TABLE_SUFFIX, read_table
from confoundry.loaders.source import Columns

PATIENT = people.identifier("person_id")
NO_PERSON = {"the person is not in PERSON": f"coalesce({PATIENT} NOT IN (FROM patients), true)"}


def find(load: Load, table: str) -> list[File]:
    """A table in a database, its file, its numbered pieces, or a folder of its name."""
    if in_database := files.named(load.files, rf".*\.{table}\.table"):
        if len(in_database) > 1:
            raise SourceError(
                f"There are several {table.upper()} tables: {in_database[0]} and {in_database[1]}. "
                'Choose with schema = "...", or give the path of one database.'
            )
        return in_database
    whole = files.named(load.files, rf"(.*\.)?{table}([._-]?\d+)?{TABLE_SUFFIX}")
    pieces = files.named(load.files, rf"(part|data|\d).*{TABLE_SUFFIX}")
    return whole or [
        f
        for f in pieces
        if str(f).lower().replace("\\", "/").split("/")[-2] in (table, f"{table}.parquet")
    ]


def read(load: Load, table: str, *columns: str, optional: tuple[str, ...] = ()) -> str:
    """Read a table, which is empty if the export lacks it, and return the name of its view."""
    read_table(load, table, Columns(columns, optional), find(load, table), published=True)
    return table


def concept_faults(term: str) -> dict[str, str]:
    return {"the concept id is not a number": rf"NOT regexp_full_match({term}, '\d+')"}
