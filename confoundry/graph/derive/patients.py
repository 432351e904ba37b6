"""Patient tables in terms of concepts. They stay in Parquet: only counts reach the graph."""

from pathlib import Path
from typing import Any

from confoundry import sql


def write(db: sql.Patients, folder: Path) -> None:
    """Store `people`, `periods` and `first_events`."""
    # Where a person's sources disagree, the value is unknown.
    sql.store(
        db,
        folder / "people",
        """SELECT person, min(population) AS population,
                  if(min(sex) = max(sex), min(sex), NULL) AS sex,
                  if(min(birth_year) = max(birth_year), min(birth_year), NULL) AS birth_year,
                  min(death_date) AS death_date
           FROM people JOIN identities USING (source, patient) GROUP BY person""",
        view="persons",
    )
    db.execute(
        """
        CREATE VIEW person_events AS
        SELECT source, person, term, date FROM events JOIN identities USING (source, patient);
        CREATE TEMP TABLE spans AS
        SELECT source, person, min(date) AS first_day, max(date) AS last_day
        FROM (SELECT source, person, date FROM person_events
              UNION ALL SELECT source, person, date FROM numbered_notes) GROUP BY ALL
        """
    )
    _write_periods(db, folder)
    # A note's "history of" shows that something had happened, but not when: it is no `onset`.
    # The order lets a question about a few concepts skip the rest.
    sql.append_sorted(
        db,
        folder / "first_events",
        """SELECT person, concept, DATE '1970-01-01' + (code >> 1) AS date, (code & 1) = 0 AS onset
           FROM (SELECT person, concept, min(2 * date_diff('day', DATE '1970-01-01', date)::INTEGER
                                             + historical::INTEGER) AS code
                 FROM (SELECT person, concept, date, false AS historical
                       FROM person_events JOIN links USING (source, term)
                       UNION ALL SELECT person, concept, date, historical FROM affirmed)
                 GROUP BY ALL)""",
        "concept, person",
    )


def write_descendants(db: sql.Database, folder: Path) -> None:
    sql.append(
        db,
        folder / "descendants",
        """SELECT DISTINCT a.concept, d.concept AS descendant FROM ancestors
           JOIN links d USING (source, term)
           JOIN links a ON a.source = ancestors.source AND a.term = ancestor""",
    )


def _write_periods(db: sql.Patients, folder: Path) -> None:
    """Where none is stated, observation runs from a person's first record to the data's last.

    Ending it at their own last record would let the outcome lengthen their follow-up.
    """
    db.execute(
        """
        CREATE VIEW stretches AS
        WITH stated AS (
            SELECT person, population, first_day, last_day
            FROM periods JOIN identities USING (source, patient)
        ), seen AS (
            SELECT person, min(first_day) AS first_seen FROM spans GROUP BY person
        ), data_ends AS (
            SELECT population, max(last_day) AS data_end
            FROM spans JOIN persons USING (person) GROUP BY population
        )
        SELECT p.person, coalesce(s.first_day, first_seen) AS first_day,
               least(coalesce(s.last_day, if(seen.person NOTNULL, data_end, NULL)), death_date)
                   AS last_day,
               s.last_day ISNULL AS inferred
        FROM persons p LEFT JOIN seen ON seen.person = p.person
        LEFT JOIN data_ends d ON d.population = p.population
        LEFT JOIN stated s ON s.person = p.person
        LEFT JOIN (SELECT DISTINCT population FROM stated) k ON k.population = p.population
        -- In a population that has periods, someone with none was not observed.
        WHERE s.person NOTNULL OR k.population ISNULL
        """
    )
    # Periods that overlap or touch are one stretch of observation.
    sql.append(
        db,
        folder / "periods",
        """
        SELECT person, min(first_day) AS first_day, max(last_day) AS last_day,
               bool_or(inferred) AS inferred
        FROM (
            SELECT *, sum(opens::INT) OVER (PARTITION BY person ORDER BY first_day) AS stretch
            FROM (
                SELECT *, coalesce(first_day - 1 > max(last_day) OVER (
                           PARTITION BY person ORDER BY first_day, last_day
                           ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), true) AS opens
                FROM stretches WHERE last_day >= first_day))
        GROUP BY person, stretch
        """,
    )


def profile(db: sql.Patients, folder: Path) -> dict[str, dict[str, Any]]:
    """What an epidemiologist checks first, for each source of patient data."""
    found = db.sql(
        f"""
        WITH observed AS (FROM {sql.scan(folder / "periods")}), partly_observed AS (
            SELECT DISTINCT person FROM spans s ANTI JOIN observed o
                ON o.person = s.person AND o.first_day <= s.first_day AND o.last_day >= s.last_day
        ), dated AS (
            SELECT source, person, date FROM person_events
            UNION ALL SELECT source, person, date FROM affirmed WHERE date NOTNULL
        ), outside AS (
            FROM (FROM dated SEMI JOIN partly_observed USING (person)) e
            ANTI JOIN observed o ON o.person = e.person AND date BETWEEN first_day AND last_day
        ), used AS (
            SELECT source, sum(if(linked, 0, uses))::DOUBLE / sum(uses)::DOUBLE AS share_unlinked
            FROM (SELECT source, uses, linked FROM judged) GROUP BY ALL
        )
        SELECT name, population, n_people AS people, first_date, last_date,
               coalesce(n_events, 0) + coalesce(n_affirmed, 0) AS events,
               coalesce(n_numbered_notes, 0) AS notes,
               coalesce(share_unlinked, 0) AS share_unlinked,
               coalesce(n_outside, 0) AS events_outside_observation
        FROM populations
        LEFT JOIN (SELECT source, min(first_day)::VARCHAR AS first_date,
                          max(last_day)::VARCHAR AS last_date FROM spans GROUP BY ALL)
                              USING (source)
        LEFT JOIN used USING (source)
        {" ".join(map(_counted, ("people", "events", "affirmed", "numbered_notes", "outside")))}
        """
    )
    return {row.pop("name"): row for row in found.to_arrow_table().to_pylist()}


def _counted(table: str) -> str:
    counts = f"SELECT source, count(*) AS n_{table} FROM {table} GROUP BY ALL"
    return f"LEFT JOIN ({counts}) USING (source)"
