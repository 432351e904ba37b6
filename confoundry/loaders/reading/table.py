"""Read a table as people save it: CSV, TSV, Parquet or a spreadsheet, with a header somewhere."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from confoundry import sql
from confoundry.errors import SourceError, one_line, suggest
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited
from confoundry.loaders.reading.delimited import Dialect
from confoundry.loaders.reading.files import File, named
from confoundry.loaders.source import Columns

TABLE_SUFFIX = r"\.(csv|tsv|tab|txt|parquet|xlsx|xls|ods)"
_NO_VALUE = ("NA", "N/A", "#N/A", "NULL", "NAN", "\\N", "-")


def read_table(
    load: Load,
    view: str,
    columns: Columns,
    files: Sequence[File] | None = None,
    *,
    published: bool = False,
) -> None:
    """Show the rows of `files` as `view`: trimmed text, NULL where blank, under our column names.

    A `published` file may hold stray bytes and, between tabs, bare quotes.
    """
    source = load.source
    if files is None:
        tables = named(load.files, rf"(?!readme|licen[cs]e).*{TABLE_SUFFIX}")
        files = tables or load.files
    filters = {f"only_{number}": header for number, header in enumerate(source.only)}
    headers = {name: source.columns.get(name, name) for name in columns.names} | filters
    wanted = _Wanted(headers, (*columns.required, *source.columns, *filters), bool(published))
    batches = (batch for file in files for batch in _read(load, file, wanted))
    load.stage(f"{view}_text", batches, list(headers))

    def cleaned(name: str) -> str:
        value = f"nullif(trim({name}, e' \\t\\n\u00a0'), '')"
        if name in columns.required:
            return f"{value} AS {name}"
        return f"if(upper({value}) IN {sql.literals(_NO_VALUE)}, NULL, {value}) AS {name}"

    trimmed = f"(SELECT {', '.join(map(cleaned, headers))}, file FROM {view}_text)"
    filled = f"coalesce({', '.join(headers)}) IS NOT NULL"
    repeated_header = " AND ".join(
        f"{_key_sql(name)} IS NOT DISTINCT FROM {sql.literal(_key(headers[name]))}"
        for name in columns.required[:2]
    )
    sound = filled if published else f"{filled} AND NOT ({repeated_header})"
    chosen = (
        " AND ".join(
            f"lower({name}) IS NOT DISTINCT FROM lower({sql.literal(source.only[header])})"
            for name, header in filters.items()
        )
        or "true"
    )
    blank, unchosen, broken = load.db.sql(
        f"""SELECT count(*) FILTER (NOT ({sound})), count(*) FILTER ({sound} AND NOT ({chosen})),
                   min(file) FILTER (
                       regexp_matches(concat({", ".join(columns.required)}), '\\n.*[,;\\t|\\n]'))
            FROM {trimmed}"""
    ).fetchall()[0]
    if broken:
        raise SourceError(
            f"{broken} has a value that runs over several rows. Look for a quote that is never "
            "closed."
        )
    load.account.read -= blank
    load.skip(unchosen, "left out by `only`")
    load.db.execute(f"CREATE OR REPLACE VIEW {view} AS FROM {trimmed} WHERE {sound} AND {chosen}")


def whole_number(text: str) -> str:
    """SQL for a count however it is written: 1200, 1200.0, 1,200 or 1 200. NULL if it is not one.

    "1.000" could be one or a thousand, so it is not read.
    """
    return rf"""try_cast(CASE
        WHEN regexp_full_match({text}, '\+?\d+([.,]00?)?') THEN regexp_extract({text}, '\d+')
        WHEN regexp_full_match({text}, '\d{{1,3}}\.000') THEN NULL
        WHEN regexp_full_match({text}, '[1-9]\d{{0,2}}([,.'' \x{{a0}}\x{{202f}}]\d{{3}})+')
            THEN regexp_replace({text}, '\D', '', 'g')
        WHEN regexp_full_match({text}, '\de\+\d+') THEN {text}
    END AS INTEGER)"""


def _key(header: object) -> str:
    return re.sub(r"[\W_]", "", str(header).lower())


def _key_sql(value: str) -> str:
    return rf"regexp_replace(lower({value}), '[^\pL\pN]', '', 'g')"


@dataclass(frozen=True)
class _Wanted:
    headers: Mapping[str, str]
    required: Sequence[str]
    published: bool

    def score(self, row: Sequence[object]) -> tuple[int, int]:
        """How much a row looks like the header."""
        found = set(map(_key, row)) & set(map(_key, self.headers.values()))
        return len(found), len(row)

    def locate(self, file: File, header: Sequence[object]) -> dict[str, int]:
        keys = [_key(cell) for cell in header]
        for name, title in self.headers.items():
            if keys.count(_key(title)) > 1:
                raise SourceError(f"{file} has two columns called {title!r}. Rename one of them.")
            if name in self.required and _key(title) not in keys:
                raise self._missing(file, name, [str(cell).strip() for cell in header])
        return {k: keys.index(_key(v)) for k, v in self.headers.items() if _key(v) in keys}

    def _missing(self, file: File, name: str, present: Sequence[str]) -> SourceError:
        problem = f"{file} has no column {self.headers[name]!r}."
        if self.published:
            # Its first row may be a patient's, so it is not quoted.
            return SourceError(f"{problem} Export it again with its header row and every column.")
        hint = suggest(self.headers[name], [cell[:40] for cell in present[:30] if cell])
        if name.startswith("only_"):
            return SourceError(f"{problem} {hint} Correct `only` in confoundry.toml.")
        return SourceError(
            f"{problem} {hint} Name the right one in confoundry.toml: "
            f'columns = {{ {name} = "..." }}.'
        )


def _read(load: Load, file: File, wanted: _Wanted) -> Iterator[pa.Table]:
    if file.name.endswith(".parquet"):
        return _read_parquet(load, file, wanted)
    if file.name.endswith((".xlsx", ".xls", ".ods")):
        return _read_spreadsheet(load, file, wanted)
    return _read_text(load, file, wanted)


def _read_text(load: Load, file: File, wanted: _Wanted) -> Iterator[pa.Table]:
    stated = load.source.encoding
    encoding = None if wanted.published and stated == "utf-8" else stated
    lines = delimited.head(file, encoding)
    dialect, at = max(
        ((Dialect(separator), at) for at in range(len(lines)) for separator in ",\t;|"),
        key=lambda pair: wanted.score(pair[0].split(lines[pair[1]])),
    )
    header = dialect.split(lines[at])
    positions = wanted.locate(file, header)
    if wanted.published and dialect.separator == "\t" and '"' not in lines[at]:
        dialect = Dialect("\t", quote=None)
    # Some programs end each row with a separator that the header lacks, or the reverse.
    rows = dialect.rows([line for line in lines[at + 1 :] if line.strip()])
    widths = {len(row) for row in rows}
    width = len(header)
    if len(widths) == 1 and not any(cell for row in rows for cell in row[width:]):
        width = max(widths) if not any(header[max(widths) :]) else width

    def spaced(line: str) -> list[list[str]]:
        # A space before an opening quote hides it from the fast parser.
        fields = dialect.split(line)
        return [fields] if len(fields) == width and "\n" not in line else []

    return delimited.read(
        load, file, dialect, width, positions, skip=at + 1, encoding=encoding, mend=spaced
    )


def _read_parquet(load: Load, file: File, wanted: _Wanted) -> Iterator[pa.Table]:
    with file.open() as raw:
        plain = not file.member and file.path.suffix.lower() == ".parquet"
        try:
            parquet = pq.ParquetFile(file.path if plain else io.BytesIO(raw.read()))
            header = parquet.schema_arrow.names
            titles = {name: header[at] for name, at in wanted.locate(file, header).items()}
            for batch in parquet.iter_batches(1 << 20, columns=list(set(titles.values()))):
                text = {name: _as_text(batch[title]) for name, title in titles.items()}
                yield delimited.labelled(load, file, text)
        except pa.ArrowException as error:
            raise SourceError(
                f"{file} cannot be read as Parquet ({one_line(error)}). Export it again."
            ) from None


def _as_text(column: pa.Array) -> pa.Array:
    # pandas stores a column of ids with gaps as floats, which would print as 1e+10.
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        try:
            column = column.cast(pa.int64())
        except pa.ArrowInvalid:
            return column.cast(pa.string())
    return column.cast(pa.string())


def _read_spreadsheet(load: Load, file: File, wanted: _Wanted) -> Iterator[pa.Table]:
    with file.open() as raw:
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(raw.read()))
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in book.sheet_names
            ]
        except CalamineError as error:
            raise SourceError(
                f"{file} cannot be read as a spreadsheet ({one_line(error)}). Save it again."
            ) from None
    found = [(rows, rows.index(max(rows[:100], key=wanted.score))) for rows in sheets if rows]
    if not found:
        raise SourceError(f"{file} is empty. Replace it with a file that has data.")
    found.sort(key=lambda sheet: wanted.score(sheet[0][sheet[1]]), reverse=True)
    needed = {_key(wanted.headers[name]) for name in wanted.required}
    tables = [(rows, at) for rows, at in found if needed <= set(map(_key, rows[at]))]
    for rows, at in tables or found:
        positions = wanted.locate(file, rows[at])
        cells = {k: [_cell_text(row[i]) for row in rows[at + 1 :]] for k, i in positions.items()}
        yield delimited.labelled(
            load, file, {k: pa.array(v, pa.string()) for k, v in cells.items()}
        )


def _cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
