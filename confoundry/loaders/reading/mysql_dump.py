"""Read the rows of a one-table MySQL dump, by turning its INSERT statements into CSV."""

import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice, takewhile
from statistics import mode

import pyarrow as pa
import pyarrow.compute as pc

from confoundry.errors import SourceError
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited, limits
from confoundry.loaders.reading.files import File

# A line with rows counts even if it starts no statement, or damage could hide them.
_ROWS = re.compile(r"^\s*(INSERT|REPLACE)\s|\(\d+, ?\d+,", re.I)
_VALUES = re.compile(r"[^']*?VALUES\s*\(", re.I)
# A doubled backslash is matched first, so that the letter after it is left alone.
_CONTROL_ESCAPE = re.compile(r"(\\\\)|\\[nrt0Z]")
_DIALECT = delimited.Dialect(",", quote="'", escape="\\")


def declared_columns(file: File) -> list[str]:
    """The column names in the dump's CREATE TABLE, if it has one."""
    lines = takewhile(lambda line: not _ROWS.search(line), islice(_lines(file), 200))
    return [match[1].lower() for line in lines if (match := re.match(r"\s+`(\w+)` ", line))]


def width(file: File) -> int:
    """How many values most of the first rows have."""
    lines = islice(io.StringIO(next(_statements(file), "")), delimited.HEAD_LINES)
    return mode(map(len, _DIALECT.rows(list(lines)) or [[]]))


def read(load: Load, file: File, width: int, columns: Mapping[str, int]) -> Iterator[pa.Table]:
    for batch in delimited.parse(load, file, _statements(file), _DIALECT, width, columns):
        # A dump escapes its line breaks, so one inside a value can only be a "),(" of ours.
        values = {name: pc.replace_substring(batch[name], "\n", "),(") for name in columns}
        yield pa.table({**values, "file": batch["file"]})


def _lines(file: File) -> Iterator[str]:
    return file.lines("statement", limits.MAX_STATEMENT)


def _statements(file: File) -> Iterator[str]:
    """Each statement's rows, one to a line."""
    pending = io.StringIO()
    for line in _lines(file):
        if pending.tell() or _ROWS.search(line):
            pending.write(line := line.strip())
            if pending.tell() > limits.MAX_STATEMENT:
                raise limits.too_long(file, "statement", limits.MAX_STATEMENT)
            if line.endswith(");"):
                statement, pending = pending.getvalue(), io.StringIO()
                start = _VALUES.match(statement)
                rows = statement[start.end() if start else 0 : -2]
                if "\\" in rows:
                    rows = _CONTROL_ESCAPE.sub(lambda match: match[1] or " ", rows)
                yield rows.replace("),(", "\n") + "\n"
    if pending.tell():
        raise SourceError(f"{file} is cut short in the middle of a statement. Fetch it again.")
