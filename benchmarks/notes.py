"""Notes per second beside medspaCy with the same dictionary, and memory with a million names.

python -m benchmarks.notes FOLDER DATA_FOLDER PYTHON_WITH_MEDSPACY
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import refresh, report, workspace
from confoundry import sql
from confoundry.workspace.store import Store

_COPIES = 100


def million_terms(words: np.ndarray) -> pd.DataFrame:
    """Simulated names of one to six words, half of which are invented."""
    random = np.random.default_rng(2)
    invented = ["".join(each) for each in random.choice(list("aeioubcdlmnprt"), (300_000, 9))]
    pool = np.concatenate([random.choice(words, len(invented)), invented])
    names = [" ".join(row[: 2 + n % 5]) for n, row in enumerate(random.choice(pool, (10**6, 6)))]
    return pd.DataFrame({"id": np.arange(len(names)), "name": names, "kind": "disorder"})


def main(folder: Path, data: Path, peer_python: Path) -> None:
    folder.mkdir(exist_ok=True)
    notes = pd.read_csv(data / "notes/mtsamples.csv.gz")[["text"]].dropna()
    notes.to_csv(folder / "notes.csv", index=False)
    pd.concat([notes] * _COPIES).to_csv(folder / "copies.csv", index=False)
    vocabularies = {"umls": [data / "vocabulary/umls"], "sider": [data / "drugs/sider"]}
    kg = workspace(folder / "notes", notes=[folder / "copies.csv"], **vocabularies)
    ours = refresh(kg.folder, "--force")
    speed = _COPIES * len(notes) / ours.seconds

    dictionary = sql.scan(Store.of(kg.folder).current().folder / "dictionary")
    keys = sql.connect().sql(f"SELECT key FROM {dictionary}").df()["key"]
    (folder / "keys.txt").write_text("\n".join(keys))
    script = Path(__file__).parent / "peers" / "notes_medspacy.py"
    command = [peer_python, script, folder / "keys.txt", folder / "notes.csv"]
    peer = float(subprocess.check_output(command, text=True).split()[-1])
    measured = f"{speed:,.0f} notes a second, {speed / peer:.0f}x medspaCy's {peer:.1f}"
    report(f"a whole refresh, {len(keys):,} names", measured, "100x", speed >= 100 * peer)

    words = notes["text"].str.lower().str.findall("[a-z]{3,}").explode().dropna().unique()
    million_terms(np.array(words)).to_csv(folder / "terms.csv", index=False)
    kg = workspace(folder / "million", notes=[folder / "copies.csv"], terms=[folder / "terms.csv"])
    large = refresh(kg.folder, "--force")
    report("the same with a million names", large, "4 GB", large.gigabytes <= 4)


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
