"""Whole commands at the papers' sizes: Mower's 2.5 million notes, Wang's 2.36 million pairs.

python -m benchmarks.clinic FOLDER [--notes N] [--patients N] [--seed N]
"""

import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks.measure import Run, options, report, run, simulated, workspace
from confoundry.simulation.clinic import Clinic
from confoundry.workspace.store import Store


def write(world: Clinic, notes: int, folder: Path) -> None:
    world.write_knowledge(folder)
    world.write_notes(folder / "notes", notes)


def main() -> None:
    given = options(__doc__, notes=2_500_000, patients=1_600_000)
    world = Clinic(drugs=1_602, disorders=1_475, patients=given.patients, seed=given.seed)
    name = f"clinic-{given.notes}-{given.patients}-{given.seed}"
    data = simulated(given.folder / name, partial(write, world, given.notes))
    paths = {"terms": "terms.csv", "drug-knowledge": "labels.csv", "notes": "notes"}
    kg = workspace(given.folder / "clinic", **{kind: [data / each] for kind, each in paths.items()})

    def command(*arguments: str) -> Run:
        return run(sys.executable, "-m", "confoundry", *arguments, "-w", kg.folder)

    command("refresh")
    shutil.rmtree(Store.of(kg.folder).current().folder / "derived", ignore_errors=True)
    found = command("discover")
    met = found.seconds < 120 and found.gigabytes <= 4
    report(f"discover, {world.drugs * world.disorders:,} pairs", found, "120 s, 4 GB", met)
    print(f"discover again: {command('discover')}", flush=True)
    found = command("embeddings", "Simulated drug 0", "--method", "earp-directional")
    report(f"EARP on {given.notes:,} notes", found, "4 GB", found.gigabytes <= 4)


if __name__ == "__main__":
    main()
