"""Decide which sources' patient ids name the same people."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa

from confoundry import sql
from confoundry.errors import ConfigError


def number(
    db: sql.Database, patients: sql.Patients, folder: Path, stated: Mapping[str, str | None]
) -> None:
    """Store `identities` (source, patient, person, population), from each source's `population`.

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
    sql.bring(patients, db, "patient_sources", "SELECT DISTINCT source FROM people")
    db.execute(
        """CREATE TEMP TABLE populations AS SELECT *, coalesce(stated, name) AS population
           FROM source_rows SEMI JOIN patient_sources USING (source)"""
    )
    # People are numbered in order of id: within each prefix first, so that Spark can share it out.
    sql.store(
        patients,
        folder / "identities",
        """
        WITH ids AS (
            SELECT source, patient, population, left(patient, 4) AS prefix
            FROM people JOIN populations USING (source)
        ), offsets AS (
            SELECT population, prefix, sum(n) OVER (ORDER BY population, prefix) - n AS before
            FROM (SELECT population, prefix, count(DISTINCT patient) AS n FROM ids GROUP BY ALL))
        SELECT source, patient, population, (before + rank)::INTEGER AS person
        FROM (SELECT *, dense_rank() OVER (PARTITION BY population, prefix ORDER BY patient) AS rank
              FROM ids) JOIN offsets USING (population, prefix)
        """,
    )
    if sql.count(db, "populations") > 1:
        _check(patients)


def _check(db: sql.Patients) -> None:
    pairs = db.sql(
        """
        WITH ids AS (SELECT source, patient, lower(ltrim(patient, '0')) AS loose FROM identities),
        shared AS (
            SELECT a.source AS one, b.source AS other, count(*) AS alike,
                   count(*) FILTER (a.patient = b.patient) AS same
            FROM ids a JOIN ids b ON a.loose = b.loose AND a.source < b.source
            GROUP BY ALL)
        SELECT a.name AS first_name, b.name AS second_name, a.population = b.population AS together,
               a.stated NOTNULL AND b.stated NOTNULL AS stated, coalesce(alike, 0) AS n_alike,
               coalesce(same, 0) AS n_same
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
