"""Write a release as the CSV files that Neo4j's offline importer reads.

The importer also takes Parquet, but that needs jars that Neo4j's Maven artifact leaves out.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from confoundry import sql
from confoundry.graph import schema
from confoundry.graph.neo4j import java
from confoundry.graph.schema import GraphTables

_TYPES = {"VARCHAR": "string", "BIGINT": "long", "DOUBLE": "double", "BOOLEAN": "boolean"}
_UNIT_SEPARATOR = 0x1F


def prepare(folder: Path) -> None:
    """Make a Neo4j home for the importer to fill."""
    (folder / "conf").mkdir(parents=True)
    (folder / "conf" / "neo4j.conf").write_text("db.tx_log.preallocate=false\n")


def run(folder: Path, arguments: Sequence[str]) -> None:
    java.admin(folder, "database", "import", "full", *arguments, "--", "neo4j")


def write_files(db: sql.Database, graph: GraphTables, folder: Path) -> list[str]:
    """Return the importer's arguments, which name the files relative to `folder`."""

    def export(name: str, keys: str, properties: Mapping[str, str], rows: Path) -> str:
        columns = ", ".join(_column(key, kind) for key, kind in properties.items())
        target = sql.literal(folder / f"{name}.csv")
        db.execute(f"COPY (SELECT {keys}, {columns} FROM {sql.scan(rows)}) TO {target} (HEADER)")
        return f"{name}.csv"

    labels = f"'Concept' || chr({_UNIT_SEPARATOR}) || upper(kind[1]) || kind[2:]"
    nodes = export("nodes", f'id AS ":ID", {labels} AS ":LABEL"', schema.CONCEPT, graph.concepts)
    arguments = [
        f"--array-delimiter=U+{_UNIT_SEPARATOR:04X}",
        "--multiline-fields=true",
        f"--nodes={nodes}",
    ]
    for name in graph.present():
        ends = 'subject AS ":START_ID", object AS ":END_ID"'
        file = export(name, ends, schema.RELATIONSHIPS[name], graph.relationships(name))
        arguments.append(f"--relationships={name}={file}")
    return arguments


def _column(name: str, kind: str) -> str:
    if kind.endswith("[]"):
        items = f"nullif(array_to_string({name}, chr({_UNIT_SEPARATOR})), '')"
        return f'{items} AS "{name}:{_TYPES[kind[:-2]]}[]"'
    return f'{name} AS "{name}:{_TYPES[kind]}"'
