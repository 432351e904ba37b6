"""Effect estimates on a workspace's patients."""

from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from confoundry.api.questions import Questions
from confoundry.errors import QuestionError

if TYPE_CHECKING:
    from confoundry.queries.effects.result import Estimate
    from confoundry.queries.pairs import Pairs


class Studies(Questions):
    @overload
    def estimate(self, drug: str, outcome: str, **options: Any) -> "Estimate": ...

    @overload
    def estimate(self, *, pairs: "Pairs", **options: Any) -> pd.DataFrame: ...

    def estimate(
        self,
        drug: str | None = None,
        outcome: str | None = None,
        *,
        pairs: "Pairs | None" = None,
        comparator: str | None = None,
        design: str = "new-user",
        all_variants: bool = False,
        **options: Any,
    ) -> "Estimate | pd.DataFrame":
        """The drug's effect on the outcome, calibrated on negative controls, with a verdict.

        Without a `comparator` one is chosen through the graph; "none" compares with non-users.
        `pairs` (a file, a frame or rows) gives a frame with a row for each, in their order.

        Options of the "new-user" design: risk_days, risk_start, washout_days, lookback_days,
        target, estimator, covariates_from, adjust_for, exclude, negative_controls, learner, folds
        and seed. Of the "cross-sectional": per, search, n_confounders, until and seed; and with
        `all_variants` each pair has a row for each of Malec et al.'s searches and sizes.

        >>> result = kg.estimate("celecoxib", "GI bleed")
        >>> result.comparator, result.verdict, round(result.calibrated_risk_ratio, 1)
        ('Naproxen', 'pass', 0.6)
        """
        from confoundry.queries.effects import batch
        from confoundry.queries.effects.settings import settings_of
        from confoundry.queries.pairs import Pair, read_pairs

        settings = settings_of(design, options)
        if (pairs is None) != bool(drug and outcome) or (pairs is not None and (drug or outcome)):
            raise QuestionError("Name a drug and an outcome, or else give a list of pairs.")
        asked = read_pairs([(drug or "", outcome or "")] if pairs is None else pairs)
        asked = [Pair(each.drug, each.outcome, each.comparator or comparator) for each in asked]
        with self._context() as context:
            if pairs is None and not all_variants:
                return batch.estimate(context, asked[0], settings)
            return batch.estimates(context, asked, settings, all_variants=all_variants)
