"""Whole estimates on large simulated workspaces, each as one process.

python -m benchmarks.estimates FOLDER
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import measure
from confoundry.simulation import DRUG, OUTCOME, World, literature, patients

MENTIONS_PER_NOTE, NOTES_PER_PATIENT = 20, 6
# The shape of the OMOP reference set.
PAIRS, DRUGS, OUTCOMES = 399, 183, 4


def write_patients(world, folder):
    patients.write(world, folder / "omop")
    literature.write(world, folder / "semmeddb")


def write_notes(world, notes, folder):
    literature.write(world, folder / "semmeddb")
    (folder / "notes").mkdir()
    random = world.random(5)
    for start in range(0, notes, 200_000):
        note = np.repeat(np.arange(start, min(start + 200_000, notes)), MENTIONS_PER_NOTE)
        concepts = world.cuis.take(world.draw_filler(random, len(note), most=20_000))
        rows = pa.table({"note": note, "patient": note // NOTES_PER_PATIENT, "cui": concepts})
        rows = rows.append_column("negated", pa.array(random.random(len(note)) < 0.1))
        pq.write_table(rows, folder / "notes" / f"{start}.parquet")
    ends = [world.filler_of(drugs=True)[:DRUGS], world.filler_of(drugs=False)[20 : 20 + OUTCOMES]]
    drug, outcome = np.divmod(random.choice(DRUGS * OUTCOMES, PAIRS, replace=False), OUTCOMES)
    pairs = {"drug": world.cuis.take(ends[0][drug]), "outcome": world.cuis.take(ends[1][outcome])}
    pd.DataFrame(pairs).to_csv(folder / "pairs.csv", index=False)


def asked(folder, sources, *question):
    """The first time, which also makes what is kept with the release, and the second."""
    measure.workspace(folder, **{kind: [path] for kind, path in sources.items()})
    measure.refresh(folder)
    line = (sys.executable, "-m", "confoundry", "estimate", *question, "-w", folder)
    return measure.run(*line), measure.run(*line)


def main():
    options = measure.options(__doc__, patients=1_500_000, notes=2_200_000, predications=10_000_000)
    world = World(
        patients=options.patients,
        events_per_patient=20,
        filler=10_000,
        predications=1_000_000,
        seed=options.seed,
    )
    data = measure.simulated(
        options.folder / f"cohort-{options.patients}", partial(write_patients, world)
    )
    sources = {kind: data / kind for kind in ("omop", "semmeddb")}
    first, later = asked(options.folder / "cohort", sources, DRUG, OUTCOME)
    met = first.seconds < 10 and first.gigabytes < 4
    measure.report("a calibrated estimate", f"{first}, then {later}", "10 s, 4 GB", met)

    world = World(filler=100_000, predications=options.predications, seed=options.seed)
    data = measure.simulated(
        options.folder / f"mentions-{options.notes}", partial(write_notes, world, options.notes)
    )
    sources = {kind: data / kind for kind in ("notes", "semmeddb")}
    question = ("--pairs", data / "pairs.csv", "--design", "cross-sectional", "--all-variants")
    first, later = asked(options.folder / "mentions", sources, *question)
    measure.report("399 pairs", f"{first}, then {later}", "120 s", first.seconds < 120)


if __name__ == "__main__":
    main()
