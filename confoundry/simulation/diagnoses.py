"""Simulated ICD-9 diagnoses as one long table, in which people have their conditions repeatedly."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from confoundry.simulation import lines
from confoundry.simulation.world import World, heavy_tailed

_CODES = 10_000
_CHUNK = 50_000
_FIRST_DAY, _DAYS = np.datetime64("2000-01-01"), 15 * 365


def write(world: World, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    random = world.random(4)
    codes = pa.array(f"{n:05}" for n in 100 + random.choice(99_900, _CODES, replace=False))
    with (folder / "diagnoses.csv").open("wb") as file:
        file.write(b"patient,date,system,code\n")
        for first in range(0, world.patients, _CHUNK):
            size = min(_CHUNK, world.patients - first)
            # A condition is recorded twice on average, and a few people have very many.
            conditions = random.geometric(2 / world.events_per_patient, size)
            patient = first + np.repeat(np.arange(size), conditions)
            code = heavy_tailed(random, _CODES, len(patient))
            rows = np.repeat(np.arange(len(patient)), random.geometric(0.5, len(patient)))
            dates = _FIRST_DAY + random.integers(_DAYS, size=len(rows))
            lines.write(file, ",", patient[rows], dates, "ICD9", codes.take(code[rows]))
