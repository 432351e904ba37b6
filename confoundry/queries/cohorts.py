"""New-user cohorts and their covariates, from the patient tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import scipy.sparse as sp

from confoundry import names, sql
from confoundry.analysis.effects.new_user import Cohort
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among

WASHOUT_DAYS = 365

_OBSERVED = f"time_zero >= first_day + {WASHOUT_DAYS} AND time_zero <= last_day"


def with_descendants(db: sql.Database, numbers: Sequence[int]) -> list[int]:
    found = db.sql(f"SELECT descendant FROM descendants WHERE concept {among(numbers)}").fetchall()
    return sorted({*numbers, *(number for (number,) in found)})


def first_dates(numbers: Sequence[int]) -> str:
    return f"""(SELECT person, min(date) AS date, arg_min(onset, (date, NOT onset)) AS onset
                FROM first_events WHERE concept {among(numbers)} AND date NOTNULL
                    GROUP BY person)"""


def new_user_counts(db: sql.Database, ids: Sequence[str]) -> pd.DataFrame:
    return db.execute(
        f"""SELECT id, name, concept, count(*) AS users
            FROM (SELECT person, concept, date AS time_zero FROM first_events WHERE onset)
            JOIN concepts USING (concept) JOIN periods USING (person)
            WHERE id IN (SELECT unnest(?::VARCHAR[])) AND {_OBSERVED} GROUP BY ALL""",
        [list(ids)],
    ).df()


def blind_populations(db: sql.Database, outcome: Sequence[int]) -> list[str]:
    """Those that never record an outcome which others do. Their people only seem free of it."""
    found = db.sql(
        f"""SELECT population, count(date) FROM people LEFT JOIN {first_dates(outcome)}
            USING (person)
            GROUP BY ALL ORDER BY ALL"""
    ).fetchall()
    return [name for name, cases in found if not cases] if any(n for _, n in found) else []


def unlinked_spellings(db: sql.Database, drug: Selection) -> list[str]:
    """Recorded names that hold the drug's name, and that no code or vocabulary has placed."""
    found = db.sql(
        f"""SELECT DISTINCT other.name FROM concepts other, (
                SELECT {names.name_key("name")} AS key FROM concepts
                    WHERE concept {among(drug.numbers)})
            WHERE other.id ^@ 'NAME:' AND other.kind IN ('drug', 'other')
                AND NOT other.concept {among(drug.numbers)}
                AND regexp_matches(replace(other.id, '_', ' '),
                    '[: ]' || regexp_escape(key) || '(\\PL|$)')
                AND other.concept IN (SELECT concept FROM first_events) ORDER BY 1"""
    ).fetchall()
    return [name for (name,) in found]


def build(
    context: Context,
    drug: Selection,
    comparator: Selection | None,
    outcome: Sequence[int],
    confounders: Mapping[str, Sequence[int]],
    risk_days: int,
) -> Cohort:
    """`outcome` and each of the named `confounders` are concept numbers, descendants included."""
    db = context.db
    entries = _two_drugs(drug, comparator) if comparator else _users_and_non_users(drug)
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE cohort AS
        SELECT row_number() OVER (ORDER BY person, exposed) - 1 AS position, person, exposed,
               time_zero, sex, population, inferred,
               -- MIMIC hides ages over 89 by making them 300.
               if(year(time_zero) - birth_year BETWEEN 0 AND 120, year(time_zero) - birth_year,
                   NULL)
                   AS age,
               least(time_zero + {risk_days}, last_day, leaves, outcome.date) - time_zero AS days,
               coalesce(outcome.date = time_zero + days::INTEGER AND outcome.onset, false) AS event
        FROM ({entries}) JOIN periods USING (person) JOIN people USING (person)
        LEFT JOIN {first_dates(outcome)} outcome USING (person)
        WHERE {_OBSERVED} AND coalesce(outcome.date > time_zero, true)
            AND population NOT IN {sql.literals(blind_populations(db, outcome))}
        """
    )
    people = db.sql("FROM cohort ORDER BY position").df()
    demographics = _demographics(people)
    drugs = [*drug.numbers, *(comparator.numbers if comparator else ())]
    history, recorded = _history(db, len(people), confounders, drugs)
    return Cohort(
        exposed=people["exposed"].to_numpy(bool),
        days=people["days"].to_numpy(np.int64),
        event=people["event"].to_numpy(bool),
        covariates=sp.hstack([history, sp.csc_array(demographics.to_numpy(float))], format="csc"),
        names=[*recorded, *demographics],
        forced=np.arange(len(recorded) + demographics.shape[1]) < len(confounders),
    )


def _two_drugs(drug: Selection, comparator: Selection) -> str:
    """Each person enters with the drug that they had first. Those who began both at once do not."""
    return f"""
        SELECT person, d.date IS NOT DISTINCT FROM least(d.date, c.date) AS exposed,
               least(d.date, c.date) AS time_zero, NULL::DATE AS leaves
        FROM {first_dates(drug.numbers)} d
        FULL JOIN {first_dates(comparator.numbers)} c USING (person)
        WHERE d.date IS DISTINCT FROM c.date AND if(exposed, d.onset, c.onset)"""


def _users_and_non_users(drug: Selection) -> str:
    """Everyone is dealt one new user's start date, and is a non-user if untreated on that day.

    Someone who starts later leaves at that point. Picking never-users would look into the future.
    """
    return f"""
        WITH starts AS (SELECT person, date AS time_zero, onset FROM {first_dates(drug.numbers)}),
        dates AS (
            SELECT time_zero, row_number() OVER (ORDER BY time_zero) - 1 AS turn
            FROM starts JOIN periods USING (person) WHERE onset AND {_OBSERVED}
        )
        SELECT person, true AS exposed, time_zero, NULL::DATE AS leaves FROM starts WHERE onset
        UNION ALL
        SELECT person, false, dates.time_zero, starts.time_zero
        FROM (FROM people WHERE population IN (
            SELECT population FROM people SEMI JOIN starts USING (person))) JOIN dates
            ON turn = (person * 2654435761) % 4294967291 % (SELECT count(*) FROM dates)
        LEFT JOIN starts USING (person) WHERE coalesce(starts.time_zero > dates.time_zero, true)"""


def _demographics(people: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "female": people["sex"] == "F",
        "sex unknown": people["sex"].isna(),
        "age unknown": people["age"].isna(),
    }
    day = (people["time_zero"] - pd.Timestamp(2000, 1, 1)).dt.days
    for name, values in (("age", people["age"].astype(float)), ("calendar time", day)):
        standard = ((values - values.mean()) / values.std()).fillna(0)
        columns |= {name: standard, f"{name} squared": standard**2}
    for name in sorted(set(people["population"]))[1:]:
        columns[f"population {name}"] = people["population"] == name
    frame = pd.DataFrame(columns)
    return frame.loc[:, frame.nunique() > 1]


def _history(
    db: sql.Database, size: int, confounders: Mapping[str, Sequence[int]], drugs: Sequence[int]
) -> tuple[sp.csc_array, list[str]]:
    """Whatever was recorded by time zero, however long before: the confounders, then the rest."""
    recorded = db.sql(
        f"""SELECT position, concept FROM cohort JOIN first_events USING (person)
            WHERE date <= time_zero AND NOT concept {among(drugs)}"""
    ).fetchnumpy()
    numbers, columns = np.unique(recorded["concept"], return_inverse=True)
    cells = (recorded["position"], columns)
    history = sp.csc_array((np.ones(len(columns)), cells), shape=(size, len(numbers)))
    merged = [
        sp.csc_array(history[:, np.isin(numbers, members)].sum(axis=1)[:, None] > 0, dtype=float)
        for members in confounders.values()
    ]
    others = ~np.isin(
        numbers, [members[0] for members in confounders.values() if len(members) == 1]
    )
    db.register("others", pd.DataFrame({"concept": numbers[others]}))
    listed = db.sql(
        "SELECT name FROM concepts SEMI JOIN others USING (concept) ORDER BY concept"
    ).fetchall()
    matrix = sp.hstack([*merged, history[:, others]], format="csc")
    return matrix, [*confounders, *(name for (name,) in listed)]
