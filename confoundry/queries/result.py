"""The result of `estimate`."""

import textwrap
from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Estimate:
    """A risk ratio with its 95% interval. A `refused` estimate has None for what it cannot give."""

    drug: str
    outcome: str
    comparator: str
    n_exposed: int
    n_comparator: int
    events_exposed: int
    events_comparator: int
    crude_risk_ratio: float | None
    risk_ratio: float | None
    lower: float | None
    upper: float | None
    verdict: str
    reasons: list[str]
    covariates: list[str]
    confounders: list[str]
    unmeasured_confounders: list[str]
    comparator_reason: str
    risk_days: int
    release: str
    diagnostics: dict[str, float] = field(repr=False)
    balance: pd.DataFrame = field(repr=False, compare=False)

    def to_frame(self) -> pd.DataFrame:
        row: dict[str, Any] = {f.name: getattr(self, f.name) for f in fields(self) if f.repr}
        return pd.DataFrame([row | self.diagnostics])

    def __str__(self) -> str:
        others = len(self.covariates) - len(self.confounders)
        against = "non-users" if self.comparator == "none" else self.comparator
        lines = {
            "Exposed": f"{self.events_exposed:,} events in {self.n_exposed:,} new users",
            "Comparator": f"{self.events_comparator:,} events in {self.n_comparator:,}",
            "Chosen": self.comparator_reason,
            "Crude risk ratio": self.crude_risk_ratio and f"{self.crude_risk_ratio:.2f}",
            "Adjusted": self.risk_ratio
            and f"{self.risk_ratio:.2f} (95% interval {self.lower:.2f} to {self.upper:.2f})",
            "From the graph": self.risk_ratio and (", ".join(self.confounders) or "no confounders"),
            "From the records": self.risk_ratio and f"{others} further covariates",
            "Not recorded": ", ".join(self.unmeasured_confounders),
            "Verdict": " ".join([f"{self.verdict}.", *self.reasons]),
        }
        title = f"{self.drug} against {against}: {self.outcome} within {self.risk_days} days"
        body = (
            textwrap.fill(text, 100, initial_indent=f"  {label:<18}", subsequent_indent=" " * 20)
            for label, text in lines.items()
            if text
        )
        return "\n".join([title, *body])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
