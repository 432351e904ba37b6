"""Read every sheet of a workbook that has the wanted columns."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from confoundry.errors import SourceError, one_line
from confoundry.loaders.reading import delimited, limits
from confoundry.loaders.reading.files import File
from confoundry.loaders.reading.header import Header


def read(file: File, wanted: Header) -> Iterator[dict[str, pa.Array]]:
    others: list[Sequence[object]] = []
    has_table = False
    for rows in _sheets(file):
        top = list(islice(rows, delimited.HEAD_LINES))
        at = top.index(max(top, key=wanted.score))
        if not wanted.fits(top[at]):
            others.append(top[at])
            continue
        has_table = True
        positions = wanted.locate(file, top[at])
        cells: dict[str, list[str]] = {name: [] for name in positions}
        for part in (top[at + 1 :], rows):
            for row in part:
                for name, position in positions.items():
                    cells[name].append(_text(row[position]))
        yield {name: pa.array(values, pa.string()) for name, values in cells.items()}
    if not (has_table or others):
        raise delimited.empty(file)
    if not has_table:
        # This fails, and names what the likeliest sheet lacks.
        wanted.locate(file, max(others, key=wanted.score))


def _sheets(file: File) -> Iterator[Iterator[Sequence[object]]]:
    with file.open() as raw:
        content = io.BytesIO(raw.read())
        size = len(content.getbuffer())
        if zipfile.is_zipfile(content):
            size = limits.unpacked_size(file, zipfile.ZipFile(content), size)
    if size > limits.MAX_SPREADSHEET:
        raise SourceError(
            f"{file} holds more than {limits.MAX_SPREADSHEET >> 30} GB of cells. Save it as CSV."
        )
    try:
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height:
                yield sheet.iter_rows()
    except CalamineError as error:
        raise SourceError(
            f"{file} cannot be read as a spreadsheet ({one_line(error)}). Save it again, without "
            "any stray cells far from the table."
        ) from None


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
