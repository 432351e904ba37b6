"""Decide which sources' patient ids name the same people."""

from collections.abc import Mapping

import pyarrow as pa

from confoundry import sql
from confoundry.errors import ConfigError


def number(db: sql.Database, stated: Mapping[str, str | None]) -> None:
    """Make `identities` (source, patient, person, population), from each source's `population`.

    A source that states none is a population by itself, unless it shares ids with another: then
    only the user can tell one hospital's two files from two hospitals.
    """
    sources = pa.table(
        {
            "source": pa.array(range(len(stated)), pa.int8()),
            "name": list(stated),
            "stated": pa.array(stated.values(), pa.string()),
        }
    )
    db.register("source_rows", sources)
    db.execute(
        """
        CREATE TEMP TABLE populations AS
        SELECT *, coalesce(stated, name) AS population FROM source_rows
        WHERE source IN (SELECT source FROM people);
        CREATE TEMP TABLE identities AS
        SELECT source, patient, population,
               (dense_rank() OVER (ORDER BY population, patient))::INTEGER AS person
        FROM people JOIN populations USING (source)
        """
    )
    if sql.count(db, "populations") > 1:
        _check(db)


def _check(db: sql.Database) -> None:
    pairs = db.sql(
        """
        WITH ids AS (SELECT source, patient, lower(ltrim(patient, '0')) AS loose FROM identities),
        shared AS (
            SELECT a.source AS one, b.source AS other, count(*) AS alike,
                   count(*) FILTER (a.patient = b.patient) AS same
            FROM ids a JOIN ids b ON a.loose = b.loose AND a.source < b.source
            GROUP BY ALL)
        SELECT a.name, b.name, a.population = b.population, a.stated NOTNULL AND b.stated NOTNULL,
               coalesce(alike, 0), coalesce(same, 0)
        FROM populations a JOIN populations b ON a.source < b.source
        LEFT JOIN shared ON one = a.source AND other = b.source ORDER BY ALL
        """
    ).fetchall()
    for one, other, together, stated, alike, same in pairs:
        both = f"Sources {one!r} and {other!r}"
        if alike and not (together or stated):
            raise ConfigError(
                f"{both} have {alike:,} patient ids in common. Say in confoundry.toml whether "
                'those are the same people: give both sources one population = "NAME" if they are, '
                "and different names if they are not."
            )
        if together and alike > same:
            raise ConfigError(
                f"{both} are one population, but {alike - same:,} patient ids differ only in "
                "leading zeros or letter case, as after a spreadsheet. Export the ids again as "
                "text."
            )
