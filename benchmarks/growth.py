"""Each heavy job on simulated data of one size and of ten times that size.

Start-up would flatter the ratio, so the job's time on a hundredth of the smaller size is taken off
both. Those two short runs are medians of three. The data is written once, and is not timed.

python -m benchmarks.growth FOLDER [--percent N] [--seed N]
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import dag, estimates, measure, node2vec
from confoundry.simulation import DRUG, OUTCOME, World, literature, reports
from confoundry.simulation.clinic import Clinic
from confoundry.simulation.world import heavy_tailed

_MOST_GROWTH = 12
# Work below this share of the start-up is lost in its noise.
_LEAST_WORK = 0.1
_SHORT_RUNS = 3
_SENTENCES = ("The visit was about {}. ", "There is no sign of {}. ", "History of {}. ")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float


# Each job's name, the gigabytes that it is allowed, and what it took.
Costs = Iterator[tuple[str, int, Cost]]


def cost(*arguments: object) -> Cost:
    before = os.times()
    run = measure.run(sys.executable, *arguments)
    after = os.times()
    cpu = after.children_user + after.children_system
    return Cost(run.seconds, cpu - before.children_user - before.children_system, run.gigabytes)


def refreshed(folder: Path, **paths: Path) -> Cost:
    measure.workspace(folder, **{kind: [path] for kind, path in paths.items()})
    return asked(folder, "refresh")


def asked(folder: Path, *question: object) -> Cost:
    return cost("-m", "confoundry", *question, "-w", folder)


def of_literature(folder: Path, data: Path, size: int, seed: int) -> Costs:
    world = World(predications=size, filler=50_000, seed=seed)
    measure.simulated(data, partial(literature.write, world))
    yield "refresh of literature", 8, refreshed(folder, semmeddb=data)


def of_reports(folder: Path, data: Path, size: int, seed: int) -> Costs:
    world = World(cases=size, quarters=4, filler=10_000, seed=seed)
    measure.simulated(data, partial(reports.write, world))
    yield "refresh of FAERS", 6, refreshed(folder, faers=data)
    yield "signals for all pairs", 6, asked(folder, "signals")


def of_patients(folder: Path, data: Path, size: int, seed: int) -> Costs:
    world = World(patients=size, events_per_patient=20, filler=2_000, seed=seed)
    measure.simulated(data, partial(estimates.write_patients, world))
    sources = {kind: data / kind for kind in ("omop", "semmeddb")}
    yield "refresh of OMOP, with co-occurrence", 8, refreshed(folder, **sources)
    yield "an estimate", 4, asked(folder, "estimate", DRUG, OUTCOME)


def write_notes(size: int, seed: int, folder: Path) -> None:
    """Notes of ten sentences, of which each names a concept, and five notes to a patient."""
    world, random = Clinic(drugs=500, disorders=1_500, seed=seed), np.random.default_rng(seed)
    world.write_knowledge(folder)
    names = world.concepts["name"]
    sentences = np.array([form.format(name) for name in names for form in _SENTENCES], object)
    text = sentences[heavy_tailed(random, len(sentences), 10 * size)].reshape(size, 10).sum(axis=1)
    notes = pd.DataFrame({"patient": np.arange(size) // 5, "date": "2020-01-01", "text": text})
    notes.to_csv(folder / "notes.csv", index=False)


def of_notes(folder: Path, data: Path, size: int, seed: int) -> Costs:
    measure.simulated(data, partial(write_notes, size, seed))
    yield (
        "refresh of notes",
        4,
        refreshed(folder, terms=data / "terms.csv", notes=data / "notes.csv"),
    )


def write_claims(size: int, seed: int, folder: Path) -> None:
    folder.mkdir()
    dag.neighbourhood(folder, size, seed)
    shutil.rmtree(folder / "dag")


def of_neighbours(folder: Path, data: Path, size: int, seed: int) -> Costs:
    measure.simulated(data, partial(write_claims, size, seed))
    refreshed(folder, triples=data / "neighbourhood.csv")
    yield "dag --limit 0", 4, asked(folder, "dag", "drug", "outcome", "--limit", 0)


def of_nodes(folder: Path, data: Path, size: int, seed: int) -> Costs:
    folder.mkdir()
    files = folder / "edges.npy", folder / "vectors.npy"
    whole_communities = -(-size // node2vec.COMMUNITY) * node2vec.COMMUNITY
    np.save(files[0], node2vec.split_graph(whole_communities, node2vec.DEGREE, seed)[0])
    yield "node2vec", 4, cost(node2vec.SCRIPT, "confoundry", *files)


# The smaller size of each input.
_INPUTS: dict[str, tuple[int, Callable[[Path, Path, int, int], Costs]]] = {
    "predications": (400_000, of_literature),
    "cases": (150_000, of_reports),
    "patients": (150_000, of_patients),
    "notes": (40_000, of_notes),
    # `dag` refuses more than 20,000 concepts.
    "neighbours": (1_900, of_neighbours),
    "nodes": (4_000, of_nodes),
}


def compare(job: str, allowed: int, start: Cost, small: Cost, large: Cost) -> None:
    work = np.subtract([small[:2], large[:2]], start[:2])
    if (work < _LEAST_WORK * np.array(start[:2])).any():
        print(f"UNSURE {job}: start-up hides the work. Raise --percent, on an idle machine.")
        return
    wall, cpu = work[1] / work[0]
    measured = (
        f"{wall:.1f}x the time and {cpu:.1f}x the CPU time, in {large.gigabytes:.1f} GB; "
        f"{small.seconds:.1f} s then {large.seconds:.1f} s, of which {start.seconds:.1f} s to start"
    )
    met = wall <= _MOST_GROWTH and large.gigabytes <= allowed
    measure.report(job, measured, f"{_MOST_GROWTH}x, in {allowed} GB", met)


def main() -> None:
    given = measure.options(__doc__, percent=100)
    given.folder.mkdir(exist_ok=True)
    folder = given.folder / "growth"
    for unit, (usual, jobs) in _INPUTS.items():
        size = usual * given.percent // 100
        tiny = size // 100
        rounds = []
        # The first round only compiles the kernels and reads the libraries into memory.
        for each in (tiny, *(tiny, size) * _SHORT_RUNS, 10 * size):
            shutil.rmtree(folder, ignore_errors=True)
            data = given.folder / f"growth-{unit}-{each}-{given.seed}"
            rounds.append(list(jobs(folder, data, each, given.seed)))
        for runs in zip(*rounds[1:], strict=True):
            job, allowed, _ = runs[0]
            *short, large = (run[2] for run in runs)
            start, small = (Cost(*np.median(short[first::2], axis=0)) for first in (0, 1))
            compare(f"{job}, from {size:,} {unit}", allowed, start, small, large)


if __name__ == "__main__":
    main()
