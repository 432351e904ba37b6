"""The result of `estimate`."""

import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from confoundry.analysis.arrays import Z
from confoundry.analysis.effects.intervals import Effect, Interval
from confoundry.errors import QuestionError, choice
from confoundry.queries.concepts import Selection
from confoundry.queries.effects.settings import Settings
from confoundry.queries.pairs import Pair

if TYPE_CHECKING:
    from confoundry.figures.canvas import Picture


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A risk ratio with its 95% interval. What could not be estimated is None."""

    drug: str
    outcome: str
    comparator: str | None
    n_exposed: int | None = None
    n_comparator: int | None = None
    events_exposed: int | None = None
    events_comparator: int | None = None
    crude_risk_ratio: float | None = None
    risk_ratio: float | None = None
    lower: float | None = None
    upper: float | None = None
    calibrated_risk_ratio: float | None = None
    calibrated_lower: float | None = None
    calibrated_upper: float | None = None
    verdict: str
    reasons: list[str]
    covariates: list[str] = field(default_factory=list)
    confounders: list[str] = field(default_factory=list)
    unmeasured_confounders: list[str] = field(default_factory=list)
    crude_lower: float | None = None
    crude_upper: float | None = None
    risk_exposed: float | None = None
    risk_comparator: float | None = None
    risk_difference: float | None = None
    risk_difference_lower: float | None = None
    risk_difference_upper: float | None = None
    error: str | None = None
    """Why a pair in a list could not be asked at all."""
    release: str
    settings: Settings = field(repr=False, compare=False)
    asked: Pair | None = field(default=None, repr=False, compare=False)
    diagnostics: dict[str, float] = field(default_factory=dict, repr=False)

    design = ""

    @property
    def command(self) -> str:
        """What repeats this estimate on the same release. A learner can only be given in Python."""
        pair = self.asked or Pair(self.drug, self.outcome, self.comparator)
        return self.settings.command("estimate", pair)

    @property
    def ratios(self) -> dict[str, Interval]:
        """Those that could be estimated. The last is the best."""
        found = {
            "Crude": (self.crude_risk_ratio, self.crude_lower, self.crude_upper),
            "Adjusted": (self.risk_ratio, self.lower, self.upper),
            "Calibrated": (
                self.calibrated_risk_ratio,
                self.calibrated_lower,
                self.calibrated_upper,
            ),
        }
        return {name: Interval._make(each) for name, each in found.items() if each[0] is not None}

    def plot(self, kind: str = "forest") -> "Picture":
        """One of "forest", "balance", "overlap", "incidence" and "negative-controls"."""
        plots = self.plots()
        if not plots:
            raise QuestionError(f"There is nothing to plot. {' '.join(self.reasons)}")
        return plots[choice("plot for this estimate", kind.replace("_", "-"), plots)]()

    def plots(self) -> dict[str, Callable[[], "Picture"]]:
        """What can be drawn, by name."""
        from confoundry.figures import estimates

        return {"forest": partial(estimates.forest, self.ratios)} if self.risk_ratio else {}

    def to_row(self) -> dict[str, Any]:
        row = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        for each in fields(self.settings):
            value = getattr(self.settings, each.name)
            plain = value is None or isinstance(value, int | str)
            row[each.name] = (
                value if plain else list(value) if isinstance(value, tuple) else repr(value)
            )
        return row | {"design": self.design} | self.diagnostics

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([self.to_row()])

    def __str__(self) -> str:
        title, lines = self._lines()
        body = (
            textwrap.fill(text, 100, initial_indent=f"  {label:<18}", subsequent_indent=" " * 20)
            for label, text in lines.items()
        )
        return "\n".join([title, *body])

    def _repr_html_(self) -> str:
        title, lines = self._lines()
        cell = 'style="text-align: left"'
        rows = (
            f"<tr><th {cell}>{k}</th><td {cell}>{escape(v)}</td></tr>" for k, v in lines.items()
        )
        return f"<p><b>{escape(title)}</b></p><table>{''.join(rows)}</table>"

    def _lines(self) -> tuple[str, dict[str, str]]:
        title, lines = self._summary()
        lines["Verdict"] = " ".join([f"{self.verdict}.", *self.reasons])
        return title, {label: text for label, text in lines.items() if text}

    def _summary(self) -> tuple[str, dict[str, Any]]:
        raise NotImplementedError

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


@dataclass(frozen=True, kw_only=True)
class NewUserEstimate(Estimate):
    """The E-values are for the calibrated ratio and its bound nearer to 1, where there is one."""

    calibrated_p: float | None = None
    hazard_ratio: float | None = None
    hazard_ratio_lower: float | None = None
    hazard_ratio_upper: float | None = None
    e_value: float | None = None
    e_value_bound: float | None = None
    comparator_reason: str = ""
    comparator_concept: Selection | None = field(default=None, repr=False, compare=False)
    graph_covariates: list[str] = field(default_factory=list)
    risk_days: int
    attrition: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False, compare=False)
    population: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False, compare=False)
    balance: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False, compare=False)
    negative_controls: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False, compare=False)
    incidence: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False, compare=False)
    overlap: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False, compare=False)

    design = "new-user"

    @property
    def outlying_controls(self) -> list[str]:
        """Negative controls that were set aside, as the drug seems to affect them."""
        rows = self.negative_controls
        return rows["outcome"][~rows["used"] & (rows["error"] > 0)].tolist() if len(rows) else []

    @property
    def against(self) -> str:
        return "non-users" if self.comparator == "none" else str(self.comparator)

    def plots(self) -> dict[str, Callable[[], "Picture"]]:
        from confoundry.figures import estimates

        if not (found := super().plots()):
            return found
        names = self.drug, self.against
        found["incidence"] = partial(estimates.incidence, self.incidence, names)
        found["overlap"] = partial(estimates.overlap, self.overlap, names)
        if len(self.balance):
            found["balance"] = partial(estimates.balance, self.balance)
        if self.calibrated_risk_ratio:
            spread = math.hypot(self.diagnostics["null_sd"], self.diagnostics["null_margin"] / Z)
            null = self.diagnostics["null_mean"], spread
            own = self.ratios["Adjusted"]
            found["negative-controls"] = partial(
                estimates.negative_controls, self.negative_controls, null, own
            )
        return found

    def _summary(self) -> tuple[str, dict[str, Any]]:
        others = len(self.covariates) - len(self.graph_covariates)
        calibrated = _ratio(
            self.calibrated_risk_ratio, self.calibrated_lower, self.calibrated_upper
        )
        difference = self.risk_difference, self.risk_difference_lower, self.risk_difference_upper
        lines = {
            "Exposed": f"{self.events_exposed:,} events in {self.n_exposed:,} new users",
            "Comparator": f"{self.events_comparator:,} events in {self.n_comparator:,}",
            "Chosen": self.comparator_reason,
            "Crude risk ratio": self.crude_risk_ratio and f"{self.crude_risk_ratio:.2f}",
            "Adjusted": _ratio(self.risk_ratio, self.lower, self.upper),
            "Calibrated": calibrated
            and f"{calibrated}, on {self.diagnostics['n_negative_controls']} negative controls",
            "Outlying controls": _some(self.outlying_controls),
            "Risk difference": self.risk_ratio
            and "{:+.1f} per 1,000 ({:+.1f} to {:+.1f}), not calibrated".format(
                *(1000 * (each or 0) for each in difference)
            ),
            "Hazard ratio": _ratio(
                self.hazard_ratio, self.hazard_ratio_lower, self.hazard_ratio_upper
            ),
            "E-value": self.e_value
            and f"{self.e_value:.2f}, and {self.e_value_bound:.2f} for the interval",
            "From the graph": self.risk_ratio and (_some(self.graph_covariates) or "nothing"),
            "From the records": self.risk_ratio
            and f"{others} further covariate{'s' * (others != 1)}",
            "Not recorded": _some(self.unmeasured_confounders),
        }
        return (
            f"{self.drug} against {self.against}: {self.outcome} within {self.risk_days} days",
            lines,
        )


@dataclass(frozen=True, kw_only=True)
class CrossSectionalEstimate(Estimate):
    """Counts are of notes or of patients. The ratio is of prevalences, by the logistic model."""

    beta: float | None = None
    beta_lower: float | None = None
    beta_upper: float | None = None
    penalised: bool = False
    delta: float | None = None
    ror: float | None = None
    chi_square: float | None = None

    design = "cross-sectional"

    def _summary(self) -> tuple[str, dict[str, Any]]:
        units = f"{getattr(self.settings, 'per', '')}s"
        lines = {
            "With the drug": f"{self.events_exposed:,} of {self.n_exposed:,} {units}",
            "Without": f"{self.events_comparator:,} of {self.n_comparator:,}",
            "Unadjusted": self.ror and f"ROR {self.ror:.2f}, chi-square {self.chi_square:,.1f}",
            "Beta": _ratio(self.beta, self.beta_lower, self.beta_upper),
            "Delta": self.delta is not None and f"{self.delta:.3g}",
            "Prevalence ratio": _ratio(self.risk_ratio, self.lower, self.upper),
            "Adjusted for": self.beta is not None and ("; ".join(self.covariates) or "nothing"),
        }
        return f"{self.drug} and {self.outcome}, cross-sectional (Malec et al.)", lines


def measures(crude: Interval | None, effect: Effect | None) -> dict[str, Any]:
    """The fields that both designs fill in."""
    found = named("crude_risk_ratio crude_lower crude_upper", crude)
    if effect:
        found |= named("risk_ratio lower upper", effect.ratio)
        found |= named(
            "risk_difference risk_difference_lower risk_difference_upper", effect.difference
        )
        found |= {"risk_exposed": effect.exposed, "risk_comparator": effect.unexposed}
    return found


def named(names: str, interval: Interval | None) -> dict[str, Any]:
    return dict(zip(names.split(), interval, strict=True)) if interval else {}


def _ratio(estimate: float | None, lower: float | None, upper: float | None) -> str:
    return "" if estimate is None else f"{estimate:.2f} (95% interval {lower:.2f} to {upper:.2f})"


def _some(names: list[str], most: int = 12) -> str:
    return "; ".join(names[:most]) + f"; and {len(names) - most} more" * (len(names) > most)
