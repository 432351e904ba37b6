"""Find and read the tables of an OMOP CDM export."""

from confoundry.loaders.load import Load
from confoundry.loaders.reading import files
from confoundry.loaders.reading.files import File
from confoundry.loaders.reading.table import TABLE_SUFFIX, read_table
from confoundry.loaders.source import Columns


def find(load: Load, table: str) -> list[File]:
    """A table's file, its numbered pieces, or the files in a folder of its name."""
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


def identifier(column: str) -> str:
    """SQL for an id without the ".0" that a pass through a spreadsheet or a data frame adds."""
    return f"if(ends_with({column}, '.0'), {column}[:-3], {column})"
