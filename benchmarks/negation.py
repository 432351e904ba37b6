"""How well the context rules agree with labelled mentions, given the mentions' spans.

The NegEx test kit was labelled by Chapman's group. Its distinct sentences are split in two by a
hash. The rules were developed on one half, and `--errors` lists mistakes in that half alone.

`mtsamples_model_labelled.csv` has 1,300 random mentions of disorders in the MTSamples notes, by row
and offsets. A language model labelled them without seeing the rules or their results. The
rules were developed on the even rows alone.

python -m benchmarks.negation DATA_FOLDER [--errors]
"""

import argparse
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import report
from confoundry.text.mentions import judge


def kit(data: Path) -> pd.DataFrame:
    rows = pd.read_csv(data / "notes/negex_kit.tsv", sep="\t", encoding_errors="replace").iloc[
        :, 1:6
    ]
    rows.columns = ["mention", "text", "negation", "time", "person"]
    spans = [_span(*each) for each in zip(rows["mention"], rows["text"], strict=True)]
    return rows.assign(
        span=spans,
        negated=rows["negation"] == "Negated",
        historical=rows["time"] == "Historical",
        other_person=rows["person"] != "Patient",
        held_out=[
            zlib.crc32(" ".join(text.lower().split()).encode()) % 2 == 1 for text in rows["text"]
        ],
    )


def samples(data: Path) -> pd.DataFrame:
    rows = pd.read_csv(Path(__file__).with_name("mtsamples_model_labelled.csv"))
    texts = pd.read_csv(data / "notes/mtsamples.csv.gz")["text"]
    spans = list(zip(rows["start"], rows["end"], strict=True))
    return rows.assign(text=list(texts[rows["row"]]), span=spans, negated=rows["negated"] == 1)


def _span(mention: str, text: str) -> tuple[int, int] | None:
    """The kit puts the mention in capitals, but does not always quote it exactly."""
    pattern = r"\W+".join(re.findall(r"\w+", mention.upper()))
    found = re.search(rf"\b{pattern}", text) or re.search(pattern, text, re.IGNORECASE)
    return found and found.span()


def predict(rows: pd.DataFrame) -> pd.DataFrame:
    """A mention that cannot be found in its sentence counts as unflagged."""
    placed = rows.dropna(subset="span")
    flags = pd.DataFrame(judge(list(placed["text"]), list(placed["span"])), placed.index)
    return flags.reindex(rows.index, fill_value=False)


def f1(truth: pd.Series, found: pd.Series) -> float:
    return float(2 * np.sum(truth & found) / (truth.sum() + found.sum()))


def score(name: str, rows: pd.DataFrame) -> None:
    found = predict(rows)
    value = f1(rows["negated"], found["negated"])
    measured = f"F1 {value:.3f} on {len(rows):,} mentions, {rows['negated'].sum()} negated"
    report(f"negation, {name}", measured, "0.95", value >= 0.95)
    for flag in {"historical", "other_person"} & set(rows):
        print(
            f"       {flag}: F1 {f1(rows[flag], found[flag]):.3f}, {rows[flag].sum()} labelled so"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--errors", choices=("negated", "historical", "other_person"))
    given = parser.parse_args()
    rows = kit(given.data)
    development = rows[~rows["held_out"]]
    score("the kit's development half", development)
    if given.errors:
        wrong = development[development[given.errors] != predict(development)[given.errors]]
        print(
            wrong[[given.errors, "mention", "text"]].drop_duplicates().to_csv(sep="\t", index=False)
        )
        return
    score("the kit's held-out half", rows[rows["held_out"]])
    score("unseen MTSamples notes, model-labelled", samples(given.data).query("row % 2 == 1"))


if __name__ == "__main__":
    main()
