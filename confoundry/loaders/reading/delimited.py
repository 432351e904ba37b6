"""Stream delimited text as batches of text columns, in bounded memory."""

import csv
import io
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from statistics import mode
from typing import IO

import pyarrow as pa
import pyarrow.csv

from confoundry.errors import SourceError, one_line
from confoundry.loaders.load import Load
from confoundry.loaders.reading.files import File
from confoundry.loaders.reading.limits import MAX_LINE, too_long

log = logging.getLogger(__name__)

BATCH_BYTES = 128 << 20
HEAD_LINES = 100
_END = "\x1a"
SAMPLED_CHARACTERS = csv.field_size_limit()


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None

    def split(self, line: str) -> list[str]:
        return next(iter(self.rows([line.rstrip("\n")])), [])

    def rows(self, lines: Sequence[str]) -> list[list[str]]:
        """The rows in a sample of lines. A quoted value may run over several."""
        if not self.quote:
            return [line.rstrip("\n").split(self.separator) for line in lines]
        reader = csv.reader(
            (line[:SAMPLED_CHARACTERS].replace("\0", "") for line in lines),
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )
        found: list[list[str]] = []
        # The sample ends at a value too long for the csv module. Arrow reads the file itself.
        with suppress(csv.Error):
            found.extend(reader)
        return found


def head(file: File, encoding: str | None = None) -> list[str]:
    with file.text(encoding) as text:
        first = list(islice(io.StringIO(text.read(MAX_LINE + 1)), HEAD_LINES))
    if not any(line.strip() for line in first):
        raise empty(file)
    if len(first[0]) > MAX_LINE:
        raise too_long(file, "line", MAX_LINE)
    return first


def empty(file: File) -> SourceError:
    return SourceError(f"{file} is empty. Replace it with a file that has data.")


def read(
    load: Load,
    file: File,
    dialect: Dialect,
    width: int,
    columns: Mapping[str, int],
    *,
    skip: int = 0,
    encoding: str | None = None,
    mend: Callable[[str], Sequence[Sequence[str]]] | None = None,
) -> Iterator[pa.Table]:
    """The named positions of each `width`-field row after the first `skip` lines."""
    with file.text(encoding) as text:
        for _ in range(skip):
            if len(text.readline(MAX_LINE + 1)) > MAX_LINE:
                raise too_long(file, "line", MAX_LINE)
        yield from parse(load, file, _chunks(text), dialect, width, columns, mend)


def read_bare(
    load: Load, file: File, separator: str, columns: Mapping[str, int]
) -> Iterator[pa.Table]:
    """A publisher's file with no header and no quoting, as wide as most of its first lines."""
    width = mode(line.count(separator) + 1 for line in head(file) if line.strip())
    if width <= max(columns.values()):
        raise SourceError(
            f"{file} has {width} fields to a line, too few for a {load.source.kind} file of that "
            "name. Use the publisher's file unchanged."
        )
    return read(load, file, Dialect(separator, quote=None), width, columns)


def stage_bare(
    load: Load, view: str, found: Sequence[File], separator: str, columns: Mapping[str, int]
) -> None:
    """Show the rows of several such files as `view`."""
    batches = chain.from_iterable(read_bare(load, file, separator, columns) for file in found)
    load.stage(view, batches, list(columns))


def _chunks(text: IO[str]) -> Iterator[str]:
    while chunk := text.read(MAX_LINE):
        yield chunk


class _Feed(io.RawIOBase):
    """Chunks of text as the stream of bytes that Arrow reads, on a thread of its own."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self.chunks = iter(chunks)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return next(self.chunks, "").encode()


def parse(
    load: Load,
    file: File,
    chunks: Iterable[str],
    dialect: Dialect,
    width: int,
    columns: Mapping[str, int],
    mend: Callable[[str], Sequence[Sequence[str]]] | None = None,
) -> Iterator[pa.Table]:
    """Rows of another width are set aside, unless `mend` finds whole records in them."""
    # Notes' file names may be patients'.
    if not load.holds_notes:
        log.info("Reading %s", file)
    odd: list[str] = []
    # A last line of our own comes back as an odd row, unless an open quote swallows it.
    is_probed = bool(dialect.quote) and width > 1
    chunks = chain(chunks, [f"\n{_END}\n"] * is_probed)

    def on_odd_row(row: pyarrow.csv.InvalidRow) -> str:
        odd.append(row.text)
        return "skip"

    for batch in _batches(file, chunks, dialect, width, set(columns.values()), on_odd_row):
        yield labelled(load, file, {name: batch[str(at)] for name, at in columns.items()})

    if is_probed and _END not in odd:
        raise SourceError(
            f"{file} ends inside a quoted value. Look for a quote that is never closed or, if the "
            "file is cut short, fetch it again."
        )
    mended: list[Sequence[str]] = []
    lost: list[str] = []
    for line in odd:
        if line.strip(f' \t\x1a"{dialect.separator}'):
            records = mend(line) if mend else []
            mended += records
            # An unclosed quote swallows the lines after it, and each of them is a lost row.
            lost += [] if records else line.splitlines()
    load.set_aside_lines(file, lost, f"does not have {width} fields")
    if mended:
        yield labelled(load, file, {k: [row[at] for row in mended] for k, at in columns.items()})


def labelled(load: Load, file: File, columns: Mapping[str, object]) -> pa.Table:
    """Count a batch as read, and mark its rows with their file."""
    batch = pa.table(columns)
    load.count_read(file, len(batch))
    zeros = pa.repeat(pa.scalar(0, pa.int8()), len(batch))
    return batch.append_column("file", pa.DictionaryArray.from_arrays(zeros, [str(file)]))


def _batches(
    file: File,
    chunks: Iterable[str],
    dialect: Dialect,
    width: int,
    positions: set[int],
    on_odd_row: Callable[[pyarrow.csv.InvalidRow], str],
) -> Iterator[pa.Table]:
    wanted = [str(at) for at in positions]
    feed = _Feed(chunks)
    reader = ()
    try:
        reader = pyarrow.csv.open_csv(
            feed,
            pyarrow.csv.ReadOptions(column_names=[str(at) for at in range(width)]),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote or False,
                escape_char=dialect.escape or False,
                newlines_in_values=bool(dialect.quote),
                invalid_row_handler=on_odd_row,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.string()),
                check_utf8=False,
            ),
        )
        pending, size = [], 0
        for block in reader:
            pending.append(block)
            size += block.nbytes
            if size > BATCH_BYTES:
                yield pa.Table.from_batches(pending)
                pending, size = [], 0
        if pending:
            yield pa.Table.from_batches(pending)
    except pa.ArrowInvalid as error:
        if "Empty CSV" not in str(error):
            raise SourceError(
                f"{file} cannot be split into rows ({one_line(error)}). Look for a quote that is "
                f"never closed, or a line of more than {MAX_LINE >> 20} MB."
            ) from None
    finally:
        # Arrow's thread must be done with the file before it closes, or the process can abort.
        feed.chunks = iter(())
        with suppress(Exception):
            for _ in reader:
                pass
