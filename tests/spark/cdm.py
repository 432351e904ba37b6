"""The demo's patients as Parquet, with what real exports add: deaths, doses, gaps and bad rows."""

import shutil

from confoundry import sql
from confoundry.simulation import World, write_workspace

# Spark would read this as a variable, a comment or an escape, if it were not kept as text.
POPULATION = "o'neil \\\\ ${x} --"


def write(folder):
    """A workspace whose last source is `patients`, in data/cdm."""
    write_workspace(folder, World(patients=6_000))
    csv, cdm = folder / "data" / "omop", folder / "data" / "cdm"
    cdm.mkdir()
    db = sql.connect()
    for path in csv.glob("*.csv"):
        db.execute(f"CREATE TABLE {path.stem} AS FROM read_csv({sql.literal(path)})")
    shutil.rmtree(csv)
    db.execute(
        """
        CREATE TABLE death AS
        SELECT person_id::DOUBLE AS person_id,
               strftime(observation_period_end_date - 40, '%Y%m%d') AS death_date
        FROM observation_period WHERE person_id % 50 = 0;
        INSERT INTO observation_period
        SELECT person_id, observation_period_end_date + (person_id % 3)::INT,
               observation_period_end_date + 200 FROM observation_period WHERE person_id % 7 = 0;
        INSERT INTO condition_occurrence
        SELECT person_id + 1000000 * (person_id % 3 = 0)::INT,
               if(person_id % 3 = 1, 0, condition_concept_id),
               if(person_id % 3 = 2, NULL, condition_start_date)
        FROM condition_occurrence WHERE person_id % 400 = 0;
        INSERT INTO drug_exposure SELECT person_id, drug_concept_id, drug_exposure_start_date + 90
        FROM drug_exposure WHERE person_id % 2 = 0;
        CREATE TABLE drug_strength AS
        SELECT concept_id AS drug_concept_id, 200.0 AS amount_value, 8576 AS amount_unit_concept_id
        FROM concept WHERE domain_id = 'Drug';
        """
    )
    queries = {table: f"FROM {table}" for (table,) in db.sql("SHOW TABLES").fetchall()}
    queries["drug_exposure"] = """SELECT *, 30 * (1 + person_id % 2) AS "QUANTITY",
        30 * (person_id % 9 > 0)::INT AS days_supply FROM drug_exposure"""
    del queries["condition_occurrence"]
    for table, query in queries.items():
        db.execute(f"COPY ({query}) TO {sql.literal(cdm / f'{table.upper()}.parquet')}")
    db.execute(
        f"""COPY (SELECT *, person_id % 2 AS half FROM condition_occurrence)
            TO {sql.literal(cdm / "condition_occurrence")} (FORMAT parquet, PARTITION_BY half)"""
    )
    config = folder / "confoundry.toml"
    rest, _, sets = config.read_text().partition("[sources.patients]")
    config.write_text(
        f"{rest}{sets[sets.index('[concept_sets]') :]}\n[sources.patients]\nkind = 'omop'\n"
        f'population = "{POPULATION}"\n'
    )


def copy(original, folder, **keys):
    """The same workspace, with these keys in its source of patients."""
    folder.mkdir(exist_ok=True)
    (folder / "data").symlink_to(original / "data")
    added = "".join(f"{key} = '{value}'\n" for key, value in keys.items())
    (folder / "confoundry.toml").write_text((original / "confoundry.toml").read_text() + added)
    return folder
