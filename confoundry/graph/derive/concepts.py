"""From linked terms to the graph's nodes, and the names by which users can ask for them."""

from collections.abc import Sequence
from pathlib import Path

from confoundry import names, sql, tables
from confoundry.graph.schema import GraphTables


def write(db: sql.Database, folder: Path) -> None:
    """Store `concepts`, `names` and `links` (source, term, concept)."""
    db.execute(
        f"""
        CREATE TEMP TABLE placed AS
        WITH placed AS (FROM anchored JOIN rollups USING (anchor))
        FROM placed WHERE id IN (
            SELECT id FROM placed WHERE uses > 0 UNION SELECT id FROM found
            UNION SELECT id FROM placed JOIN ancestors a
                ON a.source = placed.source AND a.ancestor = placed.term);

        CREATE TEMP TABLE concepts AS
        WITH named AS (
            SELECT id, {names.BEST_NAME} AS name, bool_or(generic) AS generic
            FROM placed WHERE anchor = id GROUP BY id
        ), votes AS (
            SELECT id, kind, count(DISTINCT source) AS votes FROM placed
            WHERE anchor = id AND kind NOTNULL GROUP BY ALL
        ), kinds AS (
            SELECT id, arg_min(kind, (kind = 'other', -votes,
                                      list_position({sql.literals(tables.KINDS)}, kind))) AS kind
            FROM votes GROUP BY id
        )
        SELECT (row_number() OVER (ORDER BY id))::INTEGER AS concept, id,
               coalesce(named.name, id) AS name, coalesce(kinds.kind, 'other') AS kind,
               coalesce(generic OR kinds.kind = 'population'
                   OR {names.is_vague(names.name_key("named.name"))}, false) AS generic
        FROM named LEFT JOIN kinds USING (id);

        CREATE TEMP TABLE links AS
        SELECT DISTINCT source, term, concept FROM placed JOIN concepts USING (id)
        """
    )
    # With it, a question can read single reports and prescriptions, which no release copies.
    sql.append(db, folder / "links", "FROM links")
    _write_names(db, folder)
    sql.append(
        db,
        folder / "concepts",
        f"""SELECT * FROM concepts LEFT JOIN (
                SELECT concept, list(key ORDER BY rank, key) AS aliases,
                       list(rank::BIGINT ORDER BY rank, key) AS alias_ranks
                FROM {sql.scan(folder / "names")} GROUP BY concept
            ) USING (concept) ORDER BY concept""",
        for_look_up=True,
    )


def write_nodes(db: sql.Database, patients: sql.Patients, graph: GraphTables) -> None:
    """Free text that only a few patients' records have could be anything, so it is no node."""
    common = f"""SELECT concept FROM {sql.scan(graph.folder / "first_events")}
                 GROUP BY concept HAVING count(*) >= {tables.SMALLEST_SHOWN_COUNT}"""
    sql.bring(patients, db, "common_in_records", common)
    sql.append(
        db,
        graph.concepts,
        f"""
        WITH private AS (
            SELECT concept FROM placed JOIN concepts USING (id) WHERE id ^@ 'NAME:' OR id ^@ '@'
            GROUP BY concept HAVING bool_and(source IN (FROM patient_sources))
            EXCEPT FROM common_in_records
        )
        SELECT *, true AS managed FROM {sql.scan(graph.folder / "concepts")}
        ANTI JOIN private USING (concept) ORDER BY concept
        """,
    )


def _write_names(db: sql.Database, folder: Path) -> None:
    """A look-up takes the concepts of the lowest rank that its text has."""
    sql.append(
        db,
        folder / "names",
        f"""
        WITH codes AS (
            SELECT id, own, code FROM placed
            UNION SELECT id, c.own, c.code FROM other_codes c JOIN placed USING (source, term)
        ), spelled_codes AS (
            FROM codes UNION SELECT id, replace(own, '.', ''), replace(code, '.', '') FROM codes
            WHERE own ^@ 'ICD'
        ), homonyms AS (
            SELECT key, anchor FROM bearers ANTI JOIN sole_bearers USING (key, anchor)
            WHERE preference <> '0'
        ), handles AS (
            SELECT {names.name_key("own")} AS key, id, 0 AS rank FROM spelled_codes
            WHERE NOT own ^@ 'NAME:'
            UNION ALL SELECT {names.name_key("id")}, id, 0 FROM concepts
            UNION ALL SELECT s.key, id,
                CASE WHEN anchor <> id THEN 4 WHEN h.key NOTNULL THEN 3
                     WHEN synonym THEN 2 ELSE 1 END
            FROM spellings s JOIN (SELECT source, term, anchor, id FROM placed) USING (source, term)
            LEFT JOIN homonyms h USING (key, anchor)
            UNION ALL SELECT {names.name_key("code")}, id, 5 FROM spelled_codes
            WHERE NOT own ^@ 'NAME:'
        )
        SELECT key, concept, min(rank) AS rank FROM handles JOIN concepts USING (id)
        WHERE key <> '' GROUP BY ALL ORDER BY key
        """,
        for_look_up=True,
    )


def linkage(db: sql.Database, sources: Sequence[str]) -> dict[str, dict[str, object]]:
    """Per source, how many of its terms have a CUI or are known to another source too."""
    db.execute(
        """
        CREATE TEMP TABLE judged AS
        WITH shared AS (SELECT id FROM placed GROUP BY id HAVING min(source) < max(source))
        SELECT source, min(coalesce(name, own)) AS name, min(uses) AS uses,
               bool_and(NOT contains(id, ':') OR id IN (FROM shared)) AS linked
        FROM placed WHERE uses > 0 GROUP BY source, term
        """
    )
    rows = db.sql(
        """
        SELECT source, count(*), count(*) FILTER (linked),
               arg_min(name, (-uses, name), 5) FILTER (NOT linked)
        FROM judged GROUP BY source
        """
    ).fetchall()
    return {
        sources[source]: {"terms": terms, "terms_linked": linked, "unlinked": unlinked or []}
        for source, terms, linked, unlinked in rows
    }
