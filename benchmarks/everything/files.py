"""One simulated workspace's files, whose sources share concepts so that every job has work."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from confoundry.simulation import DRUG, OUTCOME, World, labels, literature, patients, reports
from confoundry.simulation.clinic import Clinic

# Each size in the small workspace, and in the full one.
_SIZES = {
    "predications": (20_000, 130_000_000),
    "filler": (400, 350_000),
    "patients": (40_000, 1_500_000),
    "events_per_patient": (10, 20),
    "cases": (10_000, 4_000_000),
    "quarters": (4, 10),
    "notes": (5_000, 1_000_000),
    "drugs": (60, 1_602),
    "disorders": (80, 1_475),
}
CONFIG = """\
simulated = true

[sources]
literature = { kind = "semmeddb", path = "../files/semmeddb" }
pharmacology = { kind = "triples", path = "../files/pharmacology.csv" }
labels = { kind = "drug-knowledge", path = "../files/labels.csv" }
side_effects = { kind = "sider", path = "../files/sider" }
indications = { kind = "drug-knowledge", path = "../files/uses.csv", relation = "indication" }
reports = { kind = "faers", path = "../files/faers" }
patients = { kind = "omop", path = "../files/omop", population = "hospital" }
notes = { kind = "notes", path = "../files/notes", population = "hospital" }
"""
_REFERENCE_PAIRS, _SCORED_PAIRS, _PEOPLE = 400, 100_000, 200_000


@dataclass(frozen=True)
class _ClinicInWorld(Clinic):
    """Its drugs and disorders are the world's commonest."""

    world: World = World()  # noqa: RUF009

    @cached_property
    def concepts(self) -> pd.DataFrame:
        drugs, disorders = (self.world.filler_of(drugs=each) for each in (True, False))
        chosen = np.r_[drugs[: self.drugs], disorders[: self.disorders]]
        return pd.DataFrame(
            {
                "id": self.world.cuis.take(chosen).to_pylist(),
                "name": self.world.names.take(chosen).to_pylist(),
                "kind": np.where(self.world.is_drug[chosen], "drug", "disorder"),
            }
        )


def names(scale: float) -> dict[str, str]:
    """What jobs ask about. Half of all claims are about concepts commoner than the typical."""
    typical = 4 * round(math.sqrt(10 * _sizes(scale)["filler"]) / 4)
    return {
        "DRUG": DRUG,
        "OUTCOME": OUTCOME,
        "TYPICAL_DRUG": f"Simulated drug {typical}",
        "TYPICAL_OUTCOME": f"Simulated disorder {typical + 1}",
        "HUB_DRUG": "Simulated drug 0",
        "HUB_OUTCOME": "Simulated disorder 1",
    }


def _sizes(scale: float) -> dict[str, int]:
    """A `scale` of 1 is the full size. Nothing is smaller than in the small workspace."""
    return {name: max(small, round(full * scale)) for name, (small, full) in _SIZES.items()}


def write(scale: float, seed: int, folder: Path) -> None:
    sizes = _sizes(scale)
    notes, drugs, disorders = (sizes.pop(name) for name in ("notes", "drugs", "disorders"))
    world = World(**sizes, seed=seed)
    clinic = _ClinicInWorld(drugs, disorders, world.patients, seed, world)
    clinic.write_knowledge(folder)
    clinic.write_notes(folder / "notes", notes)
    labels.write_sider(world, folder / "sider")
    labels.write_indications(folder / "uses.csv")
    reports.write(world, folder / "faers")
    patients.write(world, folder / "omop")
    literature.write(world, folder / "semmeddb")
    _write_questions(clinic, max(scale, 0.01), folder)


def _write_questions(clinic: _ClinicInWorld, scale: float, folder: Path) -> None:
    """The files that jobs are given."""
    random, called = clinic.world.random(9), clinic.concepts["name"].to_numpy()
    true = clinic.effects[: _REFERENCE_PAIRS // 2].assign(label=1)
    false = true.assign(outcome=random.permutation(true["outcome"]), label=0)
    pairs = pd.concat([true, false]).drop_duplicates(["drug", "outcome"])
    pairs = pairs.assign(drug=called[pairs["drug"]], outcome=called[pairs["outcome"]])
    pairs.to_csv(folder / "reference.csv", index=False)
    pairs[["drug", "outcome"]][:10].to_csv(folder / "pairs.csv", index=False)

    sentences = (f"No {name} today, but a history of {OUTCOME} on {DRUG}." for name in called[:100])
    (folder / "note.txt").write_text("\n".join(sentences))

    label = random.integers(2, size=round(_SCORED_PAIRS * scale))
    scores = {name: label + random.normal(size=len(label)) for name in ("first", "second")}
    pd.DataFrame({"label": label, **scores}).to_csv(folder / "scores.csv", index=False)

    people = pd.DataFrame(random.normal(size=(round(_PEOPLE * scale), 10))).add_prefix("x")
    frailty = people.sum(axis=1) / 3
    people["drug"] = frailty + random.logistic(size=len(people)) > 0
    people["outcome"] = frailty + people["drug"] + random.logistic(size=len(people)) > 2
    people.to_parquet(folder / "people.parquet")
