"""CO_OCCURS_WITH: how often two concepts are recorded for the same patient."""

from collections.abc import Sequence

import pyarrow as pa

from confoundry import sql, tables
from confoundry.analysis.signals import association
from confoundry.graph.schema import GraphTables

_SMALL = tables.SMALLEST_SHOWN_COUNT


def write(db: sql.Database, graph: GraphTables, sources: Sequence[str]) -> None:
    total = sql.count(db, "people")
    if not total:
        return
    numbers = db.sql("SELECT DISTINCT source FROM people ORDER BY source").fetchall()
    events = sql.scan(graph.folder / "first_events")
    # Any cell of the 2x2 table can be worked out from the counts shown, so none may be small.
    pairs = db.sql(
        f"""
        WITH singles AS (
            SELECT concept, count(*) AS patients FROM {events} GROUP BY ALL HAVING patients >= {
            _SMALL
        }
        ), common AS (FROM {events} SEMI JOIN singles USING (concept)
        ), joint AS (
            SELECT x.concept AS subject, y.concept AS object, count(*) AS joint_count,
                   count(*) FILTER (x.date < y.date) AS earlier
            FROM common x JOIN common y ON x.person = y.person AND x.concept < y.concept
            GROUP BY ALL
        )
        SELECT joint.*, s.patients AS first_count, o.patients AS second_count
        FROM joint JOIN singles s ON s.concept = subject JOIN singles o ON o.concept = object
        WHERE NOT ({
            _any_small(
                "joint_count",
                "first_count - joint_count",
                "second_count - joint_count",
                f"{total} - first_count - second_count + joint_count",
            )
        })
        """
    ).fetchnumpy()
    a, first, second = pairs["joint_count"], pairs["first_count"], pairs["second_count"]
    measures = association.measures(a, first - a, second - a, total - first - second + a)
    columns = {**pairs, **measures}
    db.register(
        "measured", pa.table({k: pa.array(v, from_pandas=True) for k, v in columns.items()})
    )
    graph.add(
        db,
        "CO_OCCURS_WITH",
        f"""SELECT *, {total} AS total, {sql.literals(sources[n] for (n,) in numbers)} AS sources,
                   if({_any_small("earlier", "joint_count - earlier")}, NULL, earlier / joint_count)
                       AS share_first_earlier
            FROM measured""",
    )


def _any_small(*counts: str) -> str:
    return " OR ".join(f"{count} BETWEEN 1 AND {_SMALL - 1}" for count in counts)
