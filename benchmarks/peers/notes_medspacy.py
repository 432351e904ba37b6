"""Print medspaCy's notes per second on all cores, leaving out the time that it takes to start.

python notes_medspacy.py NAMES.txt NOTES.csv
"""

import csv
import multiprocessing
import sys
import time
from pathlib import Path

import medspacy
from loguru import logger
from medspacy.ner import TargetRule

logger.disable("PyRuSH")
nlp = medspacy.load()


def negated(text: str) -> int:
    return sum(entity._.is_negated for entity in nlp(text).ents)


def main(names: Path, notes: Path) -> None:
    rules = [TargetRule(name, "CONCEPT") for name in names.read_text().splitlines()]
    nlp.get_pipe("medspacy_target_matcher").add(rules)
    with notes.open() as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    with multiprocessing.get_context("fork").Pool() as pool:
        start = time.perf_counter()
        assert sum(pool.map(negated, texts, 10))
        print(len(texts) / (time.perf_counter() - start))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
