"""What each source says of the pair, and where they disagree."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from confoundry.queries.dossier import Dossier
from confoundry.report.answer import Answer, direction

HARM, AGAINST = "Points to harm", "Points away from harm"
MIXED, UNCLEAR = "Divided", "Inconclusive"
SILENT, UNKNOWN, MISSING = "Silent", "Cannot say", "Not loaded"

_FOR = ("CAUSES", "PREDISPOSES", "INDEXED_AS_INDUCING")
_AGAINST = ("NEG_CAUSES", "NEG_PREDISPOSES", "PREVENTS")
_LISTED_AS = {
    "HAS_ADVERSE_EFFECT": "an adverse effect",
    "INDICATED_FOR": "an indication",
    "CONTRAINDICATED_IN": "a contraindication",
}
_FEWEST_REPORTS = 3


class Statement(NamedTuple):
    source: str
    stance: str
    text: str


def statements(dossier: Dossier, answer: Answer) -> list[Statement]:
    return [
        Statement("Literature", *_literature(dossier.claims, dossier.strangers["literature"])),
        Statement("Label", *_label(dossier.label, dossier.strangers["label"])),
        Statement("FAERS", *_reports(dossier.reports)),
        Statement("Patient data", *_patients(dossier, answer)),
    ]


def disagreements(said: list[Statement], dossier: Dossier) -> Iterator[str]:
    harm, against = (
        [each.source for each in said if each.stance == stance] for stance in (HARM, AGAINST)
    )
    if harm and against:
        yield f"The sources disagree: {_listed(harm)} against {_listed(against)}."
    elif harm and said[-1].stance == UNCLEAR:
        yield f"The patient data does not confirm the harm suggested by {_listed(harm)}."
    if any(each.stance == UNKNOWN for each in said):
        similar = f" Similar names here: {'; '.join(dossier.other_names)}." * bool(
            dossier.other_names
        )
        yield f"A source may know it by another name, which a concept set can join.{similar}"
    if said[0].stance == MIXED:
        yield "The literature disagrees with itself."
    compared = dossier.estimate and dossier.estimate.comparator_concept
    if not against and len(harm) > 1:
        yield f"Agreeing on harm: {_listed(harm)}."
    if compared and harm and said[-1].stance in (AGAINST, UNCLEAR):
        yield (
            f"Both may be right: the patient data compares the drug with {compared.name}, which "
            "may do the same harm or more."
        )


def _literature(claims: Mapping[str, int] | None, strangers: list[str]) -> tuple[str, str]:
    if claims is None:
        return MISSING, "This workspace has no literature."
    if strangers:
        return _unknown("literature", strangers)
    if "ACCEPTED" in claims:
        return HARM, "An expert has accepted that the drug acts on the outcome. See the rulings."
    # A paper may be counted under several predicates, so they are not added up.
    pro, con = (max(claims.get(name, 0) for name in side) for side in (_FOR, _AGAINST))
    counts = "; ".join(
        f"“{_said(name)}” ({count:,})"
        for name, count in sorted(claims.items(), key=lambda each: -each[1])
    )
    if not claims:
        return SILENT, "No loaded claim links the drug to the outcome."
    stance = HARM if pro > 2 * con else AGAINST if con > 2 * pro else MIXED if pro else UNCLEAR
    return (
        stance,
        f"What papers were read as saying of the drug and the outcome, with citations: {counts}.",
    )


def _said(predicate: str) -> str:
    return predicate.lower().replace("neg_", "never ").replace("_", " ")


def _label(listed: list[str] | None, strangers: list[str]) -> tuple[str, str]:
    if listed is None:
        return MISSING, "This workspace has no drug labels."
    if strangers:
        return _unknown("label data", strangers)
    if not listed:
        return SILENT, "The loaded label data does not list the outcome."
    text = f"The outcome is listed as {' and '.join(_LISTED_AS[name] for name in listed)}."
    return HARM if "HAS_ADVERSE_EFFECT" in listed else UNCLEAR, text


def _reports(row: Mapping[str, Any] | None) -> tuple[str, str]:
    if row is None:
        return MISSING, "This workspace has no spontaneous reports."
    if not row["a"]:
        return SILENT, "No loaded report has both the drug, as a suspect, and the outcome."
    text = (
        f"Reports with both: {row['a']:,.0f}, where {row['expected']:,.1f} would be expected. "
        f"Reporting odds ratio {row['ror']:.2f} ({row['ror_lower']:.2f} to "
        f"{row['ror_upper']:.2f}). It measures reporting, not risk."
    )
    if row["indication"]:
        return UNCLEAR, f"{text} The outcome is also a reason for giving the drug."
    return HARM if row["a"] >= _FEWEST_REPORTS and row["ror_lower"] > 1 else UNCLEAR, text


def _patients(dossier: Dossier, answer: Answer) -> tuple[str, str]:
    if not dossier.estimate:
        return MISSING, "This workspace has no patient records."
    if not (ratio := answer.ratio):
        return SILENT, answer.headline
    text = (
        f"Risk ratio {ratio.estimate:.2f} ({ratio.lower:.2f} to {ratio.upper:.2f}) against "
        f"{dossier.estimate.against}. Verdict: {answer.verdict}."
    )
    stances = {"higher": HARM, "lower": AGAINST} if answer.verdict == "pass" else {}
    return stances.get(direction(ratio), UNCLEAR), text


def _unknown(source: str, names: list[str]) -> tuple[str, str]:
    return (
        UNKNOWN,
        f"The loaded {source} never mentions {' or '.join(names)}, at least by that name.",
    )


def _listed(sources: list[str]) -> str:
    return " and ".join(name if name.isupper() else f"the {name.lower()}" for name in sources)
