"""Read the rows of a one-table MySQL dump, by turning its INSERT statements into CSV."""

import re
from collections.abc import Iterator, Mapping
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from confoundry.errors import SourceError
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited
from confoundry.loaders.reading.files import File

_INSERT = re.compile(r"INSERT\s+(?:IGNORE\s+)?INTO\s+\S+\s+(?:\([^)]*\)\s*)?VALUES\s*\(", re.I)
# A doubled backslash is matched first, so that the letter after it is left alone.
_CONTROL_ESCAPE = re.compile(r"(\\\\)|\\[nrt0Z]")


def declared_columns(file: File) -> list[str]:
    """The column names in the dump's CREATE TABLE, if it has one."""
    lines = delimited.head(file, lines=200)
    return [match[1].lower() for line in lines if (match := re.match(r"\s+`(\w+)` ", line))]


def first_row(file: File) -> list[str]:
    with file.text() as text:
        rows = next(_statements(file, text), "")
    return _DIALECT.split(rows.partition("\n")[0])


_DIALECT = delimited.Dialect(",", quote="'", escape="\\")


def read(load: Load, file: File, width: int, columns: Mapping[str, int]) -> Iterator[pa.Table]:
    with file.text() as text:
        for batch in delimited.parse(load, file, _statements(file, text), _DIALECT, width, columns):
            # A dump escapes its line breaks, so one inside a value can only be a "),(" of ours.
            values = {name: pc.replace_substring(batch[name], "\n", "),(") for name in columns}
            yield pa.table({**values, "file": batch["file"]})


def _statements(file: File, text: IO[str]) -> Iterator[str]:
    pending: list[str] = []
    for line in text:
        if pending or line[:7].upper() == "INSERT ":
            pending.append(line.strip())
            if pending[-1].endswith(");"):
                statement, pending = "".join(pending), []
                start = _INSERT.match(statement)
                rows = statement[start.end() if start else 0 : -2]
                if "\\" in rows:
                    rows = _CONTROL_ESCAPE.sub(lambda match: match[1] or " ", rows)
                yield rows.replace("),(", "\n") + "\n"
    if pending:
        raise SourceError(f"{file} is cut short in the middle of a statement. Fetch it again.")
