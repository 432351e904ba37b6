"""Read a table as people save it: CSV, TSV, Parquet or a spreadsheet, with a header somewhere."""

import io
from collections.abc import Iterator, Sequence
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from confoundry import sql
from confoundry.errors import SourceError, one_line
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited, spreadsheet, values
from confoundry.loaders.reading.database import DatabaseTable
from confoundry.loaders.reading.delimited import Dialect
from confoundry.loaders.reading.files import File, named
from confoundry.loaders.reading.header import Header
from confoundry.loaders.source import Columns

_SPREADSHEET = "xls[xmb]?|ods"
TABLE_SUFFIX = rf"\.(csv|tsv|tab|txt|parquet|{_SPREADSHEET})"
_SEVERAL_ROWS = r"\n.*[,;\t|\n]"
# Prose may have lines and commas, but not a line that starts with an id and a date.
_ROW_START = r'\n("?[\w-]*\d[\w-]*"?[,;\t|]){1,3}"?\d+[-/.]\d+[-/.]\d+[ T\d:]*"?[,;\t|]'
_PROSE = (*values.NOTE_COLUMNS, "sentence", "synonyms", "modifiers", "term_modifiers")


def read_table(
    load: Load,
    view: str,
    columns: Columns,
    files: Sequence[File] | None = None,
    *,
    published: bool = False,
) -> Header:
    """Show the rows of `files` as `view`: trimmed text, NULL where blank, under our column names.

    A `published` file may hold stray bytes and, between tabs, bare quotes.
    """
    source = load.source
    filters = {f"only_{number}": header for number, header in enumerate(source.only)}
    titles = {name: source.columns.get(name, name) for name in columns.names} | filters
    # With `join`, a mapped column may be in another file.
    mapped = () if source.join or not source.name else source.columns
    header = Header(titles, (*columns.required, *mapped, *filters), published, bool(source.name))
    batches = (
        values.cleaned(batch, columns.required)
        for file in (data_files(load) if files is None else files)
        for batch in _read(load, file, header)
    )
    quoted = ", ".join(f'"{name}"' for name in titles)
    load.stage(f"{view}_text", batches, list(titles), f"coalesce({quoted}) NOTNULL")
    chosen = " AND ".join(
        f"lower({name}) IS NOT DISTINCT FROM lower({sql.literal(source.only[title])})"
        for name, title in filters.items()
    )
    broken = " OR ".join(
        f"""(contains("{name}", e'\\n')
             AND regexp_matches("{name}", '{_ROW_START if name in _PROSE else _SEVERAL_ROWS}'))"""
        for name in header.found
    )
    if file := sql.scalar(load.db, f"SELECT min(file) FROM {view}_text WHERE {broken or 'false'}"):
        raise SourceError(
            f"{file} has a value that runs over several rows. Look for a quote that is never "
            "closed."
        )
    if chosen:
        load.skip(sql.count(load.db, f"{view}_text WHERE NOT ({chosen})"), "left out by `only`")
    load.db.execute(f"CREATE OR REPLACE VIEW {view} AS FROM {view}_text WHERE {chosen or 'true'}")
    return header


def data_files(load: Load) -> Sequence[File]:
    return named(load.files, rf"(?!readme|licen[cs]e).*{TABLE_SUFFIX}") or load.files


def whole_number(text: str) -> str:
    """SQL for a count however it is written: 1200, 1200.0, 1,200 or 1 200. NULL if it is not one.

    "1.000" could be one or a thousand, so it is not read.
    """
    return rf"""try_cast(CASE
        WHEN regexp_full_match({text}, '\+?\d+([.,]00?)?') THEN regexp_extract({text}, '\d+')
        WHEN regexp_full_match({text}, '\d{{1,3}}\.000') THEN NULL
        WHEN regexp_full_match({text}, '[1-9]\d{{0,2}}([,.'' \x{{a0}}\x{{202f}}]\d{{3}})+')
            THEN regexp_replace({text}, '\D', '', 'g')
        WHEN regexp_full_match({text}, '(?i)\d(\.\d+)?e\+0\d')
            THEN try_cast({text} AS DOUBLE)::BIGINT::VARCHAR
    END AS INTEGER)"""


def _read(load: Load, file: File, header: Header) -> Iterator[pa.Table]:
    if isinstance(file, DatabaseTable):
        batches = _read_database(load, file, header)
    elif file.name.endswith(".parquet"):
        batches = _read_parquet(load, file, header)
    elif named([file], rf".*\.({_SPREADSHEET})"):
        batches = (delimited.labelled(load, file, each) for each in spreadsheet.read(file, header))
    else:
        batches = _read_text(load, file, header)
    for batch in batches:
        # Files that were pasted together repeat their header.
        names = batch.column_names[:-1][:2]
        repeats = [pc.equal(batch[name], header.found[name]).fill_null(False) for name in names]
        repeated = reduce(pc.and_, repeats)
        count = pc.sum(repeated).as_py() or 0
        load.account.read -= count
        yield batch.filter(pc.invert(repeated)) if count else batch


def _read_database(load: Load, table: DatabaseTable, wanted: Header) -> Iterator[pa.Table]:
    titles = {name: table.columns[at] for name, at in wanted.locate(table, table.columns).items()}
    for columns in table.read(list(titles.values())):
        yield delimited.labelled(load, table, dict(zip(titles, columns, strict=True)))


def _read_text(load: Load, file: File, wanted: Header) -> Iterator[pa.Table]:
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
        is_whole = "\n" not in line and len(line) <= delimited.SAMPLED_CHARACTERS
        return [fields] if is_whole and len(fields) == width else []

    return delimited.read(
        load, file, dialect, width, positions, skip=at + 1, encoding=encoding, mend=spaced
    )


def _read_parquet(load: Load, file: File, wanted: Header) -> Iterator[pa.Table]:
    with file.open() as raw:
        plain = not file.member and file.path.suffix.lower() == ".parquet"
        try:
            parquet = pq.ParquetFile(file.path if plain else io.BytesIO(raw.read()))
            header = parquet.schema_arrow.names
            titles = {name: header[at] for name, at in wanted.locate(file, header).items()}
            for batch in parquet.iter_batches(
                _batch_rows(parquet.metadata), columns=list(set(titles.values()))
            ):
                text = {name: _as_text(batch[title]) for name, title in titles.items()}
                yield delimited.labelled(load, file, text)
        except pa.ArrowException as error:
            raise SourceError(
                f"{file} cannot be read as Parquet ({one_line(error)}). Export it again."
            ) from None


def _batch_rows(stored: pq.FileMetaData) -> int:
    """A million rows at a time, or fewer where they are as long as notes."""
    size = sum(stored.row_group(n).total_byte_size for n in range(stored.num_row_groups))
    return min(1 << 20, 1 + delimited.BATCH_BYTES * stored.num_rows // (size + 1))


def _as_text(column: pa.Array) -> pa.Array:
    # pandas stores a column of ids with gaps as floats, which would print as 1e+10.
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        try:
            column = column.cast(pa.int64())
        except pa.ArrowInvalid:
            return column.cast(pa.string())
    return column.cast(pa.string())
