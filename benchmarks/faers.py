"""Simulated FAERS quarters to REPORTED_WITH in a queryable graph, beside a pandas pipeline.

python -m benchmarks.faers FOLDER [--cases N] [--seed N]
"""

import sys
from functools import partial

import pandas as pd

from benchmarks.measure import options, refresh, report, run, simulated, workspace
from confoundry.simulation import World, reports

_CASES_PER_QUARTER = 415_000


def main() -> None:
    given = options(__doc__, cases=20_000_000)
    quarters = max(given.cases // _CASES_PER_QUARTER, 4)
    world = World(cases=given.cases, quarters=quarters, filler=100_000, seed=given.seed)
    data = simulated(
        given.folder / f"faers-{given.cases}-{given.seed}", partial(reports.write, world)
    )
    kg = workspace(given.folder / "faers", faers=[data])
    output = given.folder / "faers-pandas.parquet"

    peer = run(sys.executable, "-m", "benchmarks.peers.faers_pandas", data, output)
    ours = refresh(kg.folder, "--force")
    counted = kg.cypher("MATCH ()-[r:REPORTED_WITH]->() RETURN count(r) AS n, sum(r.cases) AS a")
    expected = pd.read_parquet(output)["a"]
    assert tuple(counted.iloc[0]) == (len(expected), expected.sum()), "the two disagree"
    ratio = peer.seconds / ours.seconds
    measured = f"{ours}, {ratio:.2f}x the speed of pandas ({peer})"
    report(f"{len(expected):,} pairs", measured, "2x, in 6 GB", ratio >= 2 and ours.gigabytes <= 6)
    again = refresh(kg.folder)
    report("refresh with nothing changed", again, "2 s", again.seconds < 2)


if __name__ == "__main__":
    main()
