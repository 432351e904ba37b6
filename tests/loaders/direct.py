"""Run a loader by itself, which is many times faster than a refresh."""

from confoundry import sql
from confoundry.loaders import LOADERS
from confoundry.loaders.load import Load
from confoundry.loaders.reading import files
from confoundry.loaders.source import Source


def load(folder, kind, contents, **options):
    data, *work = folders = [folder / name for name in ("data", "load", "scratch", "cache")]
    for each in folders:
        each.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (data / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    loaded = Load(Source("s", kind, data, **options), files.find(["."], data), *work, sql.connect())
    LOADERS[kind].run(loaded)
    loaded.check()
    return loaded


def rows(loaded, table, columns):
    return loaded.db.sql(
        f"SELECT {columns} FROM {table.scan(loaded.folder)} ORDER BY ALL"
    ).fetchall()
