"""FDA's adverse event reports: one version of each case, with its drugs and reactions."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from confoundry import tables
from confoundry.loaders.faers import drug_names, parsed
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited, files

_SUPERSEDED = "an earlier version, or a deleted case"
_TERMS = {
    "spelling": "FROM texts JOIN ingredients USING (spelling)",
    # The mark keeps a MedDRA term apart from a drug of the same name.
    "pt": "SELECT code, 'PT ' || pt AS term FROM texts WHERE trim(pt) <> ''",
}


def run(load: Load) -> None:
    folders = parsed.parse_all(load)
    _read_deleted_cases(load)
    chosen = _choose_versions(load, folders)
    _name_drugs(load, folders)
    load.account.figures["cases with a drug and a reaction"] = sum(
        _write_quarter(load, folder, stands) for folder, stands in zip(folders, chosen, strict=True)
    )
    _write_terms(load)


def _read_deleted_cases(load: Load) -> None:
    def batches() -> Iterator[pa.Table]:
        for file in files.named(load.files, r".*delete.*\.txt"):
            ids = pa.array([each for line in file.lines() for each in line.split()], pa.string())
            yield delimited.labelled(load, file, {"case_id": ids})

    load.stage("deleted_text", batches(), ["case_id"])
    faults = {"the case id is not a number": "try_cast(case_id AS BIGINT) IS NULL"}
    load.keep("deleted", "deleted_text", faults)
    load.write(tables.DELETED_CASES, "SELECT DISTINCT case_id FROM deleted")


def _choose_versions(load: Load, folders: Sequence[Path]) -> list[np.ndarray]:
    """For each quarter, which of its reports stand for their cases."""
    ids = [parsed.fetch(folder / "demo", ["case_id"])["case_id"].to_numpy() for folder in folders]
    cases = pd.Index(np.concatenate(ids))
    latest = ~cases.duplicated(keep="last")
    deleted = load.db.sql(f"FROM {tables.DELETED_CASES.scan(load.folder)}").fetchnumpy()["case_id"]
    stands = latest & ~cases.isin(deleted)
    load.account.figures = {
        "reports": len(cases),
        "cases, one version each": int(latest.sum()),
        "cases that FDA has not deleted": int(stands.sum()),
    }
    return np.split(stands, np.cumsum([len(each) for each in ids[:-1]], dtype=int))


def _name_drugs(load: Load, folders: Sequence[Path]) -> None:
    load.db.execute("CREATE TEMP TABLE listings (spelling VARCHAR, uses BIGINT)")
    for folder in folders:
        spellings = parsed.fetch(folder / "drug", ["spelling"])["spelling"].combine_chunks()
        uses = np.bincount(spellings.indices, minlength=len(spellings.dictionary))
        load.db.from_arrow(pa.table({"spelling": spellings.dictionary, "uses": uses})).insert_into(
            "listings"
        )
    drug_names.resolve(
        load.db,
        """(SELECT spelling, split_part(spelling, '$', 1) AS drugname,
                   split_part(spelling, '$', 2) AS prod_ai, sum(uses) AS uses
            FROM listings GROUP BY spelling)""",
    )


def _write_quarter(load: Load, folder: Path, stands: np.ndarray) -> int:
    """Store the cases that stand, and return how many have both a drug and a reaction."""
    demo = parsed.fetch(folder / "demo")
    placed = ~demo["shared"].to_numpy()
    stands = stands & placed
    parsed.store(load.folder / tables.CASES.name, demo.drop_columns("shared").filter(stands))
    load.skip(int(placed.sum() - stands.sum()), _SUPERSEDED)

    def write(table: tables.Table, name: str, text: str) -> np.ndarray:
        rows = parsed.fetch(folder / name)
        places = rows["place"].to_numpy()
        kept = np.append(stands, False)[places]
        load.skip(int((places != parsed.NOWHERE).sum() - kept.sum()), _SUPERSEDED)
        rows = _with_terms(load, rows.filter(kept), text)
        columns = {key: demo[key].take(rows["place"]) for key in ("case_id", "year")}
        columns |= {
            key: rows[key] for key in ("term", "role", "drug_seq") if key in rows.column_names
        }
        parsed.store(load.folder / table.name, pa.table(columns))
        return np.bincount(rows["place"].to_numpy(), minlength=len(demo)) > 0

    has_drug = write(tables.CASE_DRUGS, "drug", "spelling")
    has_reaction = write(tables.CASE_REACTIONS, "reac", "pt")
    if (folder / "indi").exists():
        write(tables.CASE_INDICATIONS, "indi", "pt")
    return int((has_drug & has_reaction).sum())


def _with_terms(load: Load, rows: pa.Table, column: str) -> pa.Table:
    """Each row once for each `term` that its text stands for. Each text is looked up once."""
    texts = rows[column].combine_chunks()
    load.db.register(
        "texts", pa.table({column: texts.dictionary, "code": np.arange(len(texts.dictionary))})
    )
    found = load.db.sql(
        f"SELECT code, term FROM ({_TERMS[column]}) ORDER BY code, term"
    ).to_arrow_table()
    terms = found["term"].combine_chunks().dictionary_encode()
    starts = np.searchsorted(found["code"].to_numpy(), np.arange(len(texts.dictionary) + 1))
    lists = pa.LargeListArray.from_arrays(starts, terms).take(texts.indices)
    return rows.take(pc.list_parent_indices(lists)).append_column("term", lists.flatten())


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
