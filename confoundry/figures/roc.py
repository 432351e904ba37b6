"""ROC curves."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from confoundry.analysis.evaluation import metrics

_COLOURS = colormaps["tab10"](np.arange(10))
_DASHES = ("-", "--", ":", "-.")


def curves(labels: np.ndarray, scores: pd.DataFrame, *, unscored_last: bool = False) -> Figure:
    """A ROC curve for each column of scores, best first."""
    found = []
    for name, column in scores.rank().items():
        kept = column.notna().to_numpy() | unscored_last
        ranking = labels[kept], column.fillna(0).to_numpy()[kept]
        if 0 < ranking[0].sum() < kept.sum():
            found.append((metrics.auroc(*ranking), name, kept.sum(), metrics.Curve.of(*ranking)))
    figure = Figure(figsize=(5.5, 5.5))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
    lines, names = [], []
    for place, (area, name, size, curve) in enumerate(sorted(found, key=lambda each: -each[0])):
        dashes, colour = divmod(place, len(_COLOURS))
        lines += axes.plot(*curve.rates, _DASHES[dashes % len(_DASHES)], color=_COLOURS[colour])
        names.append(f"{area:.3f}  {name} (n = {size:,})".replace("$", r"\$"))
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity", aspect="equal")
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    axes.legend(lines, names, title="AUROC", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure
