"""FDA's adverse event reports: one version of each case, with its drugs and reactions."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from confoundry import sql, tables
from confoundry.loaders.faers import drug_names, quarters
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited, files


def run(load: Load) -> None:
    parsed = {
        quarter: load.parse_once(found, partial(quarters.parse, quarter=quarter))
        for quarter, found in quarters.group(load.files).items()
    }
    for table in (quarters.DEMO, quarters.DRUG, quarters.REAC, quarters.INDI):
        scans = (f"SELECT *, {key} AS quarter FROM {table.scan(at)}" for key, at in parsed.items())
        load.db.execute(f"CREATE VIEW {table.name} AS {' UNION ALL '.join(scans)}")
    _read_deleted_cases(load)
    _choose_versions(load)

    load.db.execute(
        """CREATE TEMP TABLE listed AS
           SELECT drugname, prod_ai, count(*) AS uses FROM drug GROUP BY ALL"""
    )
    drug_names.resolve(load.db, "listed")
    for key, folder in parsed.items():
        _write_quarter(load, key, folder)
    _write_terms(load)
    load.account.figures |= {
        "cases with a drug and a reaction": sql.scalar(
            load.db,
            f"""SELECT count(DISTINCT case_id) FROM {tables.CASE_REACTIONS.scan(load.folder)}
                SEMI JOIN (SELECT DISTINCT case_id FROM {tables.CASE_DRUGS.scan(load.folder)})
                    USING (case_id)""",
        )
    }


def _read_deleted_cases(load: Load) -> None:
    def batches() -> Iterator[pa.Table]:
        for file in files.named(load.files, r".*delete.*\.txt"):
            with file.text() as text:
                ids = pa.array(text.read().split(), pa.string())
            yield delimited.labelled(load, file, {"case_id": ids})

    load.stage("deleted_text", batches(), ["case_id"])
    faults = {"the case id is not a number": "try_cast(case_id AS BIGINT) IS NULL"}
    load.keep("deleted", "deleted_text", faults)
    load.write(tables.DELETED_CASES, "SELECT DISTINCT case_id FROM deleted")


def _choose_versions(load: Load) -> None:
    """Make `chosen`: the report that stands for each case."""
    db = load.db
    db.execute(
        """CREATE TEMP TABLE chosen AS
           SELECT case_id, unnest(max({'version': version, 'report': report})) FROM demo
           GROUP BY case_id"""
    )
    figures = {"reports": sql.count(db, "demo"), "cases, one version each": sql.count(db, "chosen")}
    db.execute(
        f"DELETE FROM chosen WHERE case_id IN (FROM {tables.DELETED_CASES.scan(load.folder)})"
    )
    load.account.figures = figures | {"cases that FDA has not deleted": sql.count(db, "chosen")}


def _write_quarter(load: Load, quarter: int, folder: Path) -> None:
    db = load.db
    demo = quarters.DEMO.scan(folder)
    # Drugs and reactions name only the report, so one filed under two cases cannot be placed.
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE reports AS
        SELECT report, min(case_id) AS case_id, min(case_id) <> max(case_id) AS shared,
               arg_max(year, d.version) AS year,
               bool_or(c.version NOTNULL) AND NOT shared AS current
        FROM {demo} d LEFT JOIN (FROM chosen WHERE version // {10**9} = {quarter}) c
            USING (case_id, report, version)
        GROUP BY report
        """
    )
    cases = load.write(
        tables.CASES,
        f"""SELECT DISTINCT ON (case_id) * FROM {demo}
            SEMI JOIN (FROM reports WHERE current) USING (report) ORDER BY case_id, version DESC""",
    )
    label = f"'{quarter // 10}Q{quarter % 10}"
    for table in (quarters.DEMO, quarters.DRUG, quarters.REAC, quarters.INDI):
        rows = f"""(SELECT t.*, shared, current, {label} {table.name.upper()}' AS file
                    FROM {table.scan(folder)} t LEFT JOIN reports USING (report))"""
        faults = {
            "its report is not in DEMO": "shared ISNULL",
            "its report id belongs to two cases": "shared",
        }
        load.keep("placed", rows, faults, expected=True)
        placed, current = db.sql(
            "SELECT count(*), count(*) FILTER (current) FROM placed"
        ).fetchall()[0]
        kept = cases if table is quarters.DEMO else current
        load.skip(placed - kept, "an earlier version, or a deleted case")

    def of_cases(table: tables.Table) -> str:
        return f"{table.scan(folder)} t JOIN (FROM reports WHERE current) USING (report)"

    load.write(
        tables.CASE_DRUGS,
        f"""SELECT case_id, year, term, role, drug_seq FROM {of_cases(quarters.DRUG)}
            JOIN ingredients i
                ON i.drugname = t.drugname AND i.prod_ai IS NOT DISTINCT FROM t.prod_ai""",
    )
    # The mark keeps a MedDRA term apart from a drug of the same name.
    coded = "case_id, year, 'PT ' || pt AS term"
    load.write(
        tables.CASE_REACTIONS, f"SELECT {coded} FROM {of_cases(quarters.REAC)} WHERE trim(pt) <> ''"
    )
    load.write(
        tables.CASE_INDICATIONS,
        f"SELECT {coded}, drug_seq FROM {of_cases(quarters.INDI)} WHERE trim(pt) <> ''",
    )


def _write_terms(load: Load) -> None:
    load.write(
        tables.TERMS,
        f"""SELECT term, term AS name, 'drug' AS kind, count(*) AS uses
            FROM {tables.CASE_DRUGS.scan(load.folder)} GROUP BY term
            UNION ALL SELECT term, term[4:], 'disorder', count(*)
            FROM (SELECT term FROM {tables.CASE_REACTIONS.scan(load.folder)}
                  UNION ALL SELECT term FROM {tables.CASE_INDICATIONS.scan(load.folder)})
            GROUP BY term""",
    )
