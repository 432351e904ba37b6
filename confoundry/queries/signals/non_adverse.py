"""Outcomes that no drug causes within a month: Reps and Aickelin's negatives."""

from confoundry import tables
from confoundry.queries import release
from confoundry.queries.context import Context

_NAMES = (
    r"(?i)^(fh|h/o)\b|\b(history of|family history|congenital|hereditary)\b"
    r"|(\bcancer|carcinoma|sarcoma|melanoma|lymphoma|leuka?emia|malignant (neoplasm|tumou?r))\b"
)
# The chapters for family and past history, cancers and birth defects.
_CODES = {
    "READ": r"1[24]|[BP]|ZV1",
    "ICD9CM": r"1[4-9]\d|20\d|7[45]\d|V1\d",
    "ICD10": r"[CQ]\d|Z8[0-7]",
    "ICD10CM": r"[CQ]\d|Z8[0-7]",
}


def outcomes(context: Context) -> set[int]:
    """Those with such a name or code, and their descendants."""
    release.open_record(context, tables.TERMS)
    coded = " OR ".join(
        f"(system = '{system}' AND regexp_matches(code, '^({start})'))"
        for system, start in _CODES.items()
    )
    found = context.db.execute(
        f"""WITH roots AS (
                SELECT concept FROM concepts WHERE regexp_matches(name, $names)
                UNION SELECT concept FROM terms JOIN links USING (source, term) WHERE {coded})
            FROM roots UNION SELECT descendant FROM descendants SEMI JOIN roots USING (concept)""",
        {"names": _NAMES},
    )
    return {number for (number,) in found.fetchall()}
