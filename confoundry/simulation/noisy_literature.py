"""Simulated literature about known causal graphs, with the faults that machine reading has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from confoundry.simulation.world import heavy_tailed

Claim = tuple[str, str, str, int]

# How many concepts of each role a question has.
_ROLES = {"confounder": 8, "mediator": 4, "collider": 4, "instrument": 3, "risk factor": 4}
_WORDINGS = {"CAUSES": 0.65, "PREDISPOSES": 0.25, "AFFECTS": 0.1}


@dataclass(frozen=True)
class Question:
    drug: str
    outcome: str
    roles: dict[str, str]

    def named(self, *roles: str) -> set[str]:
        return {name for name, role in self.roles.items() if role in roles}

    def arrows(self) -> Iterator[tuple[str, str]]:
        for name, role in self.roles.items():
            if role in ("confounder", "instrument"):
                yield name, self.drug
            if role in ("confounder", "risk factor", "mediator"):
                yield name, self.outcome
            if role in ("mediator", "collider"):
                yield self.drug, name
            if role == "collider":
                yield self.outcome, name


@dataclass(frozen=True)
class Noise:
    """Shares of the true arrows, and counts for each drug and each outcome."""

    missing: float = 0.25
    also_reversed: float = 0.2
    harm_said_to_be_treated: float = 0.3
    false_claims: int = 40
    hubs: int = 15
    filler: int = 1_500


def questions(count: int) -> list[Question]:
    roles = [role for role, size in _ROLES.items() for _ in range(size)]
    return [
        Question(
            f"Simulated drug {n}",
            f"Simulated outcome {n}",
            {f"Simulated condition {n}x{at}": role for at, role in enumerate(roles)},
        )
        for n in range(count)
    ]


def write(asked: Sequence[Question], noise: Noise, seed: int) -> pd.DataFrame:
    """A table of triples with counts."""
    writer = _Writer(asked, noise, np.random.default_rng(seed))
    claims = [claim for question in asked for claim in writer.about(question)]
    table = pd.DataFrame(
        [*claims, *writer.background()], columns=["subject", "predicate", "object", "count"]
    )
    kinds = {
        f"{end}_type": np.where(table[end].isin(writer.drugs), "drug", "disorder")
        for end in ("subject", "object")
    }
    return table.assign(**kinds).query("subject != object")


class _Writer:
    def __init__(self, asked: Sequence[Question], noise: Noise, random: np.random.Generator):
        self.drugs = {question.drug for question in asked}
        self._noise, self._random = noise, random
        self._hubs = [f"Simulated hub {n}" for n in range(noise.hubs)]
        others = [f"Simulated disorder {n}" for n in range(noise.filler)]
        others += dict.fromkeys(name for question in asked for name in question.roles)
        self._everything = [*self._hubs, *map(str, random.permutation(others))]

    def about(self, question: Question) -> Iterator[Claim]:
        for cause, effect in question.arrows():
            yield from self._true(cause, effect)
        own = list(question.roles)
        for focus in (question.drug, question.outcome):
            for hub in self._hubs:
                if self._chance(0.6):
                    yield from self._false(hub, focus, self._papers())
            for _ in range(self._noise.false_claims):
                # What is mentioned nearby is what gets misread.
                other = own[self._random.integers(len(own))] if self._chance(0.1) else self._any()
                yield from self._false(other, focus, int(self._random.geometric(0.6)))
        for _ in own:
            cause, effect = self._random.choice(own, 2, replace=False)
            yield self._claim(cause, effect, int(self._random.geometric(0.6)))

    def background(self) -> Iterator[Claim]:
        for _ in range(10 * len(self._everything)):
            yield self._claim(self._any(), self._any(), int(self._random.geometric(0.4)))

    def _true(self, cause: str, effect: str) -> Iterator[Claim]:
        papers = self._papers()
        if self._chance(self._noise.missing):
            return
        yield (claim := self._claim(cause, effect, papers))
        misread = max(int(self._random.binomial(papers, 0.35)), 1)
        harm = cause in self.drugs
        if self._chance(self._noise.harm_said_to_be_treated if harm else self._noise.also_reversed):
            yield self._claim(effect, cause, misread)
        if self._chance(0.1):
            yield claim[0], f"NEG_{claim[1]}", claim[2], misread

    def _false(self, other: str, focus: str, papers: int) -> Iterator[Claim]:
        ends = (other, focus) if self._chance(0.65) else (focus, other)
        yield (claim := self._claim(*ends, papers))
        if self._chance(0.3):
            yield self._claim(*ends[::-1], int(self._random.poisson(papers)) + 1)
        if self._chance(0.2):
            yield claim[0], f"NEG_{claim[1]}", claim[2], int(self._random.poisson(papers)) + 1

    def _claim(self, cause: str, effect: str, papers: int) -> Claim:
        if effect in self.drugs:
            return effect, "TREATS", cause, papers
        wording = self._random.choice(list(_WORDINGS), p=list(_WORDINGS.values()))
        return cause, str(wording), effect, papers

    def _papers(self) -> int:
        return int(np.ceil(self._random.lognormal(np.log(5), 1)))

    def _any(self) -> str:
        return self._everything[heavy_tailed(self._random, len(self._everything), 1)[0]]

    def _chance(self, share: float) -> bool:
        return bool(self._random.random() < share)
