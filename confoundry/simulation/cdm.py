"""Write simulated people and their records as OMOP CDM tables."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

_FIRST_CONCEPT_ID = 2_000_000_001


class Concepts(NamedTuple):
    names: object
    is_drug: np.ndarray


class People(NamedTuple):
    enters: np.ndarray
    leaves: np.ndarray
    birth_year: np.ndarray
    female: np.ndarray


class Records(NamedTuple):
    """A person and a concept are places in the other two."""

    person: np.ndarray
    concept: np.ndarray
    date: np.ndarray


def write(folder: Path, concepts: Concepts, people: People, records: Records) -> None:
    folder.mkdir(parents=True, exist_ok=True)

    def table(name: str, **columns: object) -> None:
        pyarrow.csv.write_csv(pa.table(columns), folder / f"{name}.csv")

    ids = _FIRST_CONCEPT_ID + np.arange(len(concepts.is_drug))
    table(
        "concept",
        concept_id=ids,
        concept_name=concepts.names,
        domain_id=np.where(concepts.is_drug, "Drug", "Condition"),
        vocabulary_id=["Simulated"] * len(ids),
        concept_class_id=np.where(concepts.is_drug, "Ingredient", "Clinical Finding"),
        concept_code=ids,
    )
    person_ids = 1 + np.arange(len(people.female))
    table(
        "person",
        person_id=person_ids,
        gender_concept_id=np.where(people.female, 8532, 8507),
        year_of_birth=people.birth_year,
    )
    table(
        "observation_period",
        person_id=person_ids,
        observation_period_start_date=people.enters,
        observation_period_end_date=people.leaves,
    )
    is_drug = concepts.is_drug[records.concept]
    for name, concept, date, rows in (
        ("drug_exposure", "drug_concept_id", "drug_exposure_start_date", is_drug),
        ("condition_occurrence", "condition_concept_id", "condition_start_date", ~is_drug),
    ):
        columns = {concept: ids[records.concept[rows]], date: records.date[rows]}
        table(name, person_id=person_ids[records.person[rows]], **columns)
