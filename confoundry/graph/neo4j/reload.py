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
    old = server.state.get("data")
    if not old:
        server.stop()
    _remove_unused(server)
    try:
        # Taken well before it is compared, since some file systems keep times only to the second.
        written = _written(server)
        data = _import(server, db, graph)
        added = _take_over(server, old, data, written) if old else None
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


def _take_over(
    server: LocalServer, old: str, new: str, written: set[object]
) -> additions.Additions:
    """Close the old store to users, copy its logins, and return what users added to its graph."""
    added = _export_if_idle(server)
    server.update(reopen=True)
    server.stop()
    if added is None or not written or written != _written(server):
        # Someone may have written meanwhile, so read it again where no user can reach it.
        with closing(Neo4jEngine(server.start(old, private=True))) as engine:
            added = additions.export(engine)
        server.stop()
    for part in ("databases/system", "transactions/system", "dbms"):
        shutil.copytree(server.home / old / part, server.home / new / part, dirs_exist_ok=True)
    return added


def _written(server: LocalServer) -> set[object]:
    """The state of the transaction log, which every commit changes before it takes effect."""
    logs = server.home.glob(f"{server.state.get('data')}/transactions/neo4j/neostore.transaction.*")
    return {(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in logs}


def _export_if_idle(server: LocalServer) -> additions.Additions | None:
    """A transaction that is under way may be in the log already, and not yet in the graph."""
    if not (address := server.address()):
        return None
    with closing(Neo4jEngine(address)) as engine:
        under_way = engine.records("SHOW TRANSACTIONS YIELD transactionId")
        return additions.export(engine) if len(under_way) == 1 else None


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
