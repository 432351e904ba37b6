"""Decide which terms are one concept: by CUI, then by code, then by unambiguous name.

Every term starts at an *anchor*: its CUI, its SYSTEM:code, or its normalised name. An anchor only
ever moves to one in a more preferred system, and only when that system has a single candidate.
So the order of sources cannot matter. Two codes of one system that share a name stay apart, unless
they are *namesakes*: products of one drug, or a label source's own ids for one condition.
"""

from confoundry import names, sql

# Abbreviations of up to three letters mean too many things to link by.
_SHORTEST_SYNONYM = 4
_LONGEST_CHAIN = 8

_PREFERENCE = """
    CASE system WHEN 'UMLS' THEN '0' WHEN 'RXNORM' THEN '1' WHEN 'SNOMED' THEN '2'
         WHEN 'MEDDRA' THEN '3' WHEN 'MESH' THEN '4' WHEN 'OMOP' THEN '8' WHEN 'NAME' THEN '9'
         ELSE if(system ^@ '@', '7', '5') || system END"""
_IDENTIFIER = "if(system = 'UMLS', code, system || ':' || code)"
# ATC's "combinations" are many things, and the other three say themselves what a drug is made of.
_MAY_HAVE_NAMESAKES = """(
    kind = 'drug' AND system NOT IN ('ATC', 'OMOP', 'RXNORM', 'UMLS')
    OR system ^@ '@' AND source IN (SELECT source FROM drug_facts))"""


def link(db: sql.Database) -> None:
    """Make `anchored` (each term with its anchor), `spellings`, and `rollups` (anchor, id)."""
    _anchor_terms(db)
    _link_by_code(db)
    _link_by_name(db)
    _roll_up(db)


def _anchor_terms(db: sql.Database) -> None:
    usual = names.usual_code("system", "code")
    db.execute(
        f"""
        CREATE TEMP TABLE keyed AS
        SELECT * REPLACE (nullif(trim(regexp_replace(name, '[\\s\\pC]+', ' ', 'g')), '') AS name),
               nullif({names.name_key("name")}, '') AS key
        FROM terms;

        CREATE TEMP TABLE namesakes AS
        SELECT source, term, name, key, kind FROM keyed
        WHERE {_MAY_HAVE_NAMESAKES} AND NOT {names.is_vague("key")}
        WINDOW alike AS (PARTITION BY system, key)
        QUALIFY uses > 0 AND min(code) OVER alike < max(code) OVER alike;

        INSERT INTO keyed BY NAME
        SELECT source, 'shared ' || key AS term, min(name) AS name, key, min(kind) AS kind,
               0 AS uses
        FROM namesakes GROUP BY source, key;

        CREATE TEMP TABLE salts AS
        SELECT source, term, {names.without_salt("key")} AS base FROM keyed
        WHERE kind = 'drug' AND (code ISNULL OR system ^@ '@') AND base <> key;

        CREATE TEMP TABLE anchored AS
        SELECT * EXCLUDE (system), {_IDENTIFIER} AS own, own AS anchor, {_PREFERENCE} AS preference
        FROM (
            SELECT * REPLACE (if(code ISNULL, 'NAME', system) AS system,
                              coalesce({usual}, replace(key, ' ', '_'), term) AS code)
            FROM (FROM keyed UNION ALL BY NAME
                  SELECT DISTINCT source, 'base ' || base AS term, base AS name, base AS key,
                         'drug' AS kind, 0 AS uses FROM salts));

        CREATE TEMP TABLE other_codes AS SELECT source, term, code, {_IDENTIFIER} AS own
        FROM (SELECT * REPLACE ({usual} AS code) FROM codes)
        """
    )


def _link_by_code(db: sql.Database) -> None:
    # Within UMLS an anchor moves only when its CUI was retired.
    _move(
        db,
        """
        WITH owners AS (
            SELECT c.own, preference, min(anchor) AS target
            FROM other_codes c JOIN anchored USING (source, term)
            WHERE c.own IN (SELECT own FROM anchored) AND c.own <> anchor
            GROUP BY ALL HAVING min(anchor) = max(anchor)
        )
        SELECT a.anchor, arg_min(target, o.preference) AS target, min(o.preference) AS preference
        FROM anchored a JOIN owners o USING (own)
        WHERE o.preference < a.preference OR o.preference = '0' GROUP BY ALL
        """,
    )


def _link_by_name(db: sql.Database) -> None:
    db.execute(
        f"""
        CREATE TEMP TABLE spellings AS
        SELECT source, term, key, false AS synonym FROM anchored WHERE key NOTNULL
        UNION ALL SELECT source, term, {names.name_key("name")}, true FROM synonyms;

        CREATE TEMP TABLE bearers AS
        SELECT key, preference, anchor, bool_and(synonym) AS synonym
        FROM spellings JOIN (SELECT source, term, anchor, preference FROM anchored)
            USING (source, term)
        WHERE key IN (SELECT key FROM anchored WHERE preference <> '0')
            AND NOT (synonym AND length(key) < {_SHORTEST_SYNONYM})
        GROUP BY key, preference, anchor
        QUALIFY bool_and(spellings.synonym) = bool_and(bool_and(spellings.synonym))
            OVER (PARTITION BY key, preference);

        CREATE TEMP TABLE sole_bearers AS
        FROM bearers QUALIFY count(*) OVER (PARTITION BY key, preference) = 1
        """
    )
    _move(
        db,
        """
        SELECT anchor, min(target) AS target, preference FROM (
            SELECT a.anchor, b.anchor AS target, b.preference
            FROM sole_bearers a JOIN sole_bearers b USING (key)
            WHERE NOT a.synonym AND b.preference < a.preference
            QUALIFY b.preference = min(b.preference) OVER (PARTITION BY a.anchor))
        GROUP BY ALL HAVING min(target) = max(target)
        """,
    )


def _move(db: sql.Database, moves: str) -> None:
    """Follow rows of (anchor, target, preference) to their ends."""
    db.execute(f"CREATE OR REPLACE TEMP TABLE moves AS {moves}")
    step = """UPDATE anchored SET anchor = target, preference = moves.preference
              FROM moves WHERE moves.anchor = anchored.anchor"""
    for _ in range(_LONGEST_CHAIN):
        if not sql.scalar(db, step):
            break


def _roll_up(db: sql.Database) -> None:
    """A vocabulary's word on a product comes first, then its weaker hints, then its name."""
    db.execute(
        """
        CREATE TEMP TABLE steps AS
        SELECT DISTINCT whole, part FROM (
            SELECT w.anchor AS whole, p.anchor AS part, coalesce(weak, false)::INT AS doubt
            FROM parts JOIN anchored w USING (source, term)
            JOIN anchored p ON p.source = parts.source AND p.term = parts.part
            WHERE doubt = 0 OR w.kind = 'drug' OR w.anchor = w.own
            UNION ALL
            SELECT w.anchor, p.anchor, 2
            FROM namesakes n JOIN anchored w USING (source, term)
            JOIN anchored p ON p.source = n.source AND p.term = 'shared ' || n.key
            WHERE w.anchor = w.own
            UNION ALL
            SELECT w.anchor, p.anchor, 3
            FROM salts JOIN anchored w USING (source, term)
            JOIN anchored p ON p.source = salts.source AND p.term = 'base ' || base
            -- A salt with a code keeps it, unless some source knows the base by itself.
            WHERE w.preference = '9' OR p.preference <> '9'
                OR p.anchor IN (SELECT anchor FROM anchored WHERE uses > 0))
        QUALIFY doubt = min(doubt) OVER (PARTITION BY whole);

        DELETE FROM steps WHERE whole IN (SELECT whole FROM steps WHERE whole = part);

        CREATE TEMP TABLE rollups AS SELECT DISTINCT anchor, anchor AS id FROM anchored
        """
    )
    for _ in range(_LONGEST_CHAIN):
        if not sql.count(db, "rollups SEMI JOIN steps ON whole = id"):
            break
        db.execute(
            """CREATE OR REPLACE TEMP TABLE rollups AS
               SELECT DISTINCT anchor, coalesce(part, id) AS id
               FROM rollups LEFT JOIN steps ON whole = id"""
        )
