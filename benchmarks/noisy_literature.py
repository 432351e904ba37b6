"""How well the searches and `dag` recover simulated causal graphs from noisy literature."""

from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import measure
from confoundry.simulation import noisy_literature
from confoundry.simulation.noisy_literature import Noise

SETTINGS = {
    "usual": Noise(),
    "twice the false claims": Noise(false_claims=80, hubs=30),
    "half the false claims": Noise(false_claims=20, hubs=8),
}


def score(folder: Path, noise: Noise, seed: int, questions: int):
    """Each search's recall in its top ten, and the share of each role that `dag` adjusts for."""
    asked = noisy_literature.questions(questions)
    folder.mkdir(parents=True, exist_ok=True)
    noisy_literature.write(asked, noise, seed).to_csv(folder / "triples.csv", index=False)
    recall, adjusted, total = {"exact": [], "psi": [], "combined": []}, Counter(), Counter()
    with measure.workspace(folder, triples=[folder / "triples.csv"]) as kg:
        kg.refresh(force=True)
        for each in asked:
            true = each.named("confounder")
            for search, found in recall.items():
                names = kg.confounders(each.drug, each.outcome, search=search, limit=10)["name"]
                found.append(len(true & set(names)) / len(true))
            total.update(each.roles.values())
            adjusted.update(map(each.roles.get, kg.dag(each.drug, each.outcome).covariates))
    shares = {role: adjusted[role] / total[role] for role in total}
    return {search: float(np.mean(found)) for search, found in recall.items()}, shares


def main():
    options = measure.options(__doc__, questions=100)
    for name, noise in SETTINGS.items():
        recall, shares = score(options.folder / "noisy", noise, options.seed, options.questions)
        best = max(recall, key=recall.get) == "combined"
        listed = ", ".join(f"{search} {share:.0%}" for search, share in recall.items())
        measure.report(f"{name}: confounders in the top ten", listed, "combined best", best)
        found, wrong = shares["confounder"], (shares["mediator"] + shares["collider"]) / 2
        measure.report(f"{name}: confounders adjusted for", f"{found:.1%}", "80%", found >= 0.8)
        parts = f"{wrong:.1%} ({shares['mediator']:.1%} and {shares['collider']:.1%})"
        measure.report(f"{name}: mediators and colliders adjusted for", parts, "10%", wrong <= 0.1)


if __name__ == "__main__":
    main()
