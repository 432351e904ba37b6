"""One quarter as typed tables, which are kept until its files change.

`demo` runs from the earliest version to the latest. In `drug`, `reac` and `indi`, `place` is the
row of `demo` that a row belongs to, and text is dictionary-encoded. So choosing among versions,
which every new quarter reopens, takes no join and reads no text.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from confoundry import sql, tables
from confoundry.errors import SourceError
from confoundry.loaders.faers import quarters
from confoundry.loaders.load import Load
from confoundry.loaders.reading.files import File

# The place of a row that was set aside.
NOWHERE = -1
_DEMO = tables.Table("demo", f"report BIGINT, shared BOOLEAN, {tables.CASES.columns}")
_BAD_REPORT = {"the report id is not a number": "try_cast(report AS BIGINT) IS NULL"}
_SHARED = "its report id belongs to two cases"
_YEARS_PER_UNIT = {
    "DEC": 10,
    "YR": 1,
    "MON": 1 / 12,
    "WK": 7 / 365.25,
    "DY": 1 / 365.25,
    "HR": 1 / 8766,
}
_OLDEST_AGE = 120
_QUARTERS_AT_ONCE = 2


def parse_all(load: Load) -> list[Path]:
    """Each quarter's folder, in order."""
    grouped = quarters.group(load.files)

    def parse(into: Load, quarter: int) -> Path:
        return into.parse_once(grouped[quarter], partial(_parse, quarter=quarter))

    def parse_ahead(quarter: int) -> None:
        scratch = load.scratch / str(quarter)
        with sql.connect(scratch) as db:
            parse(Load(load.source, load.files, scratch, scratch, load.cache, db), quarter)

    # The threads only fill the cache. Accounts and errors come from the pass in order.
    with suppress(SourceError), ThreadPoolExecutor(_QUARTERS_AT_ONCE) as pool:
        list(pool.map(parse_ahead, grouped))
    return [parse(load, quarter) for quarter in grouped]


def _parse(load: Load, quarter: int) -> None:
    found = {file.name[:4]: file for file in load.files}
    demo = _read_demo(load, found.pop("demo"), quarter)
    store(load.folder / "demo", demo.drop_columns("report"))
    reports = pd.DataFrame({name: demo[name].to_numpy() for name in ("report", "shared")})
    reports = reports.reset_index(names="place").drop_duplicates("report", keep="last")
    reports = reports.set_index("report")
    for table, file in found.items():
        batches = [_coded(load, batch, reports) for batch in quarters.read(load, file)]
        store(load.folder / table, pa.concat_tables(batches).unify_dictionaries())


def store(folder: Path, rows: pa.Table) -> None:
    """Add a part to a table. Unlike DuckDB, Arrow writes encoded text without hashing it again."""
    keys = [name for name in ("place", "case_id", "version") if name in rows.column_names]
    pq.write_table(
        rows,
        sql.next_part(folder),
        use_dictionary=[name for name in rows.column_names if name not in keys],
        column_encoding=dict.fromkeys(keys, "DELTA_BINARY_PACKED"),
        write_statistics=["year"],
        dictionary_pagesize_limit=1 << 30,
    )


def fetch(folder: Path, columns: list[str] | None = None) -> pa.Table:
    (part,) = sql.parts(folder)
    with pq.ParquetFile(part) as file:
        return file.read(columns).unify_dictionaries()


def _read_demo(load: Load, file: File, quarter: int) -> pa.Table:
    db = load.db
    db.register("demo_text", pa.concat_tables(quarters.read(load, file)))
    faults = _BAD_REPORT | {"the case id is not a number": "try_cast(caseid AS BIGINT) IS NULL"}
    load.keep("sound", "demo_text", faults)
    # Drugs and reactions name only the report, so one filed under two cases cannot be placed.
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE demo AS {_demographics(quarter)};
            CREATE OR REPLACE TEMP TABLE shared AS
            SELECT report FROM demo GROUP BY report HAVING min(case_id) <> max(case_id)"""
    )
    load.keep(
        "unshared", "(FROM demo SEMI JOIN shared USING (report))", {_SHARED: "true"}, expected=True
    )
    rows = _DEMO.conform("SELECT *, report IN (FROM shared) AS shared FROM demo")
    return db.sql(f"{rows} ORDER BY version, report").to_arrow_table()


def _demographics(quarter: int) -> str:
    units = " ".join(f"WHEN '{unit}' THEN {years}" for unit, years in _YEARS_PER_UNIT.items())
    # A later quarter wins, then a higher case version, then (before 2012Q4) a later receipt.
    day = "coalesce(received - DATE '1960-01-01', 0)"
    return f"""
        SELECT report::BIGINT AS report, caseid::BIGINT AS case_id, file,
               if(year(receipt) BETWEEN 1960 AND {quarter // 10 + 1}, receipt, NULL) AS received,
               {quarter * 10**9}::BIGINT + {day}
                   + least(coalesce(try_cast(caseversion AS USMALLINT), 0), 9999) * 100000::BIGINT
                   AS version,
               coalesce(year(received), {quarter // 10}) AS year,
               if(length(event_dt) IN (4, 6, 8) AND year(event) BETWEEN 1900 AND {quarter // 10},
                  event, NULL) AS event_date,
               if(event_date ISNULL, NULL, CASE length(event_dt) WHEN 4 THEN 'year'
                  WHEN 6 THEN 'month' ELSE 'day' END) AS event_date_precision,
               if(years BETWEEN 0 AND {_OLDEST_AGE}, years, NULL) AS age,
               if(upper(sex) IN ('F', 'M'), upper(sex), NULL) AS sex
        FROM (SELECT *, try_strptime(fda_dt, '%Y%m%d')::DATE AS receipt,
                     try_strptime(left(event_dt || '0101', 8), '%Y%m%d') AS event,
                     try_cast(age AS DOUBLE) * CASE upper(trim(age_cod)) {units} END AS years
              FROM sound)"""


def _coded(load: Load, batch: pa.Table, reports: pd.DataFrame) -> pa.Table:
    load.db.register("faers_text", batch)
    ids = [name for name in ("report", "drug_seq") if name in batch.column_names]
    numbers = load.db.sql(
        f"SELECT try_cast(COLUMNS({ids}) AS BIGINT) FROM faers_text"
    ).to_arrow_table()
    columns = {"place": _places(load, batch, numbers["report"], reports)}
    if "drug_seq" in ids:
        columns["drug_seq"] = numbers["drug_seq"]
    if "pt" in batch.column_names:
        texts = {"pt": batch["pt"]}
    else:
        role = pc.utf8_upper(pc.utf8_trim_whitespace(batch["role_cod"]))
        # No value holds the separator, so the two can be parted again.
        spelling = pc.binary_join_element_wise(batch["drugname"], batch["prod_ai"], "$")
        texts = {"role": role, "spelling": spelling}
    encoded = {name: text.dictionary_encode().combine_chunks() for name, text in texts.items()}
    return pa.table(columns | encoded)


def _places(load: Load, batch: pa.Table, ids: pa.ChunkedArray, reports: pd.DataFrame) -> np.ndarray:
    """Each row's place. The rows that have none are set aside."""
    at = reports.index.get_indexer(ids.fill_null(0).to_numpy())
    at[ids.is_null().to_numpy()] = -1
    shared = np.append(reports["shared"], False)[at]
    places = np.where(shared, NOWHERE, np.append(reports["place"], NOWHERE)[at]).astype(np.int32)
    if (lost := places == NOWHERE).any():
        load.db.register("lost", batch.append_column("shared", [shared]).filter(lost))
        load.keep("numbered", "lost", _BAD_REPORT)
        faults = {_SHARED: "shared", "its report is not in DEMO": "true"}
        load.keep("placed", "numbered", faults, expected=True)
    return places
