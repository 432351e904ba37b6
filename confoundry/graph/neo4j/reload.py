"""Load a release into the local server with the offline importer, beside the data in use."""

import logging
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from confoundry import sql
from confoundry.errors import GraphError
from confoundry.graph.neo4j import additions, bulk_import, java, publish
from confoundry.graph.neo4j.local import LocalServer
from confoundry.graph.neo4j.server import Neo4jEngine
from confoundry.graph.schema import GraphTables

log = logging.getLogger(__name__)


def reload(server: LocalServer, db: sql.Database, graph: GraphTables, workspace: str) -> None:
    """The new data folder takes over in one step, once it is verified. The server ends open."""
    java.find_java()
    server.home.mkdir(mode=0o700, exist_ok=True)
    old = server.state.get("data")
    if not old:
        server.stop()
    _remove_unused(server)
    try:
        data = _import(server, db, graph)
        added = _take_over(server, old, data) if old else None
        with closing(Neo4jEngine(server.start(data, private=bool(old)))) as engine:
            _verify(engine, graph.counts(db))
            publish.create_indexes(engine)
            if added:
                additions.restore(engine, added)
            publish.mark(engine, {"workspace": workspace, "release": graph.folder.name})
        server.update(data=data, open=not old)
    finally:
        if not server.address():
            server.stop()
        _remove_unused(server)
        if server.state.get("reopen"):
            server.open()


def _import(server: LocalServer, db: sql.Database, graph: GraphTables) -> str:
    log.info("Importing the graph into Neo4j")
    draft, data = server.home / "data-draft", f"data-{secrets.token_hex(4)}"
    bulk_import.prepare(draft)
    with ThreadPoolExecutor(1) as pool:
        login = None if server.state.get("data") else pool.submit(_set_password, server, draft)
        files = bulk_import.write_files(db, graph, draft)
        if login:
            login.result()
    bulk_import.run(draft, files)
    (draft / "data").rename(server.home / data)
    shutil.rmtree(draft)
    return data


def _set_password(server: LocalServer, draft: Path) -> None:
    server.password_file.touch(mode=0o600)
    # Hex, since a password that starts with a dash would be read as an option.
    server.password_file.write_text(secrets.token_hex(16))
    # Read from a file, the password stays out of the process list.
    java.admin(draft, "dbms", "set-initial-password", f"@{server.password_file}")


def _take_over(server: LocalServer, old: str, new: str) -> additions.Additions:
    """Close the old store to users, copy its logins, and return what users added to its graph."""
    server.update(reopen=True)
    with closing(Neo4jEngine(server.start(old, private=True))) as engine:
        added = additions.export(engine)
    server.stop()
    for part in ("databases/system", "transactions/system", "dbms"):
        shutil.copytree(server.home / old / part, server.home / new / part, dirs_exist_ok=True)
    return added


def _verify(engine: Neo4jEngine, expected: dict[str, int]) -> None:
    patterns = {
        name: "(n:Concept)" if name == "Concept" else f"()-[n:{name}]->()" for name in expected
    }
    counts = (f"MATCH {pattern} RETURN count(n) AS n" for pattern in patterns.values())
    found = engine.records(" UNION ALL ".join(counts))
    for (name, count), row in zip(expected.items(), found, strict=True):
        if row["n"] != count:
            raise GraphError(
                f"Neo4j imported {row['n']:,} of {count:,} {name} rows, so that import is not "
                "used. Check the free disk space, then try again."
            )


def _remove_unused(server: LocalServer) -> None:
    for folder in server.home.glob("data-*"):
        if folder.name != server.state.get("data"):
            shutil.rmtree(folder, ignore_errors=True)
