"""A user's vocabulary. Rows that share an id are synonyms, and the first gives the name."""

from confoundry import names, tables
from confoundry.loaders.load import Load
from confoundry.loaders.reading.table import read_table
from confoundry.loaders.semantic_types import kind_of
from confoundry.loaders.source import Columns

COLUMNS = Columns(("id", "name"), ("kind", "synonyms"))


def run(load: Load) -> None:
    read_table(load, "term_text", COLUMNS)
    load.keep("sound", "term_text", {"the id or the name is blank": "id ISNULL OR name ISNULL"})
    load.db.execute("CREATE TEMP TABLE listed AS FROM sound")
    coded = names.system_and_code("id", load.source.systems.get("id"), load.source.name)
    load.write(
        tables.TERMS,
        f"""SELECT id AS term, {coded}, arg_min(name, rowid) AS name,
                   {kind_of("string_agg(kind)")} AS kind, 0 AS uses FROM listed GROUP BY id""",
    )
    load.write(
        tables.SYNONYMS,
        """SELECT id AS term, name FROM listed
           UNION SELECT id, trim(unnest(split(synonyms, '|'))) FROM listed""",
    )
