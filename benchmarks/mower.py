"""Mower et al.'s embeddings of simulated notes, with the paper's settings, beside gensim.

Quality is the AUROC of the true adverse effects against all other drug-disorder pairs.

python -m benchmarks.mower FOLDER --gensim PYTHON [--notes N] [--seed N]
"""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import answer, options, report, simulated
from confoundry.analysis.embeddings import mower, skipgram
from confoundry.analysis.evaluation.metrics import auroc
from confoundry.simulation.clinic import Clinic

_SETTINGS = mower.Settings(epochs=5)


def quality(world: Clinic, method: str, model: skipgram.Model) -> float:
    disorders = np.arange(world.drugs, len(world.concepts))
    truth = np.zeros((world.drugs, len(world.concepts)), bool)
    truth[world.effects["drug"], world.effects["outcome"]] = True
    scores = [
        mower.scores(method, model, _SETTINGS, np.full_like(disorders, drug), disorders)["score"]
        for drug in range(world.drugs)
    ]
    return auroc(truth[:, disorders].ravel(), np.ravel(scores))


def ours(world: Clinic, method: str, mentions: pd.DataFrame) -> tuple[float, float]:
    tokens, size = mentions["token"].to_numpy(np.int32), len(world.concepts)
    starts = np.r_[np.unique(mentions["note"], return_index=True)[1], len(tokens)]

    def train(notes: int) -> skipgram.Model:
        counts, is_drug = np.bincount(tokens, minlength=size), np.arange(size) < world.drugs
        return mower.train(method, lambda: [(tokens, starts[:notes])], counts, is_drug, _SETTINGS)

    train(2)
    start = time.perf_counter()
    model = train(len(starts))
    return time.perf_counter() - start, quality(world, method, model)


def main() -> None:
    given = options(__doc__, "gensim", notes=60_000)
    world = Clinic(drugs=1_602, disorders=5_000, seed=given.seed)
    folder = given.folder / f"mentions-{given.notes}-{given.seed}"
    mentions = pd.read_parquet(simulated(folder, partial(world.write_notes, notes=given.notes)))
    mentions["token"] = pd.Index(world.concepts["id"]).get_indexer(mentions["cui"])
    text, saved, seconds = given.folder / "mentions.txt", given.folder / "gensim.npz", {}
    for method in mower.METHODS:
        rows = mentions.drop_duplicates(["note", "token"]) if method == "aer2vec" else mentions
        seconds[method], area = ours(world, method, rows)
        measured = f"{seconds[method]:.1f} s, AUROC {area:.3f}"
        if method.startswith("earp"):
            ratio = seconds[method] / seconds["sgns"]
            report(method, f"{measured}: {ratio:.2f}x the time of SGNS", "1.5x", ratio <= 1.5)
        elif given.gensim:
            text.write_text(
                "\n".join(rows["token"].astype(str).groupby(rows["note"]).agg(" ".join))
            )
            script = Path(__file__).parent / "peers/mower_gensim.py"
            peer = answer(
                given.gensim, script, method, text, world.drugs, len(world.concepts), saved
            )
            theirs = quality(world, method, skipgram.Model(**np.load(saved)))
            ratio = peer / seconds[method]
            measured += f": {ratio:.1f}x the speed of gensim ({peer:.1f} s, AUROC {theirs:.3f})"
            report(
                method, measured, "2.5x, AUROC within 0.01", ratio >= 2.5 and area > theirs - 0.01
            )


if __name__ == "__main__":
    main()
