"""Each method's estimates beside the truth, in simulated studies of about 8,000 users a drug.

python -m benchmarks.accuracy FOLDER
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import measure
from confoundry.simulation import studies
from confoundry.simulation.noisy_literature import Noise
from confoundry.simulation.studies import Design

# The first is the only one that the methods were developed on.
SETTINGS = {
    "base": Design(),
    "strong channelling": Design(channelling=0.7),
    "strong frailty": Design(frailty=0.8),
    "no frailty": Design(frailty=0),
    "rarer outcomes": Design(yearly_risk=0.015),
    "poor literature": Design(noise=replace(Noise(), missing=0.5, false_claims=20)),
}
RATIO, CALIBRATED = (
    "risk_ratio lower upper",
    "calibrated_risk_ratio calibrated_lower calibrated_upper",
)


def trial(parent, setting, seed):
    """A row for each outcome and method, with the ratio and its bounds."""
    with TemporaryDirectory(dir=parent) as name:
        folder = Path(name)
        truths = studies.write(SETTINGS[setting], seed, folder)
        with measure.workspace(
            folder, omop=[folder / "omop"], triples=[folder / "triples.csv"]
        ) as kg:
            kg.refresh()
            ask = partial(kg.estimate, pairs=[(studies.DRUG, outcome) for outcome in truths])
            default, malec = ask(), ask(design="cross-sectional")
            graph, records = (
                ask(covariates_from=x, negative_controls=[]) for x in ("graph", "records")
            )
    methods = {
        "Crude": default[["crude_risk_ratio", "crude_lower", "crude_upper"]],
        "Malec's β": np.exp(malec[["beta", "beta_lower", "beta_upper"]]),
        "Malec's Δ": pd.DataFrame({"score": malec["delta"], "lower": np.nan, "upper": np.nan}),
        "The graph's covariates alone": graph[RATIO.split()],
        "All covariates, no graph": records[RATIO.split()],
        "Both, not calibrated": default[RATIO.split()],
        "Default": default[CALIBRATED.split()],
    }
    return pd.concat(
        found.set_axis(RATIO.split(), axis=1)
        .astype(float)
        .assign(
            method=method, setting=setting, truth=list(truths.values()), verdict=default["verdict"]
        )
        for method, found in methods.items()
    )


def summary(rows):
    null = np.isclose(rows["truth"], 1)
    found = {"AUROC": roc_auc_score(~null, rows["risk_ratio"])}
    if rows["lower"].notna().any():
        covered = (rows["lower"] <= rows["truth"]) & (rows["truth"] <= rows["upper"])
        error = np.log(rows["risk_ratio"] / rows["truth"])
        found |= {"coverage": covered.mean(), "false positives": 1 - covered[null].mean()}
        found |= {"log RMSE": np.sqrt((error**2).mean()), "log bias": error.mean()}
    return pd.Series(found)


def main():
    options = measure.options(__doc__, seed=1000, studies=48, settings=len(SETTINGS))
    seeds = range(options.seed, options.seed + options.studies)
    with ProcessPoolExecutor(2) as pool:
        settings = cycle(list(SETTINGS)[: options.settings])
        rows = pd.concat(pool.map(partial(trial, options.folder), settings, seeds))
    table = pd.DataFrame({k: summary(v) for k, v in rows.groupby("method", sort=False)}).T
    default = rows[rows["method"] == "Default"]
    print(table.round(3).to_string())
    for by in ("setting", "verdict"):
        print(
            default.groupby(by)
            .apply(summary)
            .assign(n=default.value_counts(by))
            .round(3)
            .to_string()
        )
    for name, low, high in (
        ("AUROC", 0.97, 1),
        ("coverage", 0.92, 0.98),
        ("false positives", 0, 0.07),
        ("log RMSE", 0, 0.15),
    ):
        value = table[name]["Default"]
        measure.report(name, f"{value:.3f}", f"{low} to {high}", low <= value <= high)


if __name__ == "__main__":
    main()
