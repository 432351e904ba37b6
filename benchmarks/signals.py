"""All measures for all pairs of a case table (CASEID, DRUG, AE), beside vigipy.

If `benchmarks.faers` has left its workspace in FOLDER, the command is timed on that too.

python -m benchmarks.signals FOLDER [--cases FILE --vigipy PYTHON]
"""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd

from benchmarks.measure import answer, options, report, run, timed
from confoundry.analysis.signals import ebgm, scan
from confoundry.workspace.store import Store

_PAIR = ["Simulated drug 0", "Simulated disorder 1"]
_QUESTIONS = {
    "the first question, which indexes the reports": _PAIR,
    "one pair": _PAIR,
    "one pair by quarter": [*_PAIR, "--by", "quarter"],
    "one pair, adjusted and in strata of age, at first": [
        *_PAIR,
        "--covariate",
        "Simulated disorder 2",
        "--strata",
        "age",
    ],
    "one drug": _PAIR[:1],
    "everything": [],
    "everything in strata of age, sex and year, at first": ["--strata", "age,sex,year"],
}


def all_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    case, cases = pd.factorize(rows["CASEID"])
    (drug, drugs), (outcome, outcomes) = map(pd.factorize, (rows["DRUG"], rows["AE"]))
    found = scan.everything(
        scan.incidence(case, drug, (len(cases), len(drugs))),
        scan.incidence(case, outcome, (len(cases), len(outcomes))),
    )
    return found.assign(drug=drugs[found["drug"]], outcome=outcomes[found["outcome"]])


def beside_vigipy(cases: Path, python: Path, output: Path) -> None:
    rows = pd.read_csv(cases).drop_duplicates()
    ours = timed(lambda: all_pairs(rows), repeats=3)
    # vigipy takes each row for a case, so the values are compared that way.
    found = all_pairs(rows.assign(CASEID=range(len(rows)))).set_index(["drug", "outcome"])
    prior = json.dumps(ebgm.fit_prior(found["a"], found["expected"]))
    peer = answer(python, Path(__file__).parent / "peers/signals_vigipy.py", cases, output, prior)
    measured = f"{ours:.2f} s, {peer / ours:.1f}x the speed of vigipy ({peer:.2f} s)"
    report(f"{len(found):,} pairs", measured, "5x", peer / ours >= 5)
    theirs = pd.read_parquet(output).reindex(found.index)
    for name in ("ror", "prr", "ebgm", "ebgm_lower", "ebgm_upper"):
        worst = (found[name] / theirs[name] - 1).abs().max(skipna=False)
        report(name, f"at most {worst:.1e} from vigipy's", "0.001", worst < 0.001)
    for name, other in (("ebgm", "own_ebgm"), ("ic_lower", "ic_lower")):
        agreement = found[name].corr(theirs[other], "spearman")
        print(f"{name} by vigipy's own model: Spearman {agreement:.3f}")


def main() -> None:
    given = options(__doc__, "cases", "vigipy")
    given.folder.mkdir(exist_ok=True)
    if given.cases and given.vigipy:
        beside_vigipy(given.cases, given.vigipy, given.folder / "vigipy.parquet")
    if (workspace := given.folder / "faers").exists():
        shutil.rmtree(Store.of(workspace).current().folder / "derived", ignore_errors=True)
        for job, arguments in _QUESTIONS.items():
            line = sys.executable, "-m", "confoundry", "signals", *arguments, "-w", workspace
            print(f"{job}: {run(*line)}", flush=True)


if __name__ == "__main__":
    main()
