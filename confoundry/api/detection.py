"""Signal detection on a workspace."""

import os
from collections.abc import Sequence

import pandas as pd

from confoundry.api.questions import Questions, checked_limit
from confoundry.errors import QuestionError, choice
from confoundry.queries import concepts, release
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context

File = str | os.PathLike[str]


class Detection(Questions):
    """The part of `Workspace` that looks for safety signals.

    A drug or an outcome that is left out means each of them.
    """

    def signals(
        self,
        drug: str | None = None,
        outcome: str | None = None,
        *,
        source: str | None = None,
        per: str | None = None,
        strata: str | Sequence[str] = (),
        by: str | None = None,
        adjust: bool = False,
        covariates: Sequence[str] = (),
        min_cases: int = 1,
        fdr: float | None = None,
        limit: int | None = None,
    ) -> pd.DataFrame:
        """ROR, PRR, chi-square, IC and EBGM in "faers" or "notes", by EBGM's lower bound.

        `strata` pools over any of age, sex and year. `by` gives one pair a row for each age, sex,
        year or quarter. `adjust` adds an ROR adjusted for the graph's confounders and `covariates`.
        `fdr` keeps the rows that pass at that false-discovery rate. Notes are counted `per`
        "patient" or "note".

        >>> kg.signals("warfarin", limit=1)["outcome"][0]
        'Gastrointestinal hemorrhage'
        """
        from confoundry.queries.signals import counting, disproportionality

        if by and (adjust or covariates):
            raise QuestionError(
                "The adjusted ROR is for a pair as a whole. Ask for it without `by`."
            )
        with self._context() as context:
            pair = _pair(context, drug, outcome)
            traits = disproportionality.strata_named(strata)
            asked = disproportionality.Question(
                pair["drug"], pair["outcome"], traits, by, min_cases, fdr, checked_limit(limit)
            )
            cases = counting.cases_of(context, source, per)
            found = disproportionality.signals(context, cases, asked).reset_index(drop=True)
            if adjust or covariates:
                from confoundry.queries.signals import adjusted

                own = [concepts.select(context, name) for name in _listed(covariates)]
                pairs = adjusted.of_rows(context, found, **pair)
                found = found.join(adjusted.adjusted(context, cases, pairs, traits, own))
            return release.named(context, found, **pair)

    def embeddings(
        self,
        drug: str | None = None,
        outcome: str | None = None,
        *,
        method: str | None = None,
        source: str | None = None,
        limit: int | None = None,
        dimensions: int = 200,
        window: int = 5,
        negatives: int = 5,
        epochs: int | None = None,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Scores from "aer2vec", "sgns", "earp-directional" or "earp-proximity" (Mower et al.).

        A model is trained on first use, and kept with the release. `epochs` is the paper's 5
        unless the data is small.
        """
        from confoundry.analysis.embeddings.mower import Settings
        from confoundry.queries.signals import embeddings

        if drug is None and outcome is None:
            raise QuestionError("Name a drug, an outcome or both.")
        with self._context() as context:
            pair = _pair(context, drug, outcome)
            settings = Settings(dimensions, window, negatives, epochs, seed)
            trained = embeddings.embedding(context, method, source, settings)
            return embeddings.listed(context, trained, **pair)[: checked_limit(limit)]

    def bradford_hill(
        self,
        drug: str | None = None,
        outcome: str | None = None,
        *,
        show: str = "pairs",
        labels: File | None = None,
        families: File | None = None,
        seed: int = 0,
        limit: int | None = None,
    ) -> pd.DataFrame:
        """Reps and Aickelin's candidate "pairs" with x1 to x11, or a classifier's "performance".

        `labels` is a file of drug, outcome and label. `families` is a file of drug and family.
        """
        from confoundry.queries.signals import bradford_hill, drug_groups, listed_pairs

        table = choice("table", show, ("pairs", "performance"))
        with self._context() as context:
            pair = _pair(context, drug, outcome)
            given = listed_pairs.read(context, labels).members if labels else None
            groups = drug_groups.from_file(context, families) if families else None
            found = bradford_hill.candidates(context, groups)
            known = bradford_hill.labels(context, found, given)
            if table == "performance":
                return bradford_hill.classified(found, known, seed).performance
            rows = release.only(bradford_hill.ranked(found, known, seed), **pair)
            return release.named(context, rows[: checked_limit(limit)])

    def discover(
        self,
        drug: str | None = None,
        outcome: str | None = None,
        *,
        show: str = "pairs",
        classifier: str = "forest",
        evidence_rank: int | None = None,
        known_until: int | None = None,
        min_patients: int = 5,
        threshold: float = 0.7,
        min_reports: int = 2,
        min_citations: int = 2,
        seed: int = 0,
        limit: int | None = None,
    ) -> pd.DataFrame:
        """New "pairs" by Wang et al.'s method, its "performance", or its "validation".

        It learns from the effects with evidence up to `evidence_rank`, known by `known_until`. The
        result's `attrs["lacked"]` lists the sources that it had to do without.
        """
        from confoundry.queries.signals import discover, new_pairs

        table = choice("table", show, ("pairs", "performance", "validation"))
        wanted = new_pairs.Filter(threshold, min_reports, min_citations)
        training = discover.Training(classifier, evidence_rank, known_until, min_patients, seed)
        with self._context() as context:
            pair, found = _pair(context, drug, outcome), discover.Discovery(context, training)
            lacked = new_pairs.lacked(found)
            if table == "pairs":
                rows = release.only(new_pairs.ranked(found, wanted), **pair)
                rows = release.named(context, rows[: checked_limit(limit)])
            elif table == "performance":
                rows = found.performance()
            else:
                rows = new_pairs.validation(found, wanted)
        rows.attrs["lacked"] = lacked
        return rows

    def compare(
        self,
        reference: File,
        *,
        show: str = "performance",
        outcomes: File | None = None,
        methods: Sequence[str] = (),
        by_outcome: bool = False,
        k: int = 10,
        specificity: float = 0.8,
        unscored_last: bool = False,
        figure: File | None = None,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Each method's "performance" on a reference set, or its score for each of the "pairs".

        `reference` has drug, outcome and label, or is OHDSI's OMOP or EU-ADR file. `outcomes` is a
        file of outcome and term. `figure` is a file for the ROC curves.
        """
        from confoundry.queries.signals import comparison, evaluate, listed_pairs
        from confoundry.queries.signals.methods import CELLS

        table = choice("table", show, ("performance", "pairs"))
        judge = evaluate.Judge(k, specificity, unscored_last, figure)
        with self._context() as context:
            pairs = listed_pairs.read(context, reference, outcomes, CELLS)
            evaluate.check_labels(pairs.labels, reference)
            scores = comparison.scores(context, pairs, _listed(methods), seed)
        groups = pairs.rows["outcome"].to_numpy() if by_outcome else None
        performance = judge.summary(pairs.labels, scores, groups)
        return performance if table == "performance" else comparison.per_pair(pairs, scores)


def _pair(context: Context, drug: str | None, outcome: str | None) -> dict[str, Selection | None]:
    named = {"drug": drug, "outcome": outcome}
    return {k: None if v is None else concepts.select(context, v) for k, v in named.items()}


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
