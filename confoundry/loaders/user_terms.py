"""Terms in users' tables, where a thing has a name, an id or both."""

from confoundry import names, tables
from confoundry.loaders.load import Load


def term(column: str) -> str:
    """SQL for the term in the columns `column` and `column_id`."""
    return f"concat({column}_id, '|', {column})"


def is_missing(column: str) -> str:
    return f"{column}_id IS NULL AND coalesce(NOT regexp_matches({column}, '[\\pL\\pN]'), true)"


def uses(load: Load, rows: str, column: str, details: str, numbering: str = "") -> str:
    """A query for each row's term, with its system, code and name, and further `details`.

    Columns with different `numbering` may use the same local id for different things.
    """
    stated = load.source.systems.get(f"{column}_id")
    coded = names.system_and_code(f"{column}_id", stated, load.source.name + numbering)
    return f"SELECT {term(column)} AS term, {coded}, {column} AS name, {details} FROM {rows}"


def write(load: Load, *queries: str, kind: str = "min(kind)") -> None:
    """Write the terms that queries made by `uses` found."""
    load.write(
        tables.TERMS,
        f"""SELECT term, min(system) AS system, min(code) AS code, min(name) AS name,
                   {kind} AS kind, count(*) AS uses
            FROM ({" UNION ALL ".join(queries)}) GROUP BY term""",
    )
