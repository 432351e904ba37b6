"""Estimates with 95% intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from confoundry.analysis.arrays import Z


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
    """The mean outcome if all the target population were exposed, and if none were.

    >>> Effect.of(np.array([0.2, 0.1]), np.diag([1e-4, 1e-4]))
    Effect(difference 0.1 (0.07228 to 0.1277), ratio 2 (1.606 to 2.49))
    """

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

    def to_frame(self) -> pd.DataFrame:
        """A row for the difference and, where there is one, the ratio."""
        measures = {"difference": self.difference, "ratio": self.ratio}
        rows = [(name, *each) for name, each in measures.items() if each]
        return pd.DataFrame(rows, columns=["measure", *Interval._fields])

    def __repr__(self) -> str:
        parts = ("{} {:.4g} ({:.4g} to {:.4g})".format(*row) for row in self.to_frame().to_numpy())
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
