"""The concepts in one note."""

import pandas as pd
import pyarrow as pa

from confoundry import sql, tables
from confoundry.errors import QuestionError
from confoundry.queries.context import Context
from confoundry.text.mentions import Extractor
from confoundry.text.tokens import tokenise


def mentions(context: Context, note: str) -> pd.DataFrame:
    db = context.db
    if not sql.count(db, "dictionary"):
        raise QuestionError(
            'No source has names to look for. Add one of kind "umls" or "terms", and refresh.'
        )
    # Only names made of the note's own words can match, which spares building the whole matcher.
    db.register("words", pa.table({"word": pa.array(tokenise([note]).keys, pa.string())}))
    entries = db.sql(
        """SELECT *, row_number() OVER (ORDER BY key) - 1 AS entry FROM dictionary
           WHERE key IN (
               SELECT key FROM (SELECT key, unnest(split(key, ' ')) AS word FROM dictionary
                                WHERE split_part(key, ' ', 1) IN (FROM words)
                                    AND split_part(key, ' ', -1) IN (FROM words))
               GROUP BY key HAVING bool_and(word IN (FROM words)))
           ORDER BY key"""
    ).to_arrow_table()
    db.register("entries", entries)
    db.register("found", Extractor(entries).extract([note]))
    return db.sql(
        f"""SELECT start, "end", concept.id, concept.name, {", ".join(tables.ASSERTIONS)}
            FROM found JOIN (SELECT entry, unnest(concepts) AS concept FROM entries) USING (entry)
            ORDER BY start, concept.id"""
    ).df()
