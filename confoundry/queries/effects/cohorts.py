"""Who enters a new-user cohort, and what their records hold before and after."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry import sql
from confoundry.analysis.arrays import flagged
from confoundry.analysis.effects.new_user import FollowUp
from confoundry.disclosure import is_small
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among
from confoundry.queries.effects.settings import NewUser
from confoundry.tables import SMALLEST_SHOWN_COUNT

# More non-users than this add time, and next to no precision.
_NON_USERS_FOR_EACH_USER, _FEWEST_NON_USERS = 5, 100_000


@dataclass(frozen=True)
class Entrants:
    """Everyone who enters, whatever the outcome. Matrices have a column for each concept number.

    `before` marks what was recorded by time zero. `after` has the day of each first record in the
    risk window, negated for a note's "history of", which does not say when it happened.
    `at_start` marks what began on the very day.
    """

    people: pd.DataFrame
    before: sp.csc_array
    after: sp.csc_array
    at_start: sp.csc_array
    attrition: list[tuple[str, int, int]]

    def had(self, concepts: Sequence[int]) -> np.ndarray:
        return flagged(self.before, concepts)

    def follow(self, concepts: Sequence[int], risk_start: int) -> FollowUp:
        """At risk are those who reach the risk window free of these concepts."""
        cells = self.after[:, np.asarray(concepts, int)]
        # Twice the day, plus one unless it is an onset: the least is the first, and says which.
        first = 2 * self.people["days"].to_numpy(np.int32) + 1
        np.minimum.at(first, cells.indices, 2 * np.abs(cells.data) + (cells.data < 0))
        days, event = first >> 1, first & 1 == 0
        return FollowUp(~self.had(concepts) & (days >= risk_start * (risk_start > 1)), days, event)


def describe(people: pd.DataFrame) -> pd.DataFrame:
    """Each group in a few words, none of which tells of fewer than five people."""
    rows = {}
    for name, flag in (("exposed", True), ("comparator", False)):
        group = people.loc[people["exposed"] == flag, ["age", "sex", "time_zero"]]
        ages, women, men = group["age"].dropna(), *((group["sex"] == sex).sum() for sex in "FM")
        few = is_small(np.array([women, men, len(group) - women - men])).any() or not women + men
        years = group["time_zero"].dt.year.quantile([0.05, 0.95], interpolation="nearest")
        rows[name] = {
            "Median age": f"{ages.median():.0f}"
            if len(ages) >= SMALLEST_SHOWN_COUNT
            else "not shown",
            "Female": "not shown" if few else f"{women / len(group):.0%}",
            "Years in which 90% started": "{:.0f} to {:.0f}".format(*years)
            if len(group) >= 100
            else "not shown",
        }
    return pd.DataFrame(rows).rename_axis("trait").reset_index()


def gather_starts(db: sql.Patients, drugs: Sequence[int]) -> None:
    """Make `starts`, which `enrol` and `new_user_counts` read: the first records of these drugs."""
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE starts AS
            FROM first_events WHERE concept {among(drugs)} AND date NOTNULL"""
    )


def new_user_counts(db: sql.Patients, washout_days: int) -> pd.Series:
    found = db.sql(
        f"""SELECT concept, count(*) AS users
            FROM (SELECT person, concept, date AS time_zero FROM starts WHERE onset)
            JOIN periods USING (person) WHERE {_observed(washout_days)} GROUP BY concept"""
    )
    return found.df().set_index("concept")["users"]


def enrol(
    context: Context,
    drug: Selection,
    comparator: Selection | None,
    settings: NewUser,
    most: int | None = None,
) -> Entrants:
    """It also makes `entrants`. With `most`, each group is a sample of up to that many."""
    db, washout = context.patients, settings.washout_days
    entries = _two_drugs(drug, comparator) if comparator else _users_and_non_users(drug, washout)
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE entries AS
            SELECT e.*, last_day, inferred, is_new AND last_day NOTNULL AS observed
            FROM ({entries}) e
            LEFT JOIN periods p ON p.person = e.person AND {_observed(washout)}"""
    )
    steps = {
        "Have a first record, or are dealt a date"
        if not comparator
        else "Have this drug first": "true",
        "Start it then, and not the other as well"
        if comparator
        else "Start it then, or are untreated": "is_new",
        f"Were observed for the {washout:,} days before": "observed",
    }
    attrition = _attrition(db, steps)
    if not comparator:
        most = max(_NON_USERS_FOR_EACH_USER * attrition[-1][1], _FEWEST_NON_USERS)
    sampled = most and max(attrition[-1][1:]) > most
    chosen = _sample(most) if sampled else "FROM entries WHERE observed"
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE entrants AS
        SELECT (row_number() OVER (ORDER BY person, exposed) - 1)::INTEGER AS position, person,
               exposed, time_zero, sex, population, inferred,
               -- MIMIC hides ages over 89 by making them 300.
               if(year(time_zero) - birth_year BETWEEN 0 AND 120, year(time_zero) - birth_year,
                  NULL) AS age,
               least({settings.risk_days}, date_diff('day', time_zero, least(last_day, leaves)))
                   AS days
        FROM ({chosen}) JOIN people USING (person)
        """
    )
    people = db.sql("SELECT * EXCLUDE (position, person) FROM entrants ORDER BY position").df()
    if sampled:
        exposed = int(people["exposed"].sum())
        attrition.append(("Are in a random sample of non-users", exposed, len(people) - exposed))
    records = db.sql(
        """SELECT position, concept, (greatest(since, 0) * if(onset, 1, -1))::INTEGER AS day,
                  since = 0 AND onset AS at_start
           FROM (SELECT position, concept, onset, days, date_diff('day', time_zero, date) AS since
                 FROM entrants JOIN first_events USING (person)) WHERE since <= days"""
    ).to_arrow_table()
    rows = {name: records[name].to_numpy() for name in records.column_names}
    del records
    later, same_day = np.flatnonzero(rows["day"]), np.flatnonzero(rows.pop("at_start"))
    at_start = matrix(context, len(people), rows["position"][same_day], rows["concept"][same_day])
    after = matrix(context, len(people), *(column[later] for column in rows.values()))
    before = matrix(context, len(people), rows["position"], rows["concept"], rows["day"] == 0)
    return Entrants(people, before, after, at_start, attrition)


def matrix(
    context: Context,
    size: int,
    rows: np.ndarray,
    concepts: np.ndarray,
    values: np.ndarray | None = None,
) -> sp.csc_array:
    cells = np.ones(len(rows), bool) if values is None else values
    found = sp.coo_array((cells, (rows, concepts)), shape=(size, context.width))
    # No cell comes twice. Saying so spares a sort.
    found.has_canonical_format = True
    by_concept = found.tocsc()
    by_concept.eliminate_zeros()
    return by_concept


def _attrition(db: sql.Patients, steps: dict[str, str]) -> list[tuple[str, int, int]]:
    """For each step, how many of the exposed and of the others pass its test."""
    counts = (f"count(*) FILTER ({test}) AS step_{n}" for n, test in enumerate(steps.values()))
    found = db.sql(f"SELECT exposed, {', '.join(counts)} FROM entries GROUP BY exposed").fetchall()
    groups = {exposed: passed for exposed, *passed in found}
    return list(zip(steps, *(groups.get(g, [0] * len(steps)) for g in (True, False)), strict=True))


def _sample(most: int | None) -> str:
    """Up to that many of each group, the same ones on every run."""
    return " UNION ALL ".join(
        f"""(FROM entries WHERE observed AND {group}
             ORDER BY person * 2246822519 % 4294967291 LIMIT {most})"""
        for group in ("exposed", "NOT exposed")
    )


def _observed(washout_days: int) -> str:
    return f"time_zero >= first_day + {washout_days} AND time_zero <= last_day"


def _first_dates(drug: Selection) -> str:
    return f"""(SELECT person, min(date) AS date,
                       min(date) FILTER (onset) IS NOT DISTINCT FROM min(date) AS onset
                FROM starts WHERE concept {among(drug.numbers)} GROUP BY person)"""


def _two_drugs(drug: Selection, comparator: Selection) -> str:
    """Each person enters with the drug that they had first. Those who began both at once do not."""
    return f"""
        SELECT person, (d.date IS NOT DISTINCT FROM least(d.date, c.date)) AS exposed,
               least(d.date, c.date) AS time_zero, NULL::DATE AS leaves,
               (d.date IS DISTINCT FROM c.date) AND if(exposed, d.onset, c.onset) AS is_new
        FROM {_first_dates(drug)} d FULL JOIN {_first_dates(comparator)} c USING (person)"""


def _users_and_non_users(drug: Selection, washout_days: int) -> str:
    """Everyone is dealt one new user's start date, and is a non-user if untreated on that day.

    Someone who starts later leaves at that point. Picking never-users would look into the future.
    """
    return f"""
        WITH users AS (SELECT person, date AS time_zero, onset FROM {_first_dates(drug)}),
        dates AS (
            SELECT time_zero, row_number() OVER (ORDER BY time_zero) - 1 AS turn
            FROM users JOIN periods USING (person) WHERE onset AND {_observed(washout_days)}
        )
        SELECT person, true AS exposed, time_zero, NULL::DATE AS leaves, onset AS is_new FROM users
        UNION ALL
        SELECT person, false, dates.time_zero, users.time_zero,
               coalesce(users.time_zero > dates.time_zero, true)
        FROM (SELECT person, (person * 2654435761) % 4294967291
                             % (SELECT nullif(count(*), 0) FROM dates) AS turn
              FROM people WHERE population IN (
                  SELECT population FROM people SEMI JOIN users USING (person)))
        JOIN dates USING (turn)
        LEFT JOIN users USING (person)"""
