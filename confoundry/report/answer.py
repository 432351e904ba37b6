"""The estimate in plain words. They never claim more than the verdict allows."""

from dataclasses import dataclass

from confoundry import disclosure
from confoundry.analysis.effects.intervals import Interval
from confoundry.queries.effects.result import NewUserEstimate


@dataclass(frozen=True)
class Answer:
    """`ratio` is None where there is no estimate, or where showing it would give patients away."""

    verdict: str
    headline: str
    details: list[str]
    reasons: list[str]
    ratio: Interval | None = None


def of(estimate: NewUserEstimate | None) -> Answer:
    if not estimate:
        why = "This workspace has no patient records. What its other sources say is below."
        return Answer("no estimate", "The effect could not be estimated.", [why], [])
    if estimate.verdict == "refused":
        return Answer("refused", "These records cannot answer the question.", [], estimate.reasons)
    if has_small_cells(estimate):
        why = (
            "A group has fewer than five people with the outcome, or without it. The estimate "
            "would give that count away, and so few could not support it."
        )
        return Answer(estimate.verdict, "The estimate is withheld.", [why], [])
    name, ratio = list(estimate.ratios.items())[-1]
    size = (
        f"The {name.lower()} risk ratio within {estimate.risk_days:,} days is {ratio.estimate:.2f} "
        f"(95% interval {ratio.lower:.2f} to {ratio.upper:.2f}): the data fit a risk from "
        f"{_change(ratio.lower)} to {_change(ratio.upper)}."
    )
    others = "non-users" if estimate.comparator == "none" else f"new users of {estimate.against}"
    if not (way := direction(ratio)):
        finding = f"no clear difference in risk between new users of {estimate.drug} and {others}"
        limit = "This does not show that the risks are the same."
    else:
        finding = f"a {way} risk in new users of {estimate.drug} than in similar {others}"
        limit = "This is an observational comparison, and bias that no check can see may remain."
    details = [size, limit]
    if estimate.comparator != "none":
        details.append("It compares two drugs, so it cannot show a harm that they share.")
    if estimate.verdict == "pass":
        return Answer("pass", f"These records show {finding}.", details, [], ratio)
    headline = f"Do not rely on this estimate as it stands. Taken as it is, it suggests {finding}."
    return Answer("caution", headline, details, estimate.reasons, ratio)


def direction(ratio: Interval) -> str:
    return "higher" if ratio.lower > 1 else "lower" if ratio.upper < 1 else ""


def has_small_cells(estimate: NewUserEstimate) -> bool:
    groups = (
        (estimate.events_exposed, estimate.n_exposed),
        (estimate.events_comparator, estimate.n_comparator),
    )
    cells = (cell for events, size in groups for cell in (events or 0, (size or 0) - (events or 0)))
    return any(map(disclosure.is_small, cells))


def _change(ratio: float) -> str:
    """
    >>> [_change(each) for each in (0.75, 1.001, 1.4, 2.5)]
    ['25% lower', 'the same', '40% higher', '2.5 times as high']
    """
    if ratio >= 2:
        return f"{ratio:.1f} times as high"
    share = round(100 * abs(ratio - 1))
    return f"{share}% {'higher' if ratio > 1 else 'lower'}" if share else "the same"
