"""A simulated clinic whose drugs have known adverse effects: its labels, records and notes.

Drugs come in classes. A class treats one disorder, and its members share most of their effects.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from confoundry.simulation.world import heavy_tailed

_CLASS_SIZE, _CLASS_EFFECTS, _SHARE_OF_CLASS = 6, 5, 0.7
# Of the true effects: boxed, only in case reports, boxed later, and on no label.
_LABELS = {"boxed": 0.6, "weaker": 0.15, "later": 0.1, "unknown": 0.15}
# The chance that a prescription is followed by one of its class's effects, if the drug has it.
_RISK = 0.4
_PHARMACOLOGY = (("ISA", "class", _CLASS_SIZE, "drug"), ("INHIBITS", "gene", 4, "gene"))
_FIRST_DAY, _DAYS = np.datetime64("2005-01-01"), 3_000
_NOTES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Clinic:
    """Concepts are numbered: first the drugs, then the disorders."""

    drugs: int = 60
    disorders: int = 80
    patients: int = 8_000
    seed: int = 1

    @cached_property
    def concepts(self) -> pd.DataFrame:
        """UMLS has not issued CUIs this high."""
        kind = np.repeat(["drug", "disorder"], [self.drugs, self.disorders])
        rows = [(f"C{9_500_000 + n}", f"Simulated {each} {n}", each) for n, each in enumerate(kind)]
        return pd.DataFrame(rows, columns=["id", "name", "kind"])

    @cached_property
    def indication(self) -> np.ndarray:
        return self.drugs + np.arange(self.drugs) // _CLASS_SIZE % self.disorders

    @cached_property
    def possible_effects(self) -> np.ndarray:
        """A row for each drug: its class's effects, with -1 for those that it lacks."""
        random = self._random(0)
        classes = range(-(-self.drugs // _CLASS_SIZE))
        shared = [random.choice(self.disorders, _CLASS_EFFECTS, replace=False) for _ in classes]
        found = self.drugs + np.repeat(shared, _CLASS_SIZE, axis=0)[: self.drugs]
        has = (random.random(found.shape) < _SHARE_OF_CLASS) & (found != self.indication[:, None])
        return np.where(has, found, -1)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """The truth: `drug`, `outcome`, and what the `label` says of the pair."""
        drug, place = np.nonzero(self.possible_effects >= 0)
        label = self._random(1).choice(list(_LABELS), len(drug), p=list(_LABELS.values()))
        outcome = self.possible_effects[drug, place]
        return pd.DataFrame({"drug": drug, "outcome": outcome, "label": label})

    def write_knowledge(self, folder: Path) -> None:
        """`terms.csv`, a Medi-Span-style `labels.csv`, and triples in `pharmacology.csv`."""
        folder.mkdir(parents=True, exist_ok=True)
        self.concepts.to_csv(folder / "terms.csv", index=False)
        known, names = self.effects.query("label != 'unknown'"), self.concepts["name"].to_numpy()
        effects = {
            "drug": names[known["drug"]],
            "condition": names[known["outcome"]],
            "relation": "adverse_effect",
            "evidence": np.where(
                known["label"] == "weaker", "few case reports", "black box warning"
            ),
            "date": np.where(known["label"] == "later", "2020-06-01", "2010-06-01"),
        }
        uses = {"drug": names[: self.drugs], "condition": names[self.indication]}
        rows = pd.concat([pd.DataFrame(effects), pd.DataFrame(uses).assign(relation="indication")])
        rows.to_csv(folder / "labels.csv", index=False)
        claims = [
            (name, predicate, f"Simulated {thing} {number // size}", kind)
            for predicate, thing, size, kind in _PHARMACOLOGY
            for number, name in enumerate(names[: self.drugs])
        ]
        triples = pd.DataFrame(claims, columns=["subject", "predicate", "object", "object_type"])
        triples.to_csv(folder / "pharmacology.csv", index=False)

    def write_records(self, path: Path) -> None:
        """Events. An effect follows its prescription within a month; the indication precedes it."""
        random, everyone = self._random(2), np.arange(self.patients)
        patient = np.repeat(everyone, random.poisson(3, self.patients))
        drug, effect = self._prescriptions(random, len(patient))
        day = random.integers(400, _DAYS, len(patient))
        others = np.repeat(everyone, random.poisson(30, self.patients))
        parts = (
            (patient, drug, day),
            (patient, effect, day + random.integers(1, 31, len(day))),
            (patient, self.indication[drug], day - random.integers(1, 60, len(day))),
            (
                others,
                self._background(random, len(others)),
                random.integers(_DAYS, size=len(others)),
            ),
        )
        who, what, when = map(np.concatenate, zip(*parts, strict=True))
        who, what, when = who[what >= 0], what[what >= 0], when[what >= 0]
        columns = {
            "patient": who,
            "date": _FIRST_DAY + when,
            "name": pa.array(self.concepts["name"]).take(what),
            "domain": pa.array(self.concepts["kind"]).take(what),
            "dose": pa.array(10 * random.integers(1, 4, len(who)), mask=what >= self.drugs),
            "sex": pa.array(["F", "M"]).take(who % 2),
            "birth_year": 1930 + who % 53,
        }
        pq.write_table(pa.table(columns), path)

    def write_notes(self, folder: Path, notes: int, phrases: int = 10) -> None:
        """Extracted concepts. A phrase has a drug, perhaps its effect, and two other disorders."""
        folder.mkdir(parents=True, exist_ok=True)
        random, ids = self._random(3), pa.array(self.concepts["id"])
        for first in range(0, notes, _NOTES_AT_ONCE):
            numbers = np.arange(first, min(first + _NOTES_AT_ONCE, notes))
            note = np.repeat(numbers, random.geometric(1 / phrases, len(numbers)))
            drug, effect = self._prescriptions(random, len(note))
            reason = np.where(random.random(len(note)) < 0.3, self.indication[drug], -1)
            others = self._background(random, 2 * len(note)).reshape(2, -1)
            what = np.column_stack([reason, drug, effect, *others]).ravel()
            note, what = np.repeat(note, 5)[what >= 0], what[what >= 0]
            columns = {
                "patient": note % self.patients,
                "date": _FIRST_DAY + note * 7 % _DAYS,
                "note": note,
                "start": np.arange(len(note)) - np.searchsorted(note, note),
                "cui": ids.take(what),
                "negated": np.zeros(len(note), bool),
            }
            pq.write_table(pa.table(columns), folder / f"{first:09}.parquet")

    def _prescriptions(self, random: np.random.Generator, size: int) -> tuple[np.ndarray, ...]:
        """Drugs, each with the effect that followed or -1."""
        drug = heavy_tailed(random, self.drugs, size)
        effect = self.possible_effects[drug, random.integers(_CLASS_EFFECTS, size=size)]
        return drug, np.where(random.random(size) < _RISK, effect, -1)

    def _background(self, random: np.random.Generator, size: int) -> np.ndarray:
        return self.drugs + heavy_tailed(random, self.disorders, size)

    def _random(self, part: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, part])
