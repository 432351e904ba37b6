"""PSI, the combined search, `dag` and every pattern, on what benchmarks.literature left in FOLDER.

python -m benchmarks.searches FOLDER
"""

import resource
import statistics
import sys
import time
from functools import partial

import numpy as np

import confoundry
from benchmarks import measure
from confoundry.simulation import World
from confoundry.simulation.world import heavy_tailed


def pairs(seed):
    """Typical concepts are drawn in proportion to their claims. Hubs have the most."""
    world, random = World(filler=350_000), np.random.default_rng(seed)
    pools = [world.filler_of(drugs=drugs) for drugs in (True, False)]
    typical = [pool[heavy_tailed(random, len(pool), 21)] for pool in pools]
    return {
        label: list(zip(*(world.cuis.take(each).to_pylist() for each in ends), strict=True))
        for label, ends in (("typical", typical), ("hubs", [pool[:3] for pool in pools]))
    }


def median(question, asked):
    return statistics.median(measure.timed(partial(question, *pair)) for pair in asked)


def whole_process(workspace, asked):
    """Each run is set against an import just before it, since the machine's speed drifts."""
    for label, some in asked.items():
        ratios = []
        for pair in (some * 3)[:9]:
            bare = measure.run(sys.executable, "-c", "import pandas")
            ours = measure.run(
                sys.executable, "-m", "confoundry", "confounders", *pair, "-w", workspace
            )
            ratios.append(ours.seconds / bare.seconds)
        ratio = statistics.median(ratios)
        measured = f"{ratio:.1f}x importing pandas"
        measure.report(f"`confounders` as a process, {label}", measured, "3x", ratio <= 3)


def main():
    options = measure.options(__doc__)
    asked = pairs(options.seed)
    start = time.perf_counter()
    kg = confoundry.open(options.folder / "literature")
    kg.confounders(*asked["typical"].pop(), search="psi")
    first = time.perf_counter() - start
    measure.report("PSI, first answer", f"{first:.1f} s", "5 s", first < 5)
    for label, some in asked.items():
        later = median(partial(kg.confounders, search="psi"), some)
        measure.report(f"PSI, {label}", f"{1000 * later:.0f} ms", "200 ms", later < 0.2)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    measure.report("PSI, memory", f"{memory:.1f} GB", "4 GB", memory < 4)
    questions = {"combined": kg.confounders, "dag": kg.dag}
    questions |= {name: partial(kg.pattern, name) for name in kg.patterns()["name"]}
    for name, question in questions.items():
        times = (
            f"{label} {1000 * median(question, some[:9]):.0f} ms" for label, some in asked.items()
        )
        print(f"{name}: {', '.join(times)}", flush=True)
    whole_process(options.folder / "literature", asked)


if __name__ == "__main__":
    main()
