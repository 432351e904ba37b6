"""Parse one FAERS quarter, in any of FDA's three layouts, into typed tables."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from confoundry import tables
from confoundry.errors import SourceError
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited, files
from confoundry.loaders.reading.files import File

DEMO = tables.Table("demo", f"report BIGINT, {tables.CASES.columns}")
DRUG = tables.Table(
    "drug", "report BIGINT, drug_seq BIGINT, role VARCHAR, drugname VARCHAR, prod_ai VARCHAR"
)
REAC = tables.Table("reac", "report BIGINT, pt VARCHAR")
INDI = tables.Table("indi", "report BIGINT, drug_seq BIGINT, pt VARCHAR")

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
_YEARS_PER_UNIT = {
    "DEC": 10,
    "YR": 1,
    "MON": 1 / 12,
    "WK": 7 / 365.25,
    "DY": 1 / 365.25,
    "HR": 1 / 8766,
}
_OLDEST_AGE = 120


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


def parse(load: Load, quarter: int) -> None:
    for file in load.files:
        table = file.name[:4]
        for batch in _read(load, file, _COLUMNS[table]):
            load.db.register("faers_text", batch)
            faults = {"the report id is not a number": "try_cast(report AS BIGINT) IS NULL"}
            if table == "demo":
                faults["the case id is not a number"] = "try_cast(caseid AS BIGINT) IS NULL"
            load.keep("sound", "faers_text", faults)
            _write(load, table, quarter)


def _write(load: Load, table: str, quarter: int) -> None:
    sequence = "try_cast(drug_seq AS BIGINT) AS drug_seq"
    if table == "demo":
        load.write(DEMO, _demographics(quarter))
    elif table == "drug":
        role = "upper(trim(role_cod)) AS role"
        load.write(DRUG, f"SELECT report, {sequence}, {role}, drugname, prod_ai FROM sound")
    elif table == "reac":
        load.write(REAC, "SELECT report, pt FROM sound")
    else:
        load.write(INDI, f"SELECT report, {sequence}, pt FROM sound")


def _demographics(quarter: int) -> str:
    units = " ".join(f"WHEN '{unit}' THEN {years}" for unit, years in _YEARS_PER_UNIT.items())
    age = f"try_cast(age AS DOUBLE) * CASE upper(trim(age_cod)) {units} END"
    event = "try_strptime(left(event_dt || '0101', 8), '%Y%m%d')"
    # A later quarter wins, then a higher case version, then (before 2012Q4) a later receipt.
    day = "coalesce(received - DATE '1960-01-01', 0)"
    return f"""
        SELECT report, caseid AS case_id, try_strptime(fda_dt, '%Y%m%d')::DATE AS received,
               {quarter * 10**9}::BIGINT + {day}
                   + least(coalesce(try_cast(caseversion AS BIGINT), 0), 9999) * 100000 AS version,
               coalesce(year(received), {quarter // 10}) AS year,
               if(length(event_dt) IN (4, 6, 8) AND year({event}) BETWEEN 1900 AND {quarter // 10},
                  {event}, NULL) AS event_date,
               if(event_date ISNULL, NULL, CASE length(event_dt) WHEN 4 THEN 'year'
                  WHEN 6 THEN 'month' ELSE 'day' END) AS event_date_precision,
               if({age} BETWEEN 0 AND {_OLDEST_AGE}, {age}, NULL) AS age,
               if(upper(sex) IN ('F', 'M'), upper(sex), NULL) AS sex
        FROM sound"""


def _read(load: Load, file: File, wanted: Sequence[str]) -> Iterator[pa.Table]:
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
            batch = batch.append_column(name, pa.nulls(len(batch), pa.string()))
        yield batch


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
