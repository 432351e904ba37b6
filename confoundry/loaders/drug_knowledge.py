"""A Medi-Span-style table of indications, adverse effects and contraindications."""

from confoundry import sql, tables
from confoundry.errors import SourceError
from confoundry.loaders import user_terms
from confoundry.loaders.load import Load
from confoundry.loaders.reading.dates import date_sql
from confoundry.loaders.reading.table import read_table
from confoundry.loaders.source import Columns

COLUMNS = Columns(
    ("drug", "condition"),
    ("relation", "drug_id", "condition_id", "evidence", "severity", "date"),
)
_MEDI_SPAN_LEVELS = (
    "black box warning",
    "multiple reports and uncontrolled studies",
    "few case reports",
)


def run(load: Load) -> None:
    source = load.source
    read_table(load, "fact_text", COLUMNS)
    has_relations = sql.scalar(load.db, "SELECT count(relation) > 0 FROM fact_text")
    if load.account.kept and not (has_relations or source.relation):
        raise SourceError(
            f"{load.files[0]} has no column 'relation'. Name one under columns, or say what every "
            'row is: relation = "indication", "adverse_effect" or "contraindication".'
        )
    written = f"lower(coalesce(relation, {sql.literal(source.relation or '')}))"
    relation = f"rtrim(regexp_replace({written}, '[ -]+', '_', 'g'), 's')"
    levels = sql.literals(level.lower() for level in source.evidence_levels or _MEDI_SPAN_LEVELS)
    evidence = r"lower(regexp_replace(evidence, '[\s\pZ]+', ' ', 'g'))"
    rank = f"list_position({levels}, {evidence})"
    date = date_sql(load, "fact_text", "date")
    faults = {
        "the drug is blank": user_terms.is_missing("drug"),
        "the condition is blank": user_terms.is_missing("condition"),
        f"the relation is none of {', '.join(tables.RELATIONS)}": (
            f"{relation} NOT IN {sql.literals(tables.RELATIONS)}"
        ),
        "the date cannot be read": f"date NOTNULL AND {date} ISNULL",
    }
    if source.evidence_levels:
        faults["the evidence is not in evidence_levels"] = f"evidence NOTNULL AND {rank} ISNULL"
    load.keep("facts", "fact_text", faults)
    load.write(
        tables.DRUG_FACTS,
        f"""SELECT {user_terms.term("drug")} AS drug, {relation} AS relation,
                   {user_terms.term("condition")} AS condition, {evidence} AS evidence,
                   {rank} AS evidence_rank, lower(severity) AS severity, {date} AS date
            FROM facts""",
    )
    user_terms.write(
        load,
        user_terms.uses(load, "facts", "drug", "'drug' AS kind", "_drug"),
        user_terms.uses(load, "facts", "condition", "'disorder' AS kind", "_condition"),
    )
