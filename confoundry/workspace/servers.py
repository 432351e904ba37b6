"""Which Neo4j server a workspace uses, if any, and keeping it at the current release."""

import os
from contextlib import closing
from pathlib import Path

from confoundry import sql
from confoundry.errors import ConfigError
from confoundry.graph.neo4j.address import Address
from confoundry.graph.neo4j.local import LocalServer
from confoundry.graph.schema import GraphTables
from confoundry.workspace.config import Config
from confoundry.workspace.store import Store


def local(store: Store) -> LocalServer:
    return LocalServer(store.folder / "neo4j")


def address(config: Config, store: Store) -> Address | None:
    if config.uri:
        username = os.environ.get("NEO4J_USERNAME", "neo4j")
        return Address(config.uri, username, os.environ.get("NEO4J_PASSWORD"), config.database)
    return local(store).address()


def synchronise(config: Config, store: Store, scratch: Path, *, force: bool = False) -> None:
    if not (found := address(config, store)):
        return
    from confoundry.graph.neo4j import publish
    from confoundry.graph.neo4j.server import Neo4jEngine

    release = store.current()
    with closing(Neo4jEngine(found)) as server, sql.connect(scratch / "spill") as db:
        if not force:
            publish.check_owner(server, store.identity)
        held = None if force else store.release(server.marker().get("release"))
        if held != release:
            old = GraphTables(held.folder) if held else None
            publish.publish(server, db, store.identity, GraphTables(release.folder), old)


def start_local(config: Config, store: Store) -> None:
    if config.uri:
        raise ConfigError(
            f"This workspace uses the server at {config.uri}. To run a local one instead, remove "
            "[graph] from confoundry.toml."
        )
    server = local(store)
    store.current()
    with store.locked() as scratch:
        if not server.has_data:
            _create(server, store, scratch)
        elif not server.address():
            server.start()
        synchronise(config, store, scratch)


def _create(server: LocalServer, store: Store, scratch: Path) -> None:
    from confoundry.graph.neo4j import publish
    from confoundry.graph.neo4j.server import Neo4jEngine

    release = store.current()
    try:
        with sql.connect(scratch / "spill") as db:
            server.create(db, GraphTables(release.folder))
        with closing(Neo4jEngine(server.start())) as engine:
            publish.create_indexes(engine)
            publish.mark(engine, store.identity, release.name)
    except BaseException:
        server.discard()
        raise
