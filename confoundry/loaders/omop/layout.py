"""Which of a source's files hold which OMOP table."""

import re
from collections.abc import Sequence

from confoundry.errors import SourceError
from confoundry.loaders.reading.files import File, named
from confoundry.loaders.reading.table import TABLE_SUFFIX

# Each table's concept column and date column.
EVENTS = {
    "condition_occurrence": ("condition_concept_id", "condition_start_date"),
    "drug_exposure": ("drug_concept_id", "drug_exposure_start_date"),
    "drug_era": ("drug_concept_id", "drug_era_start_date"),
    "procedure_occurrence": ("procedure_concept_id", "procedure_date"),
}
TABLES = (
    *("concept", "concept_synonym", "concept_ancestor", "concept_relationship", "drug_strength"),
    *("person", "observation_period", "death", *EVENTS, "note", "note_nlp"),
)


def find(files: Sequence[File], table: str) -> list[File]:
    """A table in a database, its file, its numbered pieces, or a folder of its name."""
    if in_database := named(files, rf".*\.{table}\.table"):
        if len(in_database) > 1:
            raise SourceError(
                f"There are several {table.upper()} tables: {in_database[0]} and {in_database[1]}. "
                'Choose with schema = "...", or give the path of one database.'
            )
        return in_database
    if whole := named(files, rf"(.*\.)?{table}([._-]?\d+)?{TABLE_SUFFIX}"):
        return whole
    # Between the table's folder and a piece there may be partitions, such as year=2020.
    inside = re.compile(rf"(.*/{table}(\.parquet)?)(/[^/]*=[^/]*)*/[^/]*$", re.IGNORECASE)
    pieces = [
        f for f in named(files, rf"(?!readme|_).*{TABLE_SUFFIX}") if inside.match(_slashed(f))
    ]
    for file in files:
        if pieces and re.search(rf"/{table}/_delta_log/", _slashed(file), re.IGNORECASE):
            raise delta_error(_slashed(file).partition("/_delta_log")[0])
    return pieces


def delta_error(folder: str) -> SourceError:
    return SourceError(
        f"{folder} is a Delta table, whose files also hold rows that were changed or deleted. "
        "Read it from Spark's catalog, with this source's engine and schema, or export it."
    )


def _slashed(file: File) -> str:
    return str(file).replace("\\", "/")
