"""β, Δ and TMLE on simulated rows, beside statsmodels, bnlearn, pyAgrum, zEpid and R's tmle.

python -m benchmarks.estimators FOLDER --peers PYTHON_WITH_THEM --rscript RSCRIPT_WITH_THEM
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks import measure
from confoundry import effects
from confoundry.analysis.effects import cross_sectional as models

PEERS = Path(__file__).parent / "peers"


def notes(random, size):
    """The outcome, the drug and ten confounders, each of which depends on up to two others."""
    columns = []
    for number in range(10):
        parents = random.choice(number, min(number, 2), replace=False) if number else []
        columns.append(random.random(size) < expit(sum(columns[n] for n in parents) - 1.5))
    burden = 0.3 * np.sum(columns, axis=0)
    drug = random.random(size) < expit(burden - 2.5)
    return [random.random(size) < expit(burden - 3 + np.log(1.5) * drug), drug, *columns]


def compare(job, ours, peer, theirs, target):
    ratio = theirs / ours
    text = f"{1000 * ours:.1f} ms, {ratio:.1f}x {peer} ({theirs:.2f} s)"
    measure.report(job, text, f"{target}x", ratio >= target)


def malec(options, columns):
    def beta():
        return models.regression(models.tabulate(columns))

    def delta():
        table = models.tabulate(columns)
        return models.delta(table, np.full(table.shape[1:], 0.5))

    beta(), delta()
    peer = sm.Logit(columns[0], sm.add_constant(np.transpose(columns[1:]).astype(float)))
    print(f"β differs from statsmodels' by {abs(peer.fit(disp=0).params[1] - beta().beta):.0e}")
    theirs = measure.timed(partial(peer.fit, disp=0), 3)
    compare("β", measure.timed(beta, 9), "statsmodels", theirs, 100)
    file = options.folder / "flags.csv"
    pd.DataFrame(np.transpose(columns).astype(np.int8)).add_prefix("v").to_csv(file, index=False)
    if options.peers:
        theirs = measure.answer(options.peers, PEERS / "delta_pyagrum.py", file)
        compare("Δ", measure.timed(delta, 9), "pyAgrum", theirs, 2)
    if options.rscript:
        theirs, arcs, value = measure.answer(options.rscript, PEERS / "delta_bnlearn.R", file)
        compare("Δ", measure.timed(delta, 9), "bnlearn", theirs, 100)
        links = {frozenset(int(name[1:]) for name in arc) for arc in arcs}
        ours = set(map(frozenset, models.structure(models.tabulate(columns))))
        print(
            f"{len(links ^ ours)} of {len(links | ours)} links differ; Δ {delta():.6f}, {value:.6f}"
        )


def tmle(options, random, size=200_000):
    rows = pd.DataFrame(random.normal(size=(size, 10))).add_prefix("x")
    covariates, burden = list(rows), 0.2 * rows.sum(axis=1)
    rows.insert(0, "a", (random.random(size) < expit(burden)).astype(int))
    rows.insert(0, "y", (random.random(size) < expit(burden - 2 + 0.5 * rows["a"])).astype(int))
    rows.to_csv(file := options.folder / "people.csv", index=False)
    for name, learner in (("logistic", None), ("boosted", HistGradientBoostingClassifier())):
        ours = partial(effects.tmle, rows, "a", "y", covariates, learner=learner, folds=1)
        peers = {"zEpid": (options.peers, PEERS / "tmle_zepid.py", file, name)}
        peers |= (
            {} if learner is not None else {"R's tmle": (options.rscript, PEERS / "tmle.R", file)}
        )
        for peer, command in peers.items():
            if command[0]:
                theirs, difference = measure.answer(*command)
                print(f"Risk difference {ours().difference.estimate:.5f}; {peer} {difference:.5f}")
                compare(f"TMLE, {name}", measure.timed(ours, 3), peer, theirs, 2)


def main():
    options = measure.options(__doc__, "peers", "rscript", rows=2_200_000)
    random = np.random.default_rng(options.seed)
    malec(options, notes(random, options.rows))
    tmle(options, random)


if __name__ == "__main__":
    main()
