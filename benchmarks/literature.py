"""Simulated SemMedDB to a queryable embedded graph, beside `gzip -dc` on the same files.

python -m benchmarks.literature FOLDER [--predications N] [--seed N] [--no-sentences]
"""

import argparse
import statistics
import time
from pathlib import Path

import confoundry
from benchmarks.measure import refresh, report, run
from confoundry.simulation import World, literature


def simulate(folder: Path, predications: int, seed: int) -> Path:
    data = folder / f"literature-{predications}-{seed}"
    if not data.exists():
        world = World(predications=predications, filler=350_000, seed=seed)
        literature.write(world, folder / "draft")
        (folder / "draft").rename(data)
    return data


def time_evidence(workspace: Path) -> None:
    with confoundry.open(workspace) as kg:
        for label, condition in (
            ("a typical claim", "<= 5"),
            ("a claim with 500+ papers", ">= 500"),
        ):
            claims = kg.cypher(
                f"""MATCH (s:Concept)-[r:CAUSES]->(o:Concept) WHERE r.citations {condition}
                    RETURN s.id AS subject, o.id AS object LIMIT 20"""
            )
            times = []
            for subject, object in claims.itertuples(index=False):
                start = time.perf_counter()
                assert len(kg.evidence(subject, object))
                times.append(1000 * (time.perf_counter() - start))
            if times:
                median = statistics.median(times)
                report(f"evidence, {label}", f"median {median:.0f} ms", "200 ms", median < 200)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--predications", type=int, default=130_000_000)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--no-sentences", action="store_true")
    options = parser.parse_args()
    data = simulate(options.folder.resolve(), options.predications, options.seed)
    files = [f for f in data.iterdir() if not (options.no_sentences and "SENTENCE" in f.name)]
    workspace = options.folder / "literature"
    workspace.mkdir(exist_ok=True)
    (workspace / "confoundry.toml").write_text(
        f'[sources.literature]\nkind = "semmeddb"\npath = {[str(file) for file in files]}\n'
    )

    peer, ours = run("gzip", "-dc", *files), refresh(workspace, "--force")
    print(confoundry.open(workspace).summary())
    ratio = ours.seconds / peer.seconds
    measured = f"{ours}, {ratio:.1f}x gzip's {peer.seconds:.0f} s"
    report("load", measured, "5x, in 8 GB", ratio <= 5 and ours.gigabytes <= 8)
    again = refresh(workspace)
    report("refresh with nothing changed", again, "2 s", again.seconds < 2)
    time_evidence(workspace)


if __name__ == "__main__":
    main()
