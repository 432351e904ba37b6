"""Read a small table that a user names in a question, such as a list of pairs."""

import difflib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from confoundry import sql, tables
from confoundry.errors import SourceError
from confoundry.loaders.load import Load
from confoundry.loaders.reading.files import File
from confoundry.loaders.reading.table import read_table
from confoundry.loaders.source import Columns, Source

_SHORTEST_LOOKALIKE = 8


def read_frame(
    path: str | os.PathLike[str], required: Sequence[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """Trimmed text in the file's order, with None where blank. A broken row is an error."""
    file = File(Path(path).expanduser())
    if not file.path.is_file():
        raise SourceError(f"{file} is not a file. Check the path.")
    # A title may be any text, so SQL knows the columns by number.
    titles = {f"column_{n}": title for n, title in enumerate(dict.fromkeys([*required, *optional]))}
    needed = len(set(required))
    columns = Columns(tuple(titles)[:needed], tuple(titles)[needed:])
    with tempfile.TemporaryDirectory() as name, sql.connect() as db:
        folder = Path(name)
        source = Source("", "table", file.path.parent, columns=titles)
        load = Load(source, [file], folder, folder, folder, db)
        header = read_table(load, "listed", columns, [file])
        for name in set(columns.optional) - set(header.found):
            check_unmistaken(str(file), titles[name], header.others)
        for reason, row in db.sql(
            f"SELECT reason, row FROM {tables.REJECTED.scan(folder)}"
        ).fetchall():
            raise SourceError(
                f"{file} has a row that cannot be read ({reason}): {row[:80]!r}. Put "
                "quotes around any value that holds the separator."
            )
        rows = db.sql(f"SELECT {', '.join(titles)} FROM listed").fetchall()
    return pd.DataFrame(rows, columns=list(titles.values()), dtype=object)


def check_unmistaken(where: str, title: str, others: Sequence[str]) -> None:
    """An optional column under a longer or misspelt name must not pass for a missing one."""
    for other in others if len(title) >= _SHORTEST_LOOKALIKE else ():
        if title in other.lower() or difflib.get_close_matches(other.lower(), [title], cutoff=0.8):
            raise SourceError(f"{where} has a column {other!r}. Rename it {title!r}, or remove it.")
