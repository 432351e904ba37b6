"""Look up pairs in CO_OCCURS_WITH. A pair that is not there is untested, not independent."""

from itertools import product

import pandas as pd

from confoundry.errors import QuestionError
from confoundry.graph import schema
from confoundry.graph.engine import to_frame
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among
from confoundry.queries.structure import records

_SWAPPED = (("first_count", "second_count"), ("share_first_earlier", "share_second_earlier"))


def between(context: Context, first: Selection, second: Selection) -> pd.DataFrame:
    """One row for each member of `first` with each of `second`."""
    found = context.match("cooccurrence", first=first.ids, second=second.ids)
    pairs = {(a, b): pair for a, b, pair in found.itertuples(index=False)}
    numbers = among([*first.numbers, *second.numbers])
    names = dict(
        context.db.sql(f"SELECT id, name FROM concepts WHERE concept {numbers}").fetchall()
    )
    properties = list(schema.PAIR_PROPERTIES)
    if context.loads and len(pairs) < len(first.ids) * len(second.ids):
        pairs = _beyond_graph(context, numbers) | pairs
        if not pairs:
            _refuse_categories(context, numbers)
    rows = []
    for a, b in product(first.ids, second.ids):
        pair = dict(pairs.get((a, b), {"finding": "untested"}))
        # The relationship runs from the lower id.
        for one, other in _SWAPPED if a > b else ():
            pair[one], pair[other] = pair.get(other), pair.get(one)
        rows.append([names[a], names[b], a, b, *map(pair.get, properties)])
    return to_frame(["first", "second", "first_id", "second_id", *properties], rows)


def _refuse_categories(context: Context, numbers: str) -> None:
    found = context.db.sql(
        f"""SELECT c.name, list(d.id ORDER BY d.id)[:5] FROM descendants
            JOIN concepts c USING (concept) JOIN concepts d ON d.concept = descendant
            WHERE c.concept {numbers}
                AND c.concept NOT IN (SELECT concept FROM {records.people_with(context)})
            GROUP BY ALL ORDER BY ALL"""
    ).fetchall()
    if found:
        raise QuestionError(
            f"{found[0][0]!r} is a category, and pairs are counted for concepts as they are "
            f"recorded. Ask for one of its own, such as {', '.join(found[0][1])}."
        )


def _beyond_graph(context: Context, numbers: str) -> dict[tuple[str, str], dict[str, object]]:
    found = context.db.sql(
        f"""SELECT s.id, o.id, pair FROM cooccurrence pair
            JOIN concepts s ON s.concept = subject JOIN concepts o ON o.concept = object
            WHERE subject {numbers} AND object {numbers}"""
    ).fetchall()
    return {ends: pair for a, b, pair in found for ends in ((a, b), (b, a))}
