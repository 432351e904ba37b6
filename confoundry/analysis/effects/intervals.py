"""Estimates with 95% intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

Z = 1.959963984540054


class Interval(NamedTuple):
    estimate: float
    lower: float
    upper: float

    @classmethod
    def around(cls, estimate: float, error: float) -> "Interval":
        return cls(float(estimate), float(estimate - Z * error), float(estimate + Z * error))

    def exp(self) -> "Interval":
        return Interval(*np.exp(np.clip(self, -700, 700)).tolist())


@dataclass(frozen=True)
class Effect:
    """The mean outcome if all the target population were exposed, and if none were."""

    exposed: float
    unexposed: float
    difference_error: float
    log_ratio_error: float

    @classmethod
    def of(cls, means: np.ndarray, covariance: np.ndarray) -> "Effect":
        """From the two means, the exposed first, and their 2x2 covariance."""
        signs = np.array([1.0, -1.0])
        relative = signs / means if (means > 0).all() else np.full(2, np.nan)
        errors = (np.sqrt(max(each @ covariance @ each, 0)) for each in (signs, relative))
        return cls(*map(float, (*means, *errors)))

    @property
    def difference(self) -> Interval:
        return Interval.around(self.exposed - self.unexposed, self.difference_error)

    @property
    def ratio(self) -> Interval | None:
        """None unless both means are above 0."""
        if min(self.exposed, self.unexposed) <= 0:
            return None
        return Interval.around(np.log(self.exposed / self.unexposed), self.log_ratio_error).exp()

    def __repr__(self) -> str:
        shown = {"difference": self.difference, "ratio": self.ratio}
        parts = (
            f"{k} {v.estimate:.4g} ({v.lower:.4g} to {v.upper:.4g})" for k, v in shown.items() if v
        )
        return f"Effect({', '.join(parts)})"


def e_value(ratio: float) -> float:
    """How strongly a confounder must be tied to both ends to explain a ratio (VanderWeele, Ding).

    >>> round(e_value(3.9), 2), e_value(1)
    (7.26, 1.0)
    """
    if not ratio > 0:
        raise ValueError("a ratio must be above 0")
    away = max(ratio, 1 / ratio)
    return float(away + np.sqrt(away * (away - 1)))
