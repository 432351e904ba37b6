"""What patients' records say about a graph: which concepts they hold, and which come first."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from confoundry import sql, tables
from confoundry.queries.cache import stored
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among

# One order is usual if it holds in this share of people, and passes a two-sided sign test.
_USUAL_SHARE, _Z = 0.6, 1.96

Members = Mapping[int, Sequence[int]]


def has_patients(context: Context) -> bool:
    return bool(context.folder and (context.on_spark or sql.count(context.db, "people")))


def people_with(context: Context) -> str:
    """A relation of each recorded `concept`, with its number of `people` in each `population`."""

    def write(folder: Path) -> None:
        populations = "(SELECT DISTINCT population FROM people)"
        # Looking up each record's person takes ten times as long as counting.
        alone = sql.count(context.patients, populations) == 1
        join = f"CROSS JOIN {populations}" if alone else "JOIN people USING (person)"
        counts = f"""SELECT concept, population, count(*) AS people
                     FROM first_events {join} GROUP BY ALL"""
        sql.bring(context.patients, context.db, "counted", counts)
        sql.append(context.db, folder, "FROM counted")

    return sql.scan(stored(context, "people-with", None, write))


def recorded(context: Context) -> pd.Series:
    """For each concept that any patient has, how many do."""
    counts = f"SELECT concept, sum(people)::BIGINT AS n FROM {people_with(context)} GROUP BY ALL"
    return context.db.sql(f"{counts} ORDER BY concept").df().set_index("concept")["n"]


def expanded(db: sql.Database, nodes: Members) -> dict[int, list[int]]:
    """Each node's concepts with their descendants. It also makes `members` (node, concept)."""
    rows = [(node, member) for node, members in nodes.items() for member in members]
    db.register("named", pd.DataFrame(rows, columns=["node", "concept"], dtype="int64"))
    db.execute(
        """CREATE OR REPLACE TEMP TABLE members AS
           FROM named UNION SELECT node, descendant FROM named JOIN descendants USING (concept)"""
    )
    return dict(
        db.sql("SELECT node, list(concept ORDER BY concept) FROM members GROUP BY node").fetchall()
    )


def with_descendants(db: sql.Database, concept: Selection) -> list[int]:
    below = db.sql(f"SELECT descendant FROM descendants WHERE concept {among(concept.numbers)}")
    return sorted({*concept.numbers, *(number for (number,) in below.fetchall())})


def measured(context: Context, nodes: Members) -> set[int]:
    expanded(context.db, nodes)
    found = context.db.sql(
        f"""SELECT node FROM members JOIN {people_with(context)} USING (concept)
            GROUP BY node HAVING sum(people) >= {tables.SMALLEST_SHOWN_COUNT}"""
    )
    return {node for (node,) in found.fetchall()}


def usual_order(
    context: Context, nodes: Members, pairs: Sequence[tuple[int, int]], exposure: int
) -> dict[tuple[int, int], bool]:
    """For the pairs that have a usual order, whether the first is recorded first.

    What is recorded on the day that a drug starts is its reason, not its effect.
    """
    asked = among(member for members in expanded(context.db, nodes).values() for member in members)
    context.db.register("pairs", pd.DataFrame(pairs, columns=["a", "b"], dtype="int64"))
    counts = context.patients.sql(
        f"""WITH firsts AS (
                SELECT node, person, min(date) AS date
                FROM first_events JOIN members USING (concept) WHERE concept {asked} GROUP BY ALL)
            SELECT a, b, count(*) FILTER (x.date < y.date OR x.date = y.date AND b = {exposure})
                       AS earlier, count(*) FILTER (x.date > y.date) AS later
            FROM pairs JOIN firsts x ON x.node = a
            JOIN firsts y ON y.node = b AND y.person = x.person GROUP BY ALL"""
    ).fetchall()
    return {
        (a, b): before > after
        for a, b, before, after in counts
        if max(before, after) >= _USUAL_SHARE * (before + after)
        and abs(before - after) - 1 > _Z * (before + after) ** 0.5
    }
