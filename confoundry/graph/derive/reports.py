"""FAERS: REPORTED_WITH, from suspect drugs and reactions counted in distinct cases."""

from collections.abc import Sequence

import pyarrow as pa

from confoundry import sql
from confoundry.analysis.signals import disproportionality, ebgm
from confoundry.graph.schema import GraphTables

IS_SUSPECT = "role IN ('PS', 'SS')"


def write(db: sql.Database, graph: GraphTables, sources: Sequence[str]) -> None:
    numbers = db.sql("SELECT DISTINCT source FROM cases ORDER BY source").fetchall()
    if not numbers:
        return
    _count_by_year(db)
    total = sql.scalar(db, "SELECT sum(cases) FROM year_totals")
    if not total:
        return
    db.execute(
        """
        CREATE TEMP TABLE pairs AS
        SELECT subject, object, a, drug_cases, reaction_cases, positive_years,
               coalesce(indication_cases, 0) AS indication_cases,
               drug_cases::DOUBLE * reaction_cases / $total AS expected
        FROM (
            -- The risk difference is above 0 exactly when there are more cases than expected.
            SELECT subject, object, sum(p.cases)::BIGINT AS a,
                   count(*) FILTER (p.cases * t.cases > d.cases * r.cases) AS positive_years
            FROM year_pairs p JOIN year_drugs d USING (subject, year)
            JOIN year_reactions r USING (object, year) JOIN year_totals t USING (year) GROUP BY ALL)
        JOIN (SELECT subject, sum(cases)::BIGINT AS drug_cases FROM year_drugs GROUP BY ALL)
            USING (subject)
        JOIN (SELECT object, sum(cases)::BIGINT AS reaction_cases FROM year_reactions GROUP BY ALL)
            USING (object)
        LEFT JOIN (SELECT subject, object, sum(cases)::BIGINT AS indication_cases FROM indicated
                   GROUP BY ALL) USING (subject, object)
        ORDER BY subject, object
        """,
        {"total": total},
    )
    db.execute("DROP TABLE year_pairs")
    prior = ebgm.fit_prior(**db.sql("SELECT a AS observed, expected FROM pairs").fetchnumpy())
    names = sql.literals(sources[number] for (number,) in numbers)
    for pairs in sql.slices(db, "pairs"):
        a, drug, reaction = pairs["a"], pairs["drug_cases"], pairs["reaction_cases"]
        measures = disproportionality.measures(
            a, drug - a, reaction - a, total - drug - reaction + a
        )
        scores = {"cases": a, "ebgm": ebgm.ebgm(a, pairs["expected"], prior)}
        db.register("measured", pa.table({**pairs, **measures, **scores}))
        graph.add(db, "REPORTED_WITH", f"SELECT *, {names} AS sources FROM measured")
    db.execute("DROP TABLE pairs")


def current_cases(db: sql.Database) -> str:
    """The rows of `cases` that stand: where sources share a case, its latest version."""
    if sql.scalar(db, "SELECT count(DISTINCT source) FROM cases") <= 1:
        return "cases"
    return """(FROM cases ANTI JOIN deleted_cases USING (case_id)
        QUALIFY row_number() OVER (PARTITION BY case_id ORDER BY version DESC, source) = 1)"""


def _count_by_year(db: sql.Database) -> None:
    """Count, a year at a time, the cases that have both a suspect drug and a reaction."""
    db.execute(
        f"""
        CREATE TEMP TABLE current AS SELECT source, case_id, year FROM {current_cases(db)};
        CREATE TEMP TABLE year_pairs (subject INT, object INT, year SMALLINT, cases BIGINT);
        CREATE TEMP TABLE year_drugs (subject INT, year SMALLINT, cases BIGINT);
        CREATE TEMP TABLE year_reactions (object INT, year SMALLINT, cases BIGINT);
        CREATE TEMP TABLE year_totals (year SMALLINT, cases BIGINT);
        CREATE TEMP TABLE indicated (subject INT, object INT, cases BIGINT)
        """
    )
    for (year,) in db.sql("SELECT DISTINCT year FROM current").fetchall():
        linked = f"""JOIN links USING (source, term)
                     SEMI JOIN (FROM current WHERE year = {year}) USING (source, case_id)
                     WHERE year = {year}"""
        db.execute(
            f"""
            CREATE OR REPLACE TEMP TABLE suspects AS
            SELECT case_id, drug_seq, concept FROM case_drugs {linked} AND {IS_SUSPECT};
            CREATE OR REPLACE TEMP TABLE drugs AS SELECT DISTINCT case_id, concept FROM suspects;
            CREATE OR REPLACE TEMP TABLE reactions AS
            SELECT DISTINCT case_id, concept FROM case_reactions {linked};

            INSERT INTO year_pairs SELECT d.concept, r.concept, {year}, count(*)
            FROM drugs d JOIN reactions r USING (case_id) GROUP BY ALL;
            INSERT INTO year_drugs SELECT concept, {year}, count(*)
            FROM drugs SEMI JOIN reactions USING (case_id) GROUP BY ALL;
            INSERT INTO year_reactions SELECT concept, {year}, count(*)
            FROM reactions SEMI JOIN drugs USING (case_id) GROUP BY ALL;
            INSERT INTO year_totals SELECT {year}, count(DISTINCT case_id)
            FROM drugs SEMI JOIN reactions USING (case_id);
            INSERT INTO indicated SELECT s.concept, i.concept, count(DISTINCT case_id)
            FROM (SELECT case_id, drug_seq, concept FROM case_indications {linked}) i
            SEMI JOIN reactions USING (case_id, concept) JOIN suspects s USING (case_id, drug_seq)
            GROUP BY ALL
            """
        )
