"""Whole commands at the papers' sizes: Mower's 2.5 million notes, Wang's 2.36 million pairs.

python -m benchmarks.clinic FOLDER [--notes N] [--patients N] [--seed N]
"""

import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks.measure import Run, options, refresh, report, run, simulated, workspace
from confoundry.simulation.clinic import Clinic
from confoundry.workspace.store import Store


def write(world: Clinic, notes: int, folder: Path) -> None:
    world.write_knowledge(folder)
    world.write_notes(folder / "notes", notes)
    world.write_records(folder / "events.parquet")


def loaded(folder: Path, data: Path, kind: str, path: str) -> Path:
    """A workspace with the labels and one source of patient data, and nothing worked out yet."""
    paths = {"terms": "terms.csv", "drug-knowledge": "labels.csv", "triples": "pharmacology.csv"}
    workspace(folder, **{name: [data / each] for name, each in (paths | {kind: path}).items()})
    refresh(folder)
    shutil.rmtree(Store.of(folder).current().folder / "derived", ignore_errors=True)
    return folder


def command(folder: Path, *arguments: str) -> Run:
    return run(sys.executable, "-m", "confoundry", *arguments, "-w", folder)


def main() -> None:
    given = options(__doc__, notes=2_500_000, patients=1_600_000)
    world = Clinic(drugs=1_602, disorders=1_475, patients=given.patients, seed=given.seed)
    name = f"clinic-{given.notes}-{given.patients}-{given.seed}"
    data = simulated(given.folder / name, partial(write, world, given.notes))

    notes = loaded(given.folder / "clinic", data, "notes", "notes")
    found = command(notes, "discover")
    met = found.seconds < 120 and found.gigabytes <= 4
    report(f"discover, {world.drugs * world.disorders:,} pairs", found, "120 s, 4 GB", met)
    print(f"discover again: {command(notes, 'discover')}", flush=True)
    found = command(notes, "embeddings", "Simulated drug 0", "--method", "earp-directional")
    report(f"EARP on {given.notes:,} notes", found, "4 GB", found.gigabytes <= 4)

    records = loaded(given.folder / "records", data, "events", "events.parquet")
    print(f"bradford-hill, {given.patients:,} patients: {command(records, 'bradford-hill')}")


if __name__ == "__main__":
    main()
