"""Simulated literature, as NLM's CSV files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from xopen import xopen

from confoundry.simulation import lines
from confoundry.simulation.world import (
    COLLIDER,
    COMPARATOR,
    DRUG,
    MEDIATOR,
    OUTCOME,
    World,
    heavy_tailed,
    number,
)
from confoundry.tables import FIRST_SIMULATED_PMID

# Subject, predicate, object and number of papers. As in real literature, a drug "treats" the
# conditions of those who are given it, and some claims are noise.
CLAIMS = (
    (DRUG, "TREATS", "Rheumatoid arthritis", 40),
    (DRUG, "TREATS", "Osteoarthritis", 60),
    (DRUG, "TREATS", "Peptic ulcer", 9),
    (DRUG, "TREATS", "Chronic kidney disease", 3),
    (DRUG, "TREATS", "Toxic effect", 12),
    (DRUG, "TREATS", "Gout", 1),
    (DRUG, "CAUSES", MEDIATOR, 6),
    (DRUG, "CAUSES", COLLIDER, 4),
    (DRUG, "NEG_CAUSES", OUTCOME, 5),
    (DRUG, "CAUSES", OUTCOME, 3),
    (COMPARATOR, "TREATS", "Osteoarthritis", 50),
    (COMPARATOR, "TREATS", "Rheumatoid arthritis", 30),
    (COMPARATOR, "CAUSES", MEDIATOR, 14),
    ("Methotrexate", "TREATS", "Rheumatoid arthritis", 80),
    ("Omeprazole", "TREATS", "Peptic ulcer", 70),
    ("Warfarin", "TREATS", "Atrial fibrillation", 70),
    ("Warfarin", "CAUSES", OUTCOME, 35),
    ("Peptic ulcer", "CAUSES", OUTCOME, 45),
    ("Rheumatoid arthritis", "CAUSES", OUTCOME, 4),
    ("Chronic kidney disease", "CAUSES", OUTCOME, 8),
    ("Toxic effect", "CAUSES", OUTCOME, 20),
    ("Gout", "CAUSES", OUTCOME, 1),
    (MEDIATOR, "CAUSES", OUTCOME, 18),
    (OUTCOME, "CAUSES", COLLIDER, 25),
)
_PREDICATES = """PROCESS_OF LOCATION_OF TREATS PART_OF AFFECTS COEXISTS_WITH INTERACTS_WITH USES
    CAUSES ISA ASSOCIATED_WITH STIMULATES INHIBITS PREDISPOSES PREVENTS NEG_TREATS
    NEG_CAUSES""".split()  # noqa: SIM905
_CHUNK = 1_200_000
_FILLER_TEXT = "in a made-up study that was never carried out, reviewed or published."


def write(world: World, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    random = world.random(1)
    types = pa.array(np.where(world.is_drug, "phsu", "dsyn"))
    predicates = pa.array(_PREDICATES)
    verbs = pa.array(
        name.lower().replace("neg_", "never ").replace("_", " ") for name in _PREDICATES
    )

    def table(name: str) -> Any:
        return xopen(folder / f"simulated_{name}.csv.gz", "wb", compresslevel=1, threads=0)

    row = paper = 0
    with (
        table("PREDICATION") as claims,
        table("SENTENCE") as sentences,
        table("CITATIONS") as papers,
    ):
        for subject, predicate, object, per_paper in _predications(world, random):
            ids = row + np.arange(len(subject))
            pmids = FIRST_SIMULATED_PMID + paper + np.arange(len(subject)) // per_paper
            sides = [
                (world.cuis.take(side), world.names.take(side), types.take(side), "1")
                for side in (subject, object)
            ]
            quoted = {"start": '"', "end": '"'}
            fields = (ids, ids, pmids, predicates.take(predicate), *sides[0], *sides[1])
            lines.write(claims, '","', *fields, start='"', end='",\\N,\\N,\\N')
            sentence = lines.join(
                " ", "[Simulated]", sides[0][1], verbs.take(predicate), sides[1][1], _FILLER_TEXT
            )
            lines.write(
                sentences, '","', ids, pmids, "ab", "1", "0", sentence, "99", "", "", **quoted
            )
            cited = np.unique(pmids)
            years = 2024 - heavy_tailed(random, 45, len(cited))
            lines.write(papers, '","', cited, "0000-0000", years, "", years, **quoted)
            row, paper = row + len(ids), paper + len(cited)


def _predications(world: World, random: np.random.Generator) -> Iterator[tuple[Any, Any, Any, int]]:
    """Chunks of subjects, predicates and objects, with the number of rows to a paper."""
    told = np.array([(number(s), _PREDICATES.index(p), number(o)) for s, p, o, _ in CLAIMS])
    subjects, predicates, objects = np.repeat(told, [claim[3] for claim in CLAIMS], axis=0).T
    yield subjects, predicates, objects, 1
    # This pool gives SemMedDB's ratio of about five rows to a distinct claim.
    pool = max(int(world.predications * 0.43), 1)
    subjects, objects = (world.draw_filler(random, pool).astype(np.int32) for _ in range(2))
    predicates = heavy_tailed(random, len(_PREDICATES), pool).astype(np.int8)
    for start in range(0, world.predications, _CHUNK):
        size = min(_CHUNK, world.predications - start)
        common, rare = heavy_tailed(random, pool, size), random.integers(pool, size=size)
        chosen = np.where(random.random(size) < 0.75, common, rare)
        yield subjects[chosen], predicates[chosen], objects[chosen], 4
