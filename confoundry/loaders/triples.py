"""A user's table of subject, predicate and object."""

from confoundry import tables
from confoundry.loaders import literature, user_terms
from confoundry.loaders.load import Load
from confoundry.loaders.reading.table import read_table, whole_number
from confoundry.loaders.semantic_types import has_kind, kind_of
from confoundry.loaders.source import Columns

COLUMNS = Columns(
    ("subject", "predicate", "object"),
    ("subject_id", "object_id", "subject_type", "object_type", "count", "pmid", "year", "sentence"),
)


def run(load: Load) -> None:
    read_table(load, "triple_text", COLUMNS)
    predicate, pmid = literature.predicate_name("predicate"), literature.pmid_number("pmid")
    count, year = whole_number("count"), whole_number("year")
    load.keep(
        "sound",
        "triple_text",
        {
            "the subject is blank": user_terms.is_missing("subject"),
            "the object is blank": user_terms.is_missing("object"),
            literature.UNKNOWN_PREDICATE: f"NOT {literature.is_predicate(predicate)}",
            "the count is not a whole number above 0": f"count NOTNULL AND ifnull({count}, 0) < 1",
            "the PMID is not one number": f"pmid NOTNULL AND {pmid} IS NULL",
            "the year is not four digits": (
                f"year NOTNULL AND ifnull({year}, 0) // 1000 NOT IN (1, 2)"
            ),
        },
    )
    load.db.execute(
        f"""CREATE TEMP TABLE triples AS
            SELECT * REPLACE ({predicate} AS predicate, {pmid} AS pmid, {year} AS year,
                              coalesce({count}, 1) AS count),
                   if(sentence NOTNULL, row_number() OVER (), NULL) AS sentence_id
            FROM sound"""
    )
    load.write(
        tables.PREDICATIONS,
        f"""SELECT {user_terms.term("subject")} AS subject, predicate,
                   {user_terms.term("object")} AS object, pmid, year, sentence_id, count AS mentions
            FROM triples""",
    )
    literature.write_sentences(
        load, "SELECT sentence_id, sentence FROM triples WHERE sentence NOTNULL"
    )

    # Some extracts list every type ever seen for a name. What mostly gets treated is no drug.
    types = "string_agg(DISTINCT types)"
    treated = f"{has_kind(types, 'disorder')} AND sum(treats) <= 0"
    # Unlike humn and anim, these types are seldom given by mistake.
    group = rf"regexp_matches({types}, '(?i)\b(aggp|grup|mamm|popg)\b')"
    user_terms.write(
        load,
        *(
            user_terms.uses(
                load,
                "triples",
                side,
                f"{side}_type AS types, if(predicate = 'TREATS', {sign} * count, 0) AS treats",
            )
            for side, sign in (("subject", 1), ("object", -1))
        ),
        kind=f"""CASE WHEN {group} THEN 'population' WHEN {treated} THEN 'disorder'
                      ELSE {kind_of(types)} END""",
    )
