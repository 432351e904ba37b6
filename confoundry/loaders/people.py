"""What the patient loaders share: ids, dates and deaths."""

from confoundry import sql, tables
from confoundry.loaders.codes import ROUNDED
from confoundry.loaders.load import Load

UNREADABLE_DATE = "a date is blank or cannot be read"
UNMAPPED = "unmapped (concept 0)"
_NOBODY = r"('NA', 'N/A', 'n/a', '#N/A', 'NULL', 'null', 'NaN', 'nan', '\N')"


def identifier(column: str) -> str:
    """SQL for an id as it was before a data frame added ".0", or R wrote 100000 as 1e+05."""
    return f"""CASE WHEN ends_with({column}, '.0') THEN left({column}, length({column}) - 2)
                    WHEN {column} LIKE '_e+0_' THEN try_cast({column} AS DOUBLE)::BIGINT::VARCHAR
                    ELSE {column} END"""


def id_faults(patient: str) -> dict[str, str]:
    return {
        "the patient is blank": f"{patient} ISNULL OR {patient} IN {_NOBODY}",
        # Rounding makes different patients one.
        "a spreadsheet rounded the patient id": (
            f"contains({patient}, '+') AND {identifier(patient)} SIMILAR TO '{ROUNDED}'"
        ),
    }


def date_faults(date: str) -> dict[str, str]:
    placeholder = f"{date} NOT BETWEEN DATE '1900-01-02' AND DATE '2400-01-01'"
    return {UNREADABLE_DATE: f"{date} ISNULL", "the date is a placeholder": placeholder}


def write_deaths(load: Load, clinical: Load | None = None) -> None:
    """Make each death an event too, so that it can be an outcome."""
    clinical = clinical or load
    dead = f"{tables.PEOPLE.scan(load.folder)} WHERE death_date NOTNULL"
    if deaths := sql.count(clinical.db, dead):
        load.account.figures["deaths"] = deaths
        clinical.write(
            tables.EVENTS, f"SELECT patient, 'death' AS term, death_date AS date FROM {dead}"
        )
        load.write(
            tables.TERMS,
            f"""SELECT 'death' AS term, 'SNOMED' AS system, '419620001' AS code, 'Death' AS name,
                       'disorder' AS kind, {deaths} AS uses""",
        )
