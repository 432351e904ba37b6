"""Simulated SemMedDB to a queryable embedded graph, beside `gzip -dc` on the same files.

python -m benchmarks.literature FOLDER [--predications N] [--seed N]
"""

import statistics
from functools import partial
from pathlib import Path

import confoundry
from benchmarks.measure import options, refresh, report, run, simulated, timed, workspace
from confoundry.api.workspace import Workspace
from confoundry.simulation import World, literature


def milliseconds(kg: Workspace, pairs: list[tuple[str, str]]) -> float:
    def ask(pair: tuple[str, str]) -> None:
        assert len(kg.evidence(*pair))

    return 1000 * statistics.median(timed(partial(ask, pair)) for pair in pairs)


def time_evidence(folder: Path) -> None:
    with confoundry.open(folder) as kg:
        for label, condition in (
            ("a typical claim", "<= 5"),
            ("a claim with 500+ papers", ">= 500"),
        ):
            claims = kg.cypher(
                f"""MATCH (s:Concept)-[r:CAUSES]->(o:Concept) WHERE r.citations {condition}
                    RETURN s.id AS subject, o.id AS object LIMIT 20"""
            )
            pairs = list(claims.itertuples(index=False))
            if pairs:
                # In the second round, the pages that a claim needs are in memory.
                first, warm = (milliseconds(kg, pairs) for _ in range(2))
                measured = f"median {warm:.0f} ms ({first:.0f} ms the first time)"
                report(f"evidence, {label}", measured, "200 ms", max(first, warm) < 200)


def main() -> None:
    given = options(__doc__, predications=130_000_000)
    world = World(predications=given.predications, filler=350_000, seed=given.seed)
    name = f"literature-{given.predications}-{given.seed}"
    data = simulated(given.folder / name, partial(literature.write, world))
    kg = workspace(given.folder / "literature", semmeddb=[data])

    peer, ours = run("gzip", "-dc", *data.iterdir()), refresh(kg.folder, "--force")
    print(kg.summary())
    ratio = ours.seconds / peer.seconds
    measured = f"{ours}, {ratio:.1f}x gzip's {peer.seconds:.0f} s"
    report("load", measured, "5x, in 8 GB", ratio <= 5 and ours.gigabytes <= 8)
    again = refresh(kg.folder)
    report("refresh with nothing changed", again, "2 s", again.seconds < 2)
    time_evidence(kg.folder)


if __name__ == "__main__":
    main()
