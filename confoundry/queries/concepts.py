"""From what a user types to concepts."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import pandas as pd

from confoundry import names
from confoundry.errors import ConceptError
from confoundry.queries import sorted_tables
from confoundry.queries.context import Context

_LISTED = 12


@dataclass(frozen=True)
class Selection:
    """One concept, or the members of a concept set."""

    name: str
    ids: list[str]
    numbers: list[int]


def select(context: Context, text: str) -> Selection:
    """The concept set, id, code, name or synonym that `text` is."""
    for name, members in context.concept_sets.items():
        if name.casefold().split() == text.casefold().split():
            try:
                found = sorted({_one(context, member) for member in members})
            except ConceptError as error:
                raise ConceptError(f"In the concept set {name!r}: {error}") from None
            return Selection(name, [each[1] for each in found], [each[0] for each in found])
    number, identifier, name = _one(context, text)
    return Selection(name, [identifier], [number])


def _keys(context: Context, texts: Sequence[str]) -> list[str]:
    query = f"SELECT {names.name_key('text')} FROM unnest($texts::VARCHAR[]) texts(text)"
    return [key for (key,) in context.db.execute(query, {"texts": list(texts)}).fetchall()]


def _rows(context: Context, table: str, values: list[Any], *columns: str) -> list[tuple[Any, ...]]:
    """The rows of `names` that have one of these keys, or of `concepts` one of these numbers."""
    key = "key" if table == "names" else "concept"
    if context.folder:
        return sorted_tables.rows(context.folder / table, key, values, columns)
    query = f"SELECT {', '.join(columns)} FROM {table} WHERE {key} IN (SELECT unnest(?))"
    return context.db.execute(query, [values]).fetchall()


def _bearers(context: Context, key: str) -> list[tuple[int, int]]:
    context.fetch_names(key, False)
    return _rows(context, "names", [key], "concept", "rank")


def _one(context: Context, text: str) -> tuple[int, str, str]:
    # Most names are their own key but for case, and working a key out takes longer than trying.
    ranked = _bearers(context, text.lower()) if text.isascii() else []
    if not ranked:
        (key,) = _keys(context, [text])
        if not (ranked := _bearers(context, key)):
            raise _unknown(context, text, key)
    best = min(rank for _, rank in ranked)
    numbers = [number for number, rank in ranked if rank == best]
    found = sorted(_rows(context, "concepts", numbers, "concept", "id", "name"), key=itemgetter(1))
    if len(found) == 1:
        return found[0]
    if exact := [each for each in found if each[1] == text.strip()]:
        return exact[0]
    listed = "; ".join(f"{name} ({identifier})" for _, identifier, name in found[:_LISTED])
    raise ConceptError(
        f"{text!r} could be {len(found)} concepts: {listed}{'; ...' if found[_LISTED:] else ''}. "
        "Give one's id, or list them in a concept set."
    )


def _unknown(context: Context, text: str, key: str) -> ConceptError:
    context.fetch_names(key, True)
    nearest = context.db.execute(
        """SELECT name FROM (
               SELECT name, jaro_winkler_similarity(key, $key, 0.8) AS likeness
               FROM names JOIN concepts USING (concept) WHERE rank BETWEEN 1 AND 4
               UNION ALL SELECT name, jaro_winkler_similarity(lower(name), $key, 0.8)
               FROM unnest($sets::VARCHAR[]) sets(name))
           WHERE likeness > 0 GROUP BY name ORDER BY max(likeness) DESC, name LIMIT 3""",
        {"key": key[:200], "sets": list(context.concept_sets)},
    ).fetchall()
    hint = f"Did you mean {' or '.join(repr(name) for (name,) in nearest)}? " if nearest else ""
    return ConceptError(
        f"No concept is called {text!r}. {hint}`confoundry search` finds part of a name."
    )


def search(context: Context, text: str, limit: int | None) -> pd.DataFrame:
    """Concepts with a name that has every word of `text`, or with that id or code; then sets."""
    (key,) = _keys(context, [text])
    context.fetch_names(key, False)
    context.fetch_names(key, True)
    found = context.db.execute(
        """SELECT id, name, kind FROM names JOIN concepts USING (concept)
           WHERE key = $key OR (rank BETWEEN 1 AND 4 AND $key <> ''
               AND contains(key, split_part($key, ' ', 1))
               AND list_bool_and([contains(key, word) FOR word IN split($key, ' ')]))
           GROUP BY ALL
           ORDER BY min((key <> $key, rank, NOT starts_with(key, $key), length(key))), name, id
           LIMIT $limit""",
        {"key": key, "limit": limit},
    ).df()
    for name in context.concept_sets:
        if key and all(word in name.casefold() for word in text.casefold().split()):
            found.loc[len(found)] = name, name, "concept set"
    return found[:limit]


def synonyms_of(
    context: Context, selections: Sequence[Selection], candidates: Sequence[str]
) -> set[str]:
    """Those of `candidates` that are also a name of a selected concept."""
    numbers = [number for each in selections for number in each.numbers]
    aliases = {key for (keys,) in _rows(context, "concepts", numbers, "aliases") for key in keys}
    keys = _keys(context, candidates) if candidates else []
    return {name for name, key in zip(candidates, keys, strict=True) if key in aliases}
