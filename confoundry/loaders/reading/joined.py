"""Read a table whose missing columns are looked up in the files that `join` names."""

from dataclasses import replace

from confoundry import sql
from confoundry.errors import SourceError
from confoundry.loaders import people
from confoundry.loaders.load import Load
from confoundry.loaders.reading import files
from confoundry.loaders.reading.header import Header
from confoundry.loaders.reading.table import data_files, read_table
from confoundry.loaders.source import Columns


def read_joined(load: Load, view: str, columns: Columns) -> Header:
    """As `read_table`. A column comes from the first file that has it."""
    source = load.source
    if not source.join:
        return read_table(load, view, columns)
    keys = {f"key_{number}": title for number, title in enumerate(source.join.values())}
    lookups = [files.find([path], source.root) for path in source.join]
    main = [file for file in data_files(load) if not any(file in each for each in lookups)]
    keyed = replace(source, columns={**source.columns, **keys})
    header = read_table(replace(load, source=keyed), "main", Columns((*keys,), columns.names), main)
    taken, joins = {name: f"main.{name}" for name in header.found if name in columns.names}, ""
    for key, found in zip(keys, lookups, strict=True):
        lacking = tuple(name for name in columns.names if name not in taken)
        lookup = replace(load, source=replace(keyed, only={}))
        before = load.account.kept
        other = read_table(lookup, f"{key}_rows", Columns((key,), lacking), found)
        load.skip(load.account.kept - before, "used only to look up other columns")
        # Code 250.0 is not code 250, but one file may have patient 7 where another has 7.0.
        title = keys[key].lower()
        is_id = title.endswith("id") or title == source.columns.get("patient", "patient").lower()
        same = people.identifier if is_id else str
        load.db.execute(
            f"""CREATE TEMP TABLE {key}_lookup AS
                SELECT DISTINCT * EXCLUDE (file) REPLACE ({same(key)} AS {key})
                FROM {key}_rows WHERE {key} NOTNULL"""
        )
        if sql.count(load.db, f"(SELECT 1 FROM {key}_lookup GROUP BY {key} HAVING count(*) > 1)"):
            raise SourceError(
                f"{found[0]} has rows that share a {keys[key]} and differ, so it cannot be joined "
                "on that column. Name one that identifies its rows."
            )
        taken |= {name: f"{key}_lookup.{name}" for name in lacking if name in other.found}
        header.found |= other.found
        header.others += other.others
        joins += f" LEFT JOIN {key}_lookup ON {key}_lookup.{key} = {same(f'main.{key}')}"
    for name in (*columns.required, *source.columns):
        if name not in taken:
            raise header.missing(main[0], name)
    values = ", ".join(f"{taken.get(name, 'NULL::VARCHAR')} AS {name}" for name in columns.names)
    load.db.execute(f"CREATE VIEW {view} AS SELECT {values}, file FROM main {joins}")
    return header
