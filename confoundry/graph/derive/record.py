"""Read the sources' own tables as one, and keep what ties their rows to a release."""

from collections.abc import Mapping
from pathlib import Path

from confoundry import sql, tables

# Terms to concepts, and patients to people.
KEYS = ("links", "identities")


def rows(table: tables.Table, loads: Mapping[str, Path]) -> str:
    """Every source's rows as a relation, with the source's number: its place in `loads`."""
    scans = (
        f"SELECT {number}::TINYINT AS source, * FROM {table.scan(load)}"
        for number, load in enumerate(loads.values())
    )
    return f"({' UNION ALL '.join(scans)})"


def write_keys(db: sql.Database, folder: Path) -> None:
    """With these, a question can read single reports and prescriptions, which no release copies."""
    for name in KEYS:
        sql.append(db, folder / name, f"FROM {name}")
