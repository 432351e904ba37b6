"""Simulated diagnoses to CO_OCCURS_WITH, and the counting alone beside an SQL self-join.

python -m benchmarks.cooccurrence FOLDER [--patients N] [--seed N]
"""

import time
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.measure import options, refresh, report, simulated, workspace
from confoundry import sql
from confoundry.analysis.signals import pairs
from confoundry.simulation import World, diagnoses
from confoundry.workspace.store import Store


def time_counting(release: Path, scratch: Path) -> None:
    """Both start from the same table in memory, and count the pairs and which came first."""
    db = duckdb.connect(config={"memory_limit": "12GB", "temp_directory": str(scratch)})
    db.execute(
        f"""CREATE TABLE firsts AS SELECT person, concept, (date - DATE '1970-01-01')::INT AS day
            FROM {sql.scan(release / "first_events")} ORDER BY person"""
    )
    start = time.perf_counter()
    person, concept, day = db.sql("FROM firsts").fetchnumpy().values()
    records = pairs.Records.of(person, concept, day, concepts=concept.max() + 1, total=person.max())
    ours = sum(block.joint[block.joint >= 5].sum() for block in pairs.count([records], 5))
    middle = time.perf_counter()
    peer = sql.scalar(
        db,
        """SELECT sum(joint), sum(earlier), sum(later) FROM (
               SELECT count(*) AS joint, sum((a.day < b.day)::INT) AS earlier,
                      sum((a.day > b.day)::INT) AS later
               FROM firsts a JOIN firsts b ON a.person = b.person AND a.concept < b.concept
               GROUP BY a.concept, b.concept HAVING joint >= 5)""",
    )
    seconds, peer_seconds = middle - start, time.perf_counter() - middle
    assert ours == peer, "the two disagree"
    ratio = peer_seconds / seconds
    report(
        "counting", f"{seconds:.1f} s, {ratio:.1f}x DuckDB's {peer_seconds:.1f} s", "2x", ratio >= 2
    )


def main() -> None:
    given = options(__doc__, patients=1_500_000)
    world = World(patients=given.patients, events_per_patient=77, seed=given.seed)
    name = f"diagnoses-{given.patients}-{given.seed}"
    data = simulated(given.folder / name, partial(diagnoses.write, world))
    kg = workspace(given.folder / "diagnoses", events=[data])
    ours = refresh(kg.folder, "--force")
    print(kg.summary())
    job = f"{kg.patients()['events'][0]:,} diagnoses"
    report(job, ours, "300 s, in 8 GB", ours.seconds < 300 and ours.gigabytes <= 8)
    time_counting(Store.of(kg.folder).current().folder, given.folder / "spill")


if __name__ == "__main__":
    main()
