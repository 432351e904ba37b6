"""Which Neo4j server a workspace uses, if any, and keeping it at the current release."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from confoundry import sql
from confoundry.errors import ConfigError, GraphError
from confoundry.graph.neo4j.address import Address
from confoundry.graph.neo4j.local import LocalServer
from confoundry.graph.schema import GraphTables
from confoundry.workspace.config import Config
from confoundry.workspace.store import Store

if TYPE_CHECKING:
    from confoundry.graph.neo4j.server import Neo4jEngine

# Past both of these, importing everything again is faster than sending the changes.
LARGE_CHANGE_ROWS = 1_000_000
LARGE_CHANGE_SHARE = 0.15


def local(store: Store) -> LocalServer:
    return LocalServer(store.folder / "neo4j")


def address(config: Config, store: Store) -> Address | None:
    if config.uri:
        return Address.of(config.uri, None, None, config.database)
    return local(store).address()


def start_local(config: Config, store: Store, pages: Mapping[str, bytes]) -> None:
    if config.uri:
        raise ConfigError(
            f"This workspace uses the server at {config.uri}. To run a local one instead, remove "
            "[graph] from confoundry.toml."
        )
    server = local(store)
    store.current()
    with store.locked() as scratch:
        server.home.mkdir(mode=0o700, exist_ok=True)
        server.pages.mkdir(exist_ok=True)
        for name, content in pages.items():
            (server.pages / name).write_bytes(content)
        if not server.state.get("data"):
            _reload(store, scratch)
        elif not server.address():
            server.open()
        synchronise(config, store, scratch)


def stop_local(store: Store) -> None:
    server = local(store)
    server.stop()
    if server.state.get("reopen"):
        server.update(reopen=False)


def synchronise(config: Config, store: Store, scratch: Path, *, take_over: bool = False) -> None:
    if not config.uri and local(store).state.get("reopen"):
        local(store).open()
    if not (found := address(config, store)):
        return
    from confoundry.graph.neo4j import publish
    from confoundry.graph.neo4j.server import Neo4jEngine

    release = store.current().name
    with closing(Neo4jEngine(found)) as server:
        marker = server.marker()
        if not take_over:
            _check_owner(server, marker, store)
        held = marker.get("release") if not take_over else None
        if not (marker or server.has_concepts()):
            held = ""
        elif marker.get("plan") == publish.plan() and "from_release" in marker and not take_over:
            # A publish was cut off. Finishing it leaves the server at a known release.
            held = marker["to_release"]
            _send(server, store, scratch, marker, marker["from_release"], held, marker["done"])
            marker = server.marker()
        if held == release or _send(server, store, scratch, marker, held, release):
            return
    _reload(store, scratch)


def _check_owner(server: "Neo4jEngine", marker: Mapping[str, Any], store: Store) -> None:
    # A copy of a workspace has its identity, but not its later releases.
    release = marker.get("release") or marker.get("to_release")
    is_ours = marker.get("workspace") == store.identity and (not release or store.graph(release))
    if not is_ours and (marker or server.has_concepts()):
        raise GraphError(
            f"Neo4j at {server.address.uri} holds a graph that this workspace did not publish. "
            "Use another server, or replace that graph with `confoundry refresh --take-over`."
        )


def _send(
    server: "Neo4jEngine",
    store: Store,
    scratch: Path,
    seen: dict[str, Any],
    held: str | None,
    release: str,
    done: int = 0,
) -> bool:
    """`held` is "" for an empty server and None for an unknown graph. False: better to reload."""
    from confoundry.graph.neo4j import difference, publish

    found, new = server.address, store.graph(release)
    assert new
    old = GraphTables(scratch / "nothing") if held == "" else store.graph(held)
    name = "local" if found.is_local else f"{found.uri} {found.database}"
    with sql.connect(scratch / "spill") as db:
        steps = difference.steps(db, new, old or server)
        large = max(LARGE_CHANGE_ROWS, LARGE_CHANGE_SHARE * sum(new.counts(db).values()))
        if found.is_local and "release" in seen and sum(step.size for step in steps) > large:
            return False
        store.pin(name, held, release)
        marker = {"workspace": store.identity, "to_release": release, "done": done if old else 0}
        publish.publish(server, db, steps, marker | {"from_release": held if old else None}, seen)
    store.pin(name, release)
    return True


def _reload(store: Store, scratch: Path) -> None:
    from confoundry.graph.neo4j.reload import reload

    release = store.current()
    store.pin("local", *store.pins().get("local", ()), release.name)
    with sql.connect(scratch / "spill") as db:
        reload(local(store), db, GraphTables(release.folder), store.identity)
    store.pin("local", release.name)
