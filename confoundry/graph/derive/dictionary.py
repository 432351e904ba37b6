"""The names to look for in notes, from every source's terms."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pyarrow as pa

from confoundry import names, sql
from confoundry.text.common_words import COMMON_ALONE, COMMON_WORDS
from confoundry.text.tokens import match_key, match_keys

_LONGEST_ABBREVIATION = 4
_MOST_WORDS = 12
# "No pain" and "family history of gout" are names too, and would hide their own cue.
_CUES = (
    "no|not|denie|without|negative|absence of|history of|h o|family history|fh|risk of|suspected"
)


def write(db: sql.Database, folder: Path, deciding: Sequence[int]) -> None:
    """Store `dictionary`: each key, with the concepts that it means. An ambiguous key has none.

    The `deciding` sources settle a tie between meanings.
    """
    db.register("common", pa.table({"word": _keys(f"{COMMON_WORDS} {names.VAGUE_WORDS}")}))
    db.execute(
        f"""
        CREATE TEMP TABLE entries AS
        WITH clinical AS (
            SELECT source, term, name, anchor, preference, uses FROM anchored
            WHERE coalesce(kind IN ('drug', 'disorder', 'procedure', 'chemical'), true)
                AND generic IS NOT TRUE
                -- What reporters type as a drug's name is too wild to look for.
                AND NOT (kind IS NOT DISTINCT FROM 'drug' AND source IN (SELECT source FROM cases))
        ), spelled AS (
            SELECT *, {match_key("name")} AS key FROM (
                SELECT source, name, anchor, preference, false AS synonym FROM clinical
                UNION ALL SELECT source, s.name, anchor, preference, true
                FROM synonyms s JOIN clinical USING (source, term))
            WHERE length(key) > 1
        ), meanings AS (
            SELECT anchor, list_sort(list(id)) AS ids FROM rollups GROUP BY anchor
        ), used AS (SELECT anchor, sum(uses) AS uses FROM clinical GROUP BY anchor)
        SELECT key, ids, max(uses) AS uses,
               min((synonym, preference, source NOT IN {list(deciding)}, name ILIKE '%s')) AS rank,
               bool_and(length(key) <= 2
                        OR (length(key) <= {_LONGEST_ABBREVIATION} AND name = upper(name)))
                   AS capitals
        FROM spelled JOIN meanings USING (anchor) JOIN used USING (anchor)
        WHERE len(split(key, ' ')) <= {_MOST_WORDS} AND NOT regexp_matches(key, '^({_CUES}) ')
            AND key NOT IN {sql.literals(_keys(COMMON_ALONE))}
        GROUP BY key, ids;

        DELETE FROM entries WHERE key NOT IN (
            SELECT key FROM (SELECT key, unnest(split(key, ' ')) AS word FROM entries)
            ANTI JOIN common USING (word) WHERE regexp_matches(word, '\\pL.|.\\pL'))
        """
    )
    # Of equally good meanings, one wins only if it has nine tenths of the sources' uses.
    sql.append(
        db,
        folder / "dictionary",
        f"""
        WITH best AS (
            SELECT key, arg_max(capitals, (uses, ids)) AS capitals,
                   if(count(*) = 1 OR max(uses) > 0.9 * sum(uses), arg_max(ids, uses), []) AS ids
            FROM (FROM entries QUALIFY rank = min(rank) OVER (PARTITION BY key)) GROUP BY key
        )
        SELECT key, min(capitals) AS capitals,
               coalesce(list({{'id': id, 'name': coalesce(name, id)}} ORDER BY id)
                            FILTER (id NOTNULL), []) AS concepts
        FROM (SELECT key, capitals, unnest(if(ids = [], [NULL], ids)) AS id FROM best)
        LEFT JOIN (SELECT anchor AS id, {names.BEST_NAME} AS name FROM anchored GROUP BY anchor)
            USING (id)
        GROUP BY key ORDER BY key
        """,
    )
    db.execute("DROP TABLE entries")


@cache
def _keys(words: str) -> list[str]:
    return match_keys(words.split())
