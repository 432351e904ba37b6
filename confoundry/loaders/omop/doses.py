"""The dose of a drug exposure."""

from confoundry.loaders.load import Load
from confoundry.loaders.omop import cdm
from confoundry.loaders.people import identifier

COLUMNS = ("quantity", "days_supply", "effective_drug_dose", "dose_unit_concept_id")


def read_strengths(load: Load) -> None:
    """Make `units` and `strengths`, which `added` reads."""
    unit = "amount_unit_concept_id"
    cdm.read(load, "drug_strength", "drug_concept_id", optional=("amount_value", unit))
    load.db.execute(
        f"""
        CREATE TEMP TABLE units AS
        SELECT {identifier("concept_id")} AS unit_id, min(concept_code) AS unit FROM concept
        WHERE vocabulary_id = 'UCUM' GROUP BY ALL;
        CREATE TEMP TABLE strengths AS
        SELECT {identifier("drug_concept_id")} AS term, min({identifier(unit)}) AS amount_unit,
               min(try_cast(amount_value AS FLOAT)) AS amount
        FROM drug_strength GROUP BY ALL HAVING count(*) = 1
        """
    )


def added(exposures: str) -> str:
    """A query for `exposures` with `dose` and `dose_unit`.

    It is the daily amount where DRUG_STRENGTH gives one ingredient's amount per tablet, and
    otherwise the dose that CDM 5.0 states.
    """
    quantity, days, stated = (
        f"nullif(greatest(try_cast({column} AS FLOAT), 0), 0)" for column in COLUMNS[:3]
    )
    return f"""
        SELECT patient, term, date, coalesce(daily, stated) AS dose,
               if(daily NOTNULL, coalesce(unit, unit_id) || '/day',
                  if(stated NOTNULL, coalesce(unit, unit_id), NULL)) AS dose_unit
        FROM (SELECT patient, term, date, amount * {quantity} / {days} AS daily, {stated} AS stated,
                     if(daily NOTNULL, amount_unit, {identifier(COLUMNS[3])}) AS unit_id
              FROM {exposures} LEFT JOIN strengths USING (term))
        LEFT JOIN units USING (unit_id)"""
