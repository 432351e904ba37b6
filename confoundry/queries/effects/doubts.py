"""What is wrong with the records for a question, beyond what the analysis can see."""

from collections.abc import Iterator, Sequence

from confoundry import names, sql
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among
from confoundry.queries.structure import records


def unrecorded(context: Context, asked: Sequence[Selection]) -> list[str]:
    counts = records.people_with(context)
    return [
        f"No patient record is linked to {each.name} ({', '.join(each.ids)}). Use `confoundry "
        "search` to find what the records call it."
        for each in asked
        if not sql.count(
            context.db,
            f"{counts} WHERE concept {among(records.with_descendants(context.db, each))}",
        )
    ]


def blind_populations(context: Context, outcome: Sequence[int]) -> list[str]:
    """Those that never record an outcome which others do. Their people only seem free of it."""
    found = context.db.sql(
        f"""SELECT population, bool_or(concept {among(outcome)}) FROM {records.people_with(context)}
            GROUP BY ALL ORDER BY ALL"""
    ).fetchall()
    return [name for name, sees in found if not sees] if any(sees for _, sees in found) else []


def about_records(
    context: Context, drugs: Sequence[Selection], blind: Sequence[str]
) -> Iterator[str]:
    if blind:
        yield (
            f"Left out, as they never record this outcome: {', '.join(blind)}. If they code it "
            "otherwise, use a concept set."
        )
    for drug in drugs:
        if others := _unlinked_spellings(context, drug):
            yield (
                f"Other recorded names hold {drug.name!r} and were not counted as it "
                f"({len(others)}, such as {others[0]!r}). If they are the drug, list them in a "
                "concept set."
            )


def _unlinked_spellings(context: Context, drug: Selection) -> list[str]:
    """Recorded names that hold the drug's name, and that no code or vocabulary has placed."""
    found = context.db.sql(
        f"""SELECT DISTINCT other.name FROM concepts other, (
                SELECT {names.name_key("name")} AS key FROM concepts
                    WHERE concept {among(drug.numbers)})
            WHERE other.id ^@ 'NAME:' AND other.kind IN ('drug', 'other')
                AND NOT other.concept {among(drug.numbers)}
                AND regexp_matches(replace(other.id, '_', ' '),
                    '[: ]' || regexp_escape(key) || '(\\PL|$)')
                AND other.concept IN (SELECT concept FROM {records.people_with(context)})
            ORDER BY 1"""
    ).fetchall()
    return [name for (name,) in found]
