"""`discover`: Wang et al.'s classifier, its filter and its validation, with whatever is loaded."""

import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from confoundry import sql
from confoundry.analysis.evaluation import classifiers
from confoundry.analysis.signals import discovery
from confoundry.analysis.signals.similarity import Knowledge
from confoundry.errors import QuestionError, choice
from confoundry.queries.cache import stored
from confoundry.queries.context import Context
from confoundry.queries.signals import prior_knowledge

log = logging.getLogger(__name__)


class Untrainable(QuestionError):
    """Too few known effects to learn from."""


@dataclass(frozen=True)
class Training:
    classifier: str = "forest"
    evidence_rank: int | None = None
    known_until: int | None = None
    min_patients: int = 5
    seed: int = 0


class Discovery:
    def __init__(self, context: Context, training: Training) -> None:
        self.context, self.training = context, training
        self.name = choice("classifier", training.classifier, classifiers.NAMES)
        self.effects = prior_knowledge.known_effects(
            context, training.evidence_rank, training.known_until
        )
        self.taught = self.effects[self.effects["knowledge"] == "training"]
        self.grid = prior_knowledge.grid(context, self.taught, training.min_patients)

    @cached_property
    def knowledge(self) -> Knowledge:
        self._need(len(self.grid.places(self.taught)), "known adverse effects")
        return prior_knowledge.knowledge(self.context, self.grid, self.taught)

    def performance(self) -> pd.DataFrame:
        return self._classifiers(self.knowledge).compared(self.name)

    def scored(self, pairs: Callable[[], pd.DataFrame], chosen_by: object) -> str:
        """As a relation, those of the grid's `pairs` with their `score`, kept for `chosen_by`."""
        settings = [asdict(self.training), chosen_by]
        folder = stored(self.context, "discovery", settings, partial(self._score, pairs))
        log.info((folder / "summary.txt").read_text())
        return sql.scan(folder)

    def of_unseen(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """The pairs that are in the grid, scored as if nothing were known of any of them."""
        found, known = self.grid.places(pairs), self.knowledge
        if found.empty:
            raise Untrainable("None of the pairs is among those that the classifier can score.")
        places = found["row"].to_numpy(), found["column"].to_numpy()
        blind = self._classifiers(known.without(*places), self.grid.matrix(pairs).toarray())
        numbers = np.ravel_multi_index(places, known.known.shape)
        return found.assign(score=blind.scores(self.name, numbers))

    def _classifiers(
        self, knowledge: Knowledge, unused: np.ndarray | None = None
    ) -> discovery.Classifiers:
        chosen = discovery.examples(knowledge, self.training.seed, unused)
        self._need(chosen.label.sum(), "known adverse effects")
        self._need((~chosen.label).sum(), "other pairs of the same drugs and disorders")
        return discovery.Classifiers(knowledge, chosen, self.training.seed)

    def _score(self, pairs: Callable[[], pd.DataFrame], folder: Path) -> None:
        trained, known = self._classifiers(self.knowledge), self.knowledge.known
        found = self.grid.places(pairs())
        log.info("Scoring %s pairs, once for this release", f"{len(found):,}")
        numbers = np.ravel_multi_index((found["row"], found["column"]), known.shape)
        scores = found[["drug", "outcome"]].assign(score=trained.scores(self.name, numbers))
        scores.to_parquet(sql.next_part(folder), index=False)
        tests = trained.performance([(self.name, trained.families)])
        areas = " and ".join(f"{row.auroc:.3f} ({row.split})" for row in tests.itertuples())
        (folder / "summary.txt").write_text(
            f"Learned from {known.nnz:,} known effects. AUROC on held-out pairs: {areas}."
        )

    @staticmethod
    def _need(count: int, what: str) -> None:
        if count < classifiers.FEWEST_EXAMPLES:
            raise Untrainable(
                f"The classifier needs {classifiers.FEWEST_EXAMPLES} {what} to learn from, and "
                f'there are {count}. Load more, from a source of kind "sider", "onsides" or '
                '"drug-knowledge".'
            )
