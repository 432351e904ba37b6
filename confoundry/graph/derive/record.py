"""Read the sources' own tables as one."""

from collections.abc import Mapping
from pathlib import Path

from confoundry import sql, tables
from confoundry.errors import ConfigError
from confoundry.spark.scratch import Scratch


def rows(table: tables.Table, loads: Mapping[str, Path]) -> str:
    """Every source's rows as a relation, with the source's number: its place in `loads`."""
    scans = (
        f"SELECT {number}::TINYINT AS source, * FROM {table.scan(load)}"
        for number, load in enumerate(loads.values())
    )
    return f"({' UNION ALL '.join(scans)})"


def scratch_of(loads: Mapping[str, Path]) -> Scratch | None:
    """Where the patients' rows are, if they are on Spark."""
    people = {name: load / tables.PEOPLE.name for name, load in loads.items()}
    places = {name: Scratch.of(folder) for name, folder in people.items() if sql.parts(folder)}
    there = [name for name, place in places.items() if place]
    if there and (here := [name for name in places if name not in there]):
        raise ConfigError(
            f"Source {there[0]!r} has its patients on Spark, and {here[0]!r} has its own here. "
            "Neither is copied to the other: give each its own workspace."
        )
    return places[there[0]] if there else None
