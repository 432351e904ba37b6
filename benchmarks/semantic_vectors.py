"""PSI beside Semantic Vectors 5.8, on simulated claims: our first answer, and its training alone.

python -m benchmarks.semantic_vectors FOLDER --jar semanticvectors-5.8.jar
"""

import contextlib
import shutil
import sys

import numpy as np
import pandas as pd

from benchmarks import measure
from confoundry.simulation.world import heavy_tailed


def main():
    options = measure.options(__doc__, "jar", claims=100_000, concepts=5_000)
    random, folder = np.random.default_rng(options.seed), options.folder / "psi"
    shutil.rmtree(folder, ignore_errors=True)
    ends = [
        np.char.add("c", heavy_tailed(random, options.concepts, options.claims).astype(str))
        for _ in range(2)
    ]
    predicates = random.choice(["TREATS", "CAUSES", "AFFECTS", "ISA"], options.claims)
    claims = pd.DataFrame({"subject": ends[0], "predicate": predicates, "object": ends[1]})
    measure.workspace(folder, triples=[folder / "claims.csv"])
    claims.to_csv(folder / "claims.csv", index=False)
    claims.to_csv(folder / "claims.tsv", sep="\t", index=False, header=False)
    search = ("confounders", "c50", "c60", "--search", "psi", "-w", folder)
    print(f"Confoundry: load {measure.refresh(folder)}")
    measure.run(sys.executable, "-m", "confoundry", *search)
    print(f"Confoundry: search {measure.run(sys.executable, '-m', 'confoundry', *search)}")
    space = "-vectortype binary -dimension 32000 -seedlength 16000 -termweight idf"
    steps = {
        "index": "lucene.LuceneIndexFromTriples claims.tsv",
        "train": f"semanticvectors.PSI -luceneindexpath predication_index {space}",
    }
    java = ("java", "-Xmx16g", "-cp", options.jar.resolve())
    with contextlib.chdir(folder):
        for name, step in steps.items():
            print(f"Semantic Vectors: {name} {measure.run(*java, *f'pitt.search.{step}'.split())}")


if __name__ == "__main__":
    main()
