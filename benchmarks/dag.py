"""`dag` on a simulated cyclic neighbourhood, and its acyclic exports in DoWhy and dagitty.

python -m benchmarks.dag FOLDER --dowhy PYTHON_WITH_IT --rscript RSCRIPT_WITH_DAGITTY
"""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks import measure
from confoundry.analysis.structure.adjustment import adjustment_set

PEERS = Path(__file__).parent / "peers"
PATIENCE = 30


def neighbourhood(folder, nodes, seed):
    """Every node touches the drug or the outcome, and has ten arrows to others."""
    random = np.random.default_rng(seed)
    names = np.char.add("c", np.arange(nodes).astype(str))
    arms = [("drug", "TREATS", names), ("drug", "CAUSES", names)]
    arms += [(names, "CAUSES", "outcome"), ("outcome", "CAUSES", names)]
    first = random.integers(4, size=nodes)
    pieces = [
        pd.DataFrame({"subject": s, "predicate": p, "object": o})[
            (first == arm) | (random.random(nodes) < 0.2)
        ]
        for arm, (s, p, o) in enumerate(arms)
    ]
    others = {"subject": np.repeat(names, 10), "object": random.choice(names, 10 * nodes)}
    claims = pd.concat([*pieces, pd.DataFrame(others).assign(predicate="CAUSES")])
    claims["count"] = np.ceil(random.lognormal(1, 1, len(claims))).astype(int)
    claims.to_csv(folder / "neighbourhood.csv", index=False)
    kg = measure.workspace(folder / "dag", triples=[folder / "neighbourhood.csv"])
    kg.refresh()
    return kg


def beside_peers(kg, options):
    peers = {
        "DoWhy": (options.dowhy, PEERS / "identify_dowhy.py", options.folder / "dag.graphml"),
        "dagitty": (options.rscript, PEERS / "identify_dagitty.R", options.folder / "dag.dagitty"),
    }
    for name, command in peers.items():
        for size in (20, 40, 80, 160, 320, 640, 1280, 2560, 5000) if command[0] else ():
            found = kg.dag("drug", "outcome", limit=size)
            found.export(command[2])
            if not (answer := measure.answer(*command, seconds=PATIENCE)):
                print(f"{name} did not finish {size} concepts in {PATIENCE} s", flush=True)
                break
            graph = found.to_networkx()
            ours = measure.timed(
                lambda graph=graph: adjustment_set(graph, ["drug"], ["outcome"], method="minimal"),
                3,
            )
            graph.remove_edges_from(list(graph.out_edges("drug")))
            assert nx.is_d_separator(graph, "drug", "outcome", set(answer[1]))
            print(f"{size} concepts: {name} {answer[0]:.3f} s, {answer[0] / ours:.0f}x our time")


def main():
    options = measure.options(__doc__, "dowhy", "rscript", nodes=5_000)
    with neighbourhood(options.folder, options.nodes, options.seed) as kg:
        for label, limit in (("the default graph", 40), ("every concept", 0)):
            seconds = measure.timed(lambda limit=limit: kg.dag("drug", "outcome", limit=limit), 3)
            measure.report(f"dag, {label}", f"{seconds:.2f} s", "1 s", seconds < 1)
        beside_peers(kg, options)


if __name__ == "__main__":
    main()
