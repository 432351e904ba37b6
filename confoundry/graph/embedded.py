"""The embedded engine, Ladybug: one file per release, opened read-only."""

import glob
import logging
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import ladybug
import pandas as pd
from filelock import FileLock

from confoundry import durable
from confoundry.errors import GraphError, one_line
from confoundry.graph import schema
from confoundry.graph.engine import TIMEOUT_SECONDS, timed_out, to_frame

log = logging.getLogger(__name__)

_FILE = "graph.lbug"
_BUFFER_BYTES = 4 << 30
# Ladybug reserves this much address space. Its default of 8 TB runs out after a dozen databases.
_MAX_BYTES = 1 << 37
_COMMENT_OR_TEXT = re.compile(
    r"""//[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`""", re.S
)
# A read-only database still lets statements such as COPY TO and EXPORT write files.
_READING = re.compile(
    r"\s*(MATCH|OPTIONAL|WITH|UNWIND|RETURN|CALL|EXPLAIN|PROFILE)\b[^;]*[;\s]*", re.I
)
# Ladybug would end such a path at 30 steps, and say nothing.
_ENDLESS_PATH = re.compile(r"-\s*\[[^]*{]*\*(?![^](]*\.\.\s*\d|[^](.]*\d\s*[]({])")
_FILE_WRITING = re.compile(r"\s*(EXPLAIN|PROFILE)\s+(?!MATCH|OPTIONAL|WITH|UNWIND|RETURN)", re.I)


def build(graph: schema.GraphTables, release: str, into: Path | None = None) -> None:
    """Write the file beside the graph's tables, or `into` another folder."""
    folder = into or graph.folder
    try:
        with _open(folder, read_only=False) as database, ladybug.Connection(database) as run:
            # Otherwise each table waits for the disk.
            run.execute("BEGIN TRANSACTION")
            run.execute(f"CREATE NODE TABLE Concept ({_columns(schema.CONCEPT)}, PRIMARY KEY (id))")
            run.execute("CREATE NODE TABLE ConfoundryRelease (release STRING PRIMARY KEY)")
            run.execute("CREATE (:ConfoundryRelease {release: $release})", {"release": release})
            for name, properties in schema.RELATIONSHIPS.items():
                run.execute(
                    f"CREATE REL TABLE {name} (FROM Concept TO Concept, {_columns(properties)})"
                )
            run.execute("COMMIT")
            columns = ", ".join(schema.CONCEPT)
            run.execute(f"COPY Concept FROM (LOAD FROM {_files(graph.concepts)} RETURN {columns})")
            for name in graph.present():
                run.execute(f"COPY {name} FROM {_files(graph.relationships(name))}")
    except RuntimeError as error:
        raise GraphError(
            f"The embedded graph could not be built ({one_line(error)}). Check the free disk "
            "space and memory, then refresh again."
        ) from None


def _opened(folder: Path) -> ladybug.Database:
    # Ladybug would take an empty file for an empty graph.
    if not (folder / _FILE).stat().st_size:
        raise OSError(f"{folder / _FILE} is empty")
    return _open(folder, read_only=True)


def _rebuilt(folder: Path) -> ladybug.Database:
    """The tables are the record, so a file that is lost or from another Ladybug is made again."""
    try:
        with FileLock(folder / "graph.lock"):
            # Another reader may have done it meanwhile.
            with suppress(OSError, RuntimeError):
                return _opened(folder)
            log.info("Building the graph again from the stored tables")
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                build(schema.GraphTables(folder), folder.name, draft := Path(scratch))
                durable.flush(draft / _FILE)
                (draft / _FILE).replace(folder / _FILE)
        return _opened(folder)
    except (OSError, RuntimeError) as error:
        raise GraphError(
            f"The embedded graph cannot be opened or built again ({one_line(error)}). Have someone "
            "who may write to the workspace run `confoundry refresh --force`."
        ) from None


def _open(folder: Path, *, read_only: bool) -> ladybug.Database:
    return ladybug.Database(
        folder / _FILE, buffer_pool_size=_BUFFER_BYTES, max_db_size=_MAX_BYTES, read_only=read_only
    )


def _columns(properties: Mapping[str, str]) -> str:
    return ", ".join(
        f"{name} {kind.replace('VARCHAR', 'STRING').replace('BIGINT', 'INT64')}"
        for name, kind in properties.items()
    )


def _files(folder: Path) -> str:
    pattern = f"{glob.escape(folder.as_posix())}/*.parquet"
    return "'" + pattern.replace("\\", "\\\\").replace("'", "\\'") + "'"


class EmbeddedEngine:
    def __init__(self, folder: Path) -> None:
        try:
            self._database = _opened(folder)
        except (OSError, RuntimeError):
            self._database = _rebuilt(folder)

    def run(
        self, query: str, parameters: Mapping[str, object], timeout: float = TIMEOUT_SECONDS
    ) -> pd.DataFrame:
        code = _COMMENT_OR_TEXT.sub(" ", query)
        if not _READING.fullmatch(code) or _FILE_WRITING.match(code):
            raise GraphError(
                "The graph is read-only. Give one statement that starts with MATCH, WITH, UNWIND "
                "or RETURN."
            )
        if _ENDLESS_PATH.search(code):
            raise GraphError(
                "The embedded engine follows a path for at most 30 steps. Give it an upper bound, "
                "as in [:ISA*1..10], or run `confoundry neo4j start`."
            )
        with ladybug.Connection(self._database) as connection:
            connection.set_query_timeout(int(timeout * 1000))
            try:
                result: Any = connection.execute(query, dict(parameters))
            except RuntimeError as error:
                raise _explain(error, timeout) from None
            rows = [[_plain(value) for value in row] for row in result.get_all()]
            return to_frame(result.get_column_names(), rows)

    def close(self) -> None:
        self._database.close()


def _explain(error: RuntimeError, timeout: float) -> GraphError:
    if "read-only" in str(error):
        return GraphError("The graph is read-only. Change the sources and refresh instead.")
    if "Interrupted" in str(error):
        return timed_out(timeout)
    if "buffer pool is full" in str(error):
        return GraphError("The query needs too much memory. Narrow it, or add a LIMIT.")
    return GraphError(f"The query failed: {one_line(error)}. See docs/graph.md for the schema.")


def _plain(value: Any) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_RELS" in value:
        nodes, steps = value["_NODES"], value["_RELS"]
        if len(nodes) <= len(steps):
            return _plain(steps)
        return _plain([nodes[0], *(x for pair in zip(steps, nodes[1:], strict=True) for x in pair)])
    if "_LABEL" in value:
        stored = {k: v for k, v in sorted(value.items()) if k[0] != "_" and v is not None}
        return {"type": value["_LABEL"], **stored} if "_SRC" in value else stored
    return {key: _plain(item) for key, item in sorted(value.items())}
