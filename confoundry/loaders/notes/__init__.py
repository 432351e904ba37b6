"""Clinical notes, or the concepts that another program found in them.

Text is only stored here. It is searched when a release is built, with every source's vocabulary.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import pyarrow as pa

from confoundry import sql, tables
from confoundry.errors import SourceError
from confoundry.loaders import codes, people
from confoundry.loaders.load import Load
from confoundry.loaders.notes import assertions
from confoundry.loaders.reading import delimited, files
from confoundry.loaders.reading.dates import date_sql
from confoundry.loaders.reading.files import File
from confoundry.loaders.reading.header import Header
from confoundry.loaders.reading.joined import read_joined
from confoundry.loaders.reading.table import data_files
from confoundry.loaders.source import Columns

COLUMNS = Columns(
    (),
    (
        *("text", "patient", "date", "note"),
        *("concept", "cui", "system", "name", "start", *assertions.COLUMNS),
    ),
)
_CLAMP = {"start": 2, "concept": 5, "exists": 8, "temporal": 9, "modifiers": 10}
_CLAMP_ROW = re.compile(r"([^\t]*\t){2}\d+-\d+(\t[^\t]*){8}")
_SAMPLED_FILES, _SAMPLED_CHARACTERS = 10, 1 << 16
_BATCH_CHARACTERS = 32 << 20
_LOOKS_LIKE = {"patient": r"patient|person|subject.?id|mrn|^pt|^id$", "date": r"date|time$"}


def run(load: Load) -> None:
    load.holds_notes = True
    found = data_files(load)
    if len(files.named(found, r".*\.txt")) < len(found) or _is_table(load, found[0]):
        present = _read_table(load)
    else:
        present = _read_files(load, found)
    faults = people.id_faults("patient") if "patient" in present else {}
    date = date_sql(load, "note_text", "date")
    faults |= people.date_faults(date) if "date" in present else {}
    if {"concept", "cui"} & present:
        _write_mentions(load, present, faults, date)
    else:
        load.keep("sound", "note_text", faults)
        patient = _patient_or(load, "row_number() OVER ()")
        written = load.write(
            tables.NOTES,
            f"""SELECT row_number() OVER () AS note, {patient} AS patient, {date} AS date, text
                FROM sound WHERE text NOTNULL""",
        )
        load.skip(load.account.kept - written, "an empty note")
    load.write(tables.PEOPLE, f"SELECT DISTINCT patient FROM {tables.NOTES.scan(load.folder)}")


def _patient_or(load: Load, note: str) -> str:
    """With no patient, each note stands for a person whom no other source knows."""
    prefix = sql.literal(f"{load.source.name}#")
    return f"coalesce({people.identifier('patient')}, {prefix} || {note})"


def _first_lines(load: Load, file: File) -> list[str]:
    with file.text(load.source.encoding) as text:
        return text.read(_SAMPLED_CHARACTERS).split("\n")


def _is_table(load: Load, file: File) -> bool:
    """Whether a .txt file has a header. Below a title, a header must name two of our columns."""
    mapped = set(map(str.lower, load.source.columns.values()))
    for number, line in enumerate(_first_lines(load, file)):
        titles = {each.strip('" \u00a0') for each in re.split("[,;|\t]", line.lower())}
        named = titles & {*COLUMNS.names, *mapped} if number else titles
        if len(named) > 1 and named & {"text", "concept", "cui", *mapped}:
            return True
    return False


def _read_table(load: Load) -> set[str]:
    header = read_joined(load, "note_text", COLUMNS)
    present = set(header.found)
    if not {"text", "concept", "cui"} & present:
        raise header.missing(load.files[0], "text")
    _refuse_unmapped(load, header)
    if {"concept", "cui"} & present and not set(assertions.NEGATION) & present:
        raise SourceError(
            f"{load.files[0]} does not say which concepts were denied, so they would count as "
            'events. Name that column: columns = { negated = "..." }, or exists or polarity.'
        )
    return present


def _refuse_unmapped(load: Load, header: Header) -> None:
    """A table may lack patients or dates, but must not lose them to a column's name."""
    for name, pattern in _LOOKS_LIKE.items():
        alike = [title for title in header.others if re.search(pattern, title, re.IGNORECASE)]
        if alike and name not in header.found:
            raise SourceError(
                f"{load.files[0]} has no column {name!r}, but has {alike[0]!r}. Name the right one "
                f'in confoundry.toml: columns = {{ {name} = "{alike[0]}" }}.'
            )


def _read_files(load: Load, found: Sequence[File]) -> set[str]:
    """Each file is one note, as text or as CLAMP's rows. Its path may name a patient and a date."""
    pattern = re.compile(load.source.file_pattern or "")
    # Taken for a note, CLAMP's rows would affirm what they deny, so one odd line must not decide.
    sampled = islice(filter(any, (_first_lines(load, file) for file in found)), _SAMPLED_FILES)
    is_clamp = any(map(_CLAMP_ROW.fullmatch, chain.from_iterable(sampled)))
    contents = _clamp_rows(load, found) if is_clamp else _texts(load, found)

    def with_origin(batch: pa.Table) -> pa.Table:
        paths = [path.replace("\\", "/") for path in batch["file"].to_pylist()]
        matches = [pattern.search(path) for path in paths]
        for name in pattern.groupindex:
            values = pa.array([match and match[name] for match in matches], pa.string())
            batch = batch.append_column(name, values)
        return batch.append_column("note", pa.array(paths, pa.string()))

    load.stage("note_text", map(with_origin, contents), COLUMNS.names)
    return {*pattern.groupindex, *(_CLAMP if is_clamp else ())}


def _texts(load: Load, found: Sequence[File]) -> Iterator[pa.Table]:
    notes, size = {}, 0
    for file in found:
        notes[str(file)] = text = files.note_text(file, load.source.encoding).strip()
        size += len(text)
        if size > _BATCH_CHARACTERS or file is found[-1]:
            load.account.read += len(notes)
            texts = pa.array([text or None for text in notes.values()], pa.large_string())
            yield pa.table({"text": texts, "file": list(notes)})
            notes, size = {}, 0


def _clamp_rows(load: Load, found: Sequence[File]) -> Iterator[pa.Table]:
    dialect = delimited.Dialect("\t", quote=None)
    rows = chain.from_iterable(delimited.read(load, file, dialect, 11, _CLAMP) for file in found)
    while batches := list(islice(rows, 2_000)):
        table = pa.concat_tables(batches)
        yield table.cast(pa.schema(dict.fromkeys(table.column_names, pa.string())))


def _write_mentions(load: Load, present: set[str], faults: dict[str, str], date: str) -> None:
    stated = {name: f"nullif(\"{name}\", '')" for name in assertions.COLUMNS if name in present}
    # CLAMP lists a CUI, then other codes.
    load.db.execute(
        r"""
        CREATE VIEW mention_text AS
        SELECT * EXCLUDE (text), coalesce(
            nullif(regexp_extract(coalesce(cui, concept), '^C\d{7}\b'), ''),
            'RXNORM:' || nullif(regexp_extract(concept, 'RxNorm=\[(\d+)', 1), ''),
            nullif(nullif(coalesce(cui, concept), 'null'), '')) AS code
        FROM note_text;
        CREATE TEMP TABLE coded AS
        SELECT system, code, min(name) AS name, count(*) AS uses FROM mention_text GROUP BY ALL
        """
    )
    codes.resolve(load, "coded")
    load.keep(
        "sound",
        """(SELECT m.*, usual_system || ':' || usual_code AS term, fault FROM mention_text m
            JOIN coded c ON m.system IS NOT DISTINCT FROM c.system
                AND m.code IS NOT DISTINCT FROM c.code)""",
        faults | assertions.faults(stated) | {"the concept's code is malformed": "fault NOTNULL"},
    )
    patient = people.identifier("patient")
    note = f"""if(patient NOTNULL, concat_ws('|', {patient}, {date}, note), coalesce(note, file))"""
    load.write(
        tables.NOTES,
        f"""SELECT DISTINCT {note} AS note, {_patient_or(load, note)} AS patient, {date} AS date
            FROM sound""",
    )
    written = load.write(
        tables.MENTIONS,
        f"""SELECT {note} AS note, {assertions.start("start")} AS start, term,
                   {assertions.columns(stated)} FROM sound WHERE term NOTNULL""",
    )
    load.skip(load.account.kept - written, people.UNMAPPED)
    load.write(
        tables.TERMS,
        """SELECT usual_system || ':' || usual_code AS term, usual_system AS system,
                  usual_code AS code, min(name) AS name, min(kind) AS kind, sum(uses) AS uses
           FROM coded WHERE code NOTNULL AND fault ISNULL GROUP BY ALL""",
    )
