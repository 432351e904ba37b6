"""Find FAERS's quarters, and read their files as text, in any of FDA's three layouts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from confoundry.errors import SourceError
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited, files
from confoundry.loaders.reading.files import File

_FILE = r"(demo|drug|reac|indi)(\d\d)q([1-4]).*\.txt"
_RENAMED = {
    "isr": "report",
    "primaryid": "report",
    "case": "caseid",
    "gndr_cod": "sex",
    "indi_drug_seq": "drug_seq",
    "indi_pt": "pt",
}
_COLUMNS = {
    "demo": ("report", "caseid", "caseversion", "fda_dt", "event_dt", "age", "age_cod", "sex"),
    "drug": ("report", "drug_seq", "role_cod", "drugname", "prod_ai"),
    "reac": ("report", "pt"),
    "indi": ("report", "drug_seq", "pt"),
}
_NEWER_COLUMNS = ("caseversion", "prod_ai")


def group(found: Sequence[File]) -> dict[int, list[File]]:
    """The files of each quarter, keyed like 20224, in order."""
    quarters: dict[int, dict[str, File]] = defaultdict(dict)
    for file in files.require(found, _FILE, "FAERS ASCII file (such as DEMO22Q4.txt)"):
        table, year, number = re.findall(_FILE, file.name)[0]
        quarter = quarters[20000 + 10 * int(year) + int(number)]
        # A quarter may be there both zipped and unpacked. FDA's corrections end in _new.
        if table not in quarter or "new" in file.name:
            quarter[table] = file
    for key, quarter in quarters.items():
        if missing := [table for table in ("demo", "drug", "reac") if table not in quarter]:
            raise SourceError(
                f"Quarter {key // 10}Q{key % 10} has {next(iter(quarter.values()))} but no "
                f"{missing[0].upper()} file. Fetch the whole quarter again."
            )
    return {key: sorted(quarters[key].values()) for key in sorted(quarters)}


def read(load: Load, file: File) -> Iterator[pa.Table]:
    """At least one batch of a file's rows. A column that its layout lacks is blank."""
    wanted = _COLUMNS[file.name[:4]]
    header, *rows = delimited.head(file)
    titles = [title.strip().lower() for title in header.rstrip("$\n").split("$")]
    titles = [_RENAMED.get(title, title) for title in titles]
    if missing := [name for name in wanted if name not in (*titles, *_NEWER_COLUMNS)]:
        raise SourceError(
            f"{file} is not laid out as FDA's {file.name[:4].upper()} file: it has no column "
            f"{missing[0]}. Use the quarterly ASCII download unchanged."
        )
    # Until 2012Q3, rows end in a $ that the header lacks.
    width = len(titles) + (2 * sum(row.count("$") == len(titles) for row in rows) > len(rows))
    positions = {name: titles.index(name) for name in wanted if name in titles}
    dialect = delimited.Dialect("$", quote=None)
    mend = partial(whole_records, fields=len(titles))
    for batch in delimited.read(load, file, dialect, width, positions, skip=1, mend=mend):
        for name in set(wanted) - set(positions):
            batch = batch.append_column(name, pa.repeat("", len(batch)))
        yield batch.select([*wanted, "file"])
    yield delimited.labelled(load, file, dict.fromkeys(wanted, pa.array([], pa.string())))


def whole_records(line: str, fields: int) -> list[list[str]]:
    """The records on a line that is nothing but whole ones, each starting with a report id.

    >>> whole_records("1234567$RASH$1234568$FEVER$", fields=2)
    [['1234567', 'RASH'], ['1234568', 'FEVER']]
    >>> whole_records("1234567$COST $5$", fields=2)
    []
    """
    values = line.split("$")
    if len(values) % fields == 1 and not values[-1]:
        values.pop()
    records = [values[start : start + fields] for start in range(0, len(values), fields)]
    whole = all(len(each) == fields and re.fullmatch(r"\d{6,}", each[0]) for each in records)
    return records if whole else []
