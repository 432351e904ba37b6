"""Count what happens around prescriptions, for the Bradford Hill features."""

import pandas as pd

from confoundry import tables
from confoundry.analysis.signals.bradford_hill import FEWEST_PATIENTS
from confoundry.queries import release
from confoundry.queries.context import Context

MONTH = 30
_YEAR = 365
# For each kind of count that `bradford_hill.features` takes, its sum over first prescriptions.
_SUMS = {
    "": "count(*)",
    "fresh_": "count(*) FILTER (fresh)",
    "male_": "count(*) FILTER (sex = 'M')",
    "female_": "count(*) FILTER (sex = 'F')",
    "aged_": "count(age)",
    "age_of_": "avg(age)",
    "dosed_": "count(dose)",
    "dose_of_": "avg(dose)",
}


def counts(context: Context, families: pd.DataFrame) -> pd.DataFrame:
    """A row for each drug and outcome that enough patients have in the month after starting."""
    release.open_record(context, tables.EVENTS)
    context.db.register("families", families)
    _records(context)
    _starts(context)

    def sums(suffix: str) -> str:
        return ", ".join(f"{total} AS {prefix}{suffix}" for prefix, total in _SUMS.items())

    return context.patients.sql(
        f"""
        WITH around AS MATERIALIZED ({_around("starts")}),
        followed AS (
            SELECT drug, outcome, {sums("cases")}
            FROM around JOIN starts USING (person, drug) WHERE after GROUP BY ALL
        ), preceded AS (
            SELECT drug, outcome, count(*) AS before FROM around WHERE before GROUP BY ALL
        ), repeated AS (
            SELECT drug, outcome, count(*) AS repeat_cases FROM (
                SELECT person, drug, outcome FROM ({_around("repeats")})
                WHERE after AND NOT before GROUP BY ALL HAVING count(*) >= 2) GROUP BY ALL
        ), by_drug AS (
            SELECT *, sum(users) OVER () - users AS other_users,
                   sum(fresh_users) OVER () - fresh_users AS other_fresh_users
            FROM (SELECT drug, {sums("users")} FROM starts GROUP BY drug)
        ), repeaters AS (
            SELECT drug, count(DISTINCT person) AS repeat_users FROM repeats GROUP BY drug
        )
        SELECT * EXCLUDE (before, repeat_cases, repeat_users), coalesce(before, 0) AS before,
               coalesce(repeat_cases, 0) AS repeat_cases, coalesce(repeat_users, 0) AS repeat_users
        FROM (SELECT *, (sum(cases) OVER same) - cases AS other_cases,
                     (sum(fresh_cases) OVER same) - fresh_cases AS other_fresh_cases
              FROM followed WINDOW same AS (PARTITION BY outcome))
        JOIN by_drug USING (drug) LEFT JOIN repeaters USING (drug)
        LEFT JOIN preceded USING (drug, outcome) LEFT JOIN repeated USING (drug, outcome)
        WHERE cases >= {FEWEST_PATIENTS} ORDER BY drug, outcome
        """
    ).df()


def _records(context: Context) -> None:
    """Make `prescribed`, with a row for each day, and `outcomes`. A dose is in the usual unit."""
    context.db.execute("CREATE OR REPLACE TEMP VIEW kinds AS SELECT concept, kind FROM concepts")
    context.patients.execute(
        """
        CREATE OR REPLACE TEMP VIEW dated AS
        SELECT person, concept, kind, date, dose, coalesce(dose_unit, '') AS unit
        FROM events JOIN identities USING (source, patient) JOIN links USING (source, term)
        JOIN kinds USING (concept) WHERE date NOTNULL;

        CREATE OR REPLACE TEMP TABLE outcomes AS
        SELECT person, concept AS outcome, date FROM dated WHERE kind <> 'drug';

        CREATE OR REPLACE TEMP TABLE prescribed AS
        WITH units AS (
            SELECT concept, arg_min(unit, (-uses, unit)) AS usual FROM (
                SELECT concept, unit, count(*) AS uses FROM dated
                WHERE kind = 'drug' AND dose > 0 GROUP BY ALL) GROUP BY concept)
        SELECT person, concept AS drug, date, avg(dose) FILTER (unit = usual AND dose > 0) AS dose
        FROM dated LEFT JOIN units USING (concept) WHERE kind = 'drug' GROUP BY ALL
        """
    )


def _starts(context: Context) -> None:
    """Make `starts`: first prescriptions. And `repeats`: distinct ones, for those with several."""
    context.patients.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE distinct_prescriptions AS
        SELECT person, drug, date, dose, previous ISNULL AS is_first FROM (
            SELECT *, lag(date) OVER (PARTITION BY person, drug ORDER BY date) AS previous
            FROM prescribed) p
        SEMI JOIN periods o ON o.person = p.person AND date BETWEEN first_day + {_YEAR} AND last_day
        -- Any closer, and one event could count as following both.
        WHERE previous ISNULL OR date > previous + {2 * MONTH};

        CREATE OR REPLACE TEMP TABLE starts AS
        WITH firsts AS (FROM distinct_prescriptions WHERE is_first),
        kin AS (
            SELECT DISTINCT a.drug, b.drug AS relative
            FROM families a JOIN families b USING (family)
        ), switched AS (
            SELECT DISTINCT f.person, f.drug, false AS fresh FROM firsts f
            JOIN prescribed p ON p.person = f.person
                AND p.date BETWEEN f.date - {_YEAR} AND f.date - 1
            SEMI JOIN kin ON kin.drug = f.drug AND relative = p.drug)
        SELECT person, drug, date, dose, sex, year(date) - birth_year AS age,
               coalesce(fresh, true) AS fresh
        FROM firsts JOIN people USING (person) LEFT JOIN switched USING (person, drug);

        CREATE OR REPLACE TEMP TABLE repeats AS
        FROM (SELECT *, count(*) OVER (PARTITION BY person, drug) AS times
              FROM distinct_prescriptions) WHERE times >= 2
        """
    )


def _around(prescriptions: str) -> str:
    """Each prescription's outcomes in the month before or after. Its own day is neither."""
    return f"""
        SELECT p.person, drug, p.date, outcome,
               bool_or(o.date > p.date) AS after, bool_or(o.date < p.date) AS before
        FROM {prescriptions} p JOIN outcomes o
            ON o.person = p.person AND o.date >= p.date - {MONTH} AND o.date <= p.date + {MONTH}
        GROUP BY ALL"""
