"""Simulated drug studies with known effects, and the biases that real records have.

Sicker people are channelled to the drug, partly by a frailty that is never recorded. The frail
also leave sooner. Half of an effect runs through a mediator. A collider follows drug and outcome.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from confoundry.simulation import cdm, noisy_literature
from confoundry.simulation.noisy_literature import Noise, Question

DRUG, COMPARATOR, INDICATION = "Simulated drug", "Simulated comparator", "Simulated indication"
_EPOCH, _HISTORY_DAYS = np.datetime64("2010-01-01"), 730
_CONDITIONS, _STEERING = 120, 30
_NOISE = Noise(false_claims=8)


@dataclass(frozen=True)
class Design:
    """`frailty` and `channelling` are log odds of getting the drug, per standard deviation."""

    users: int = 16_000
    hazard_ratios: tuple[float, ...] = (1, 1, 1, 1, 1, 1.5, 1.5, 2, 2, 3)
    controls: int = 70
    channelling: float = 0.4
    frailty: float = 0.4
    yearly_risk: float = 0.03
    noise: Noise = _NOISE


def write(design: Design, seed: int, folder: Path) -> dict[str, float]:
    """Write `omop/` and `triples.csv`. Return each outcome's true one-year risk ratio."""
    study = _Study(design, np.random.default_rng(seed))
    questions, truths = [], {}
    for number, ratio in enumerate(design.hazard_ratios):
        question, truths[f"Simulated outcome {number}"] = study.outcome(number, ratio)
        questions.append(question)
    for number in range(design.controls):
        study.occur(f"Simulated control {number}", study.hazard()[0], 1)
    study.write(folder / "omop")
    literature = noisy_literature.write(questions, design.noise, seed)
    shared = [(drug, "TREATS", INDICATION, 50, "drug", "disorder") for drug in (DRUG, COMPARATOR)]
    indications = pd.DataFrame(shared, columns=literature.columns)
    pd.concat([literature, indications]).to_csv(folder / "triples.csv", index=False)
    return truths


class _Study:
    def __init__(self, design: Design, random: np.random.Generator) -> None:
        self._design, self._random, size = design, random, design.users
        self._frailty, self._age = random.normal(size=(2, size))
        prevalence = random.uniform(-3.5, -1.2, _CONDITIONS)
        signs = np.outer(self._frailty, random.uniform(0, 0.4, _CONDITIONS))
        self._has = random.random(signs.shape) < expit(
            prevalence + signs + 0.2 * self._age[:, None]
        )
        steering = design.channelling * random.normal(1, 1, _STEERING)
        log_odds = (
            self._has[:, :_STEERING] @ steering + 0.2 * self._age + design.frailty * self._frailty
        )
        self._propensity = expit(log_odds - log_odds.mean())
        self._exposed = random.random(size) < self._propensity
        self._starts = _HISTORY_DAYS + random.integers(0, 1500, size)
        leaving = 0.25 * np.exp(0.25 * self._frailty + 0.3 * self._exposed)
        self._stays = np.minimum(np.ceil(365 * random.exponential(1 / leaving)), 730).astype(int)
        self._records: list[tuple[str, np.ndarray, np.ndarray]] = []
        self._record(DRUG, self._exposed, np.zeros(size))
        self._record(COMPARATOR, ~self._exposed, np.zeros(size))
        for column in range(_CONDITIONS):
            days = -random.integers(0, _HISTORY_DAYS, size)
            self._record(f"Simulated condition {column}", self._has[:, column], days)

    def hazard(self) -> tuple[np.ndarray, np.ndarray]:
        """A yearly hazard without the drug, and the conditions that raise it."""
        random = self._random
        causes = np.r_[
            random.choice(_STEERING, 6, replace=False),
            _STEERING + random.choice(_CONDITIONS - _STEERING, 4, replace=False),
        ]
        relative = np.exp(
            self._has[:, causes] @ random.uniform(0.2, 1.0, len(causes))
            + random.normal(0.3, 0.15) * self._frailty
            + random.normal(0.2, 0.1) * self._age
        )
        mean = self._design.yearly_risk * random.uniform(0.5, 1.5)
        return mean * relative / relative.mean(), causes

    def outcome(self, number: int, ratio: float) -> tuple[Question, float]:
        hazard, causes = self.hazard()
        random, size = self._random, len(hazard)
        name, mediator, collider = (
            f"Simulated {x} {number}" for x in ("outcome", "mediator", "collider")
        )
        # The mediator triples the hazard, and the drug makes it commoner.
        chances = 0.05, min((1.1 * ratio**0.5 - 1) / 2, 1)
        direct = ratio**0.5
        mediated = random.random(size) < np.where(self._exposed, chances[1], chances[0])
        self._record(mediator, mediated, np.ones(size))
        days = self.occur(name, hazard, 3.0**mediated * direct**self._exposed)
        marked = random.random(size) < 0.03 + 0.25 * self._exposed + 0.5 * (days <= self._stays)
        self._record(collider, marked, np.clip(days + 5, 5, np.maximum(self._stays, 5)))
        overlap = self._propensity * (1 - self._propensity) * (days > 0)
        risks = [
            overlap
            @ -(chance * np.expm1(-3 * hazard * own) + (1 - chance) * np.expm1(-hazard * own))
            for chance, own in zip(chances, (1, direct), strict=True)
        ]
        roles = {
            f"Simulated condition {column}": "confounder" if column < _STEERING else "risk factor"
            for column in causes
        }
        roles |= {mediator: "mediator" if ratio != 1 else "risk factor", collider: "collider"}
        return Question(DRUG, name, roles), float(risks[1] / risks[0])

    def occur(self, name: str, hazard: np.ndarray, change: np.ndarray | float) -> np.ndarray:
        """Each person's first day with it, counted from the start of treatment."""
        earlier = np.ceil(365 * self._random.exponential(1 / hazard)) - _HISTORY_DAYS
        later = np.ceil(365 * self._random.exponential(1 / (hazard * change)))
        days = np.where(earlier <= 0, earlier, later)
        self._record(name, np.ones(len(days), bool), days)
        return days

    def _record(self, name: str, who: np.ndarray, days: np.ndarray) -> None:
        seen = np.flatnonzero(who & (days <= self._stays))
        self._records.append((name, seen, days[seen].astype(int)))

    def write(self, folder: Path) -> None:
        names, people, days = zip(*self._records, strict=True)
        concepts = np.repeat(np.arange(len(names)), [len(each) for each in people])
        who = np.concatenate(people)
        cdm.write(
            folder,
            cdm.Concepts(list(names), np.isin(names, (DRUG, COMPARATOR))),
            cdm.People(
                enters=_EPOCH + self._starts - _HISTORY_DAYS,
                leaves=_EPOCH + self._starts + self._stays,
                birth_year=(2010 + self._starts // 365 - 60 - 12 * self._age).astype(int),
                female=self._random.random(len(self._age)) < 0.5,
            ),
            cdm.Records(who, concepts, _EPOCH + self._starts[who] + np.concatenate(days)),
        )
