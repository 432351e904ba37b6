"""Patient tables in terms of concepts. They stay in Parquet: only counts reach the graph."""

from pathlib import Path

from confoundry import sql


def write(db: sql.Database, folder: Path) -> None:
    """Store `people`, `periods`, `first_events` and `descendants`."""
    # Each source is its own population: two hospitals' patient 17 are two people.
    db.execute(
        """CREATE TEMP TABLE numbered AS
           SELECT (row_number() OVER (ORDER BY source, patient))::INTEGER AS person, *
           FROM people"""
    )
    sql.append(db, folder / "people", "SELECT person, source, sex, birth_year FROM numbered")
    # Periods that overlap or touch are one stretch of observation.
    sql.append(
        db,
        folder / "periods",
        """
        SELECT person, min(first_day) AS first_day, max(last_day) AS last_day FROM (
            SELECT *, sum(opens::INT) OVER (PARTITION BY person ORDER BY first_day) AS stretch
            FROM (
                SELECT person, first_day, last_day,
                       coalesce(first_day > 1 + max(last_day) OVER (
                           PARTITION BY person ORDER BY first_day, last_day
                           ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), true) AS opens
                FROM periods JOIN numbered USING (source, patient)))
        GROUP BY person, stretch
        """,
    )
    sql.append(
        db,
        folder / "first_events",
        """SELECT person, concept, min(date) AS date
           FROM events JOIN numbered USING (source, patient) JOIN links USING (source, term)
           GROUP BY ALL""",
    )
    sql.append(
        db,
        folder / "descendants",
        """SELECT DISTINCT a.concept, d.concept AS descendant FROM ancestors
           JOIN links d USING (source, term)
           JOIN links a ON a.source = ancestors.source AND a.term = ancestor""",
    )
