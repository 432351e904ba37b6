"""Open the current release for questions, on whichever engine should answer them."""

import logging
import uuid
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from confoundry import sql
from confoundry.errors import GraphError
from confoundry.graph.engine import TIMEOUT_SECONDS, Engine
from confoundry.graph.neo4j.address import Address
from confoundry.graph.schema import PAIRS
from confoundry.tables import PATIENT_VIEWS
from confoundry.workspace.store import Release, Store

if TYPE_CHECKING:
    from confoundry.graph.neo4j.server import Neo4jEngine

log = logging.getLogger(__name__)

_VIEWS = ("concepts", "names", "evidence", "descendants", "dictionary", "notes", "mentions")


class Reader:
    """One release's tables and graph. It is the `Engine` that the queries are given."""

    def __init__(self, store: Store, release: Release, address: Address | None) -> None:
        self.release = release
        self.address = address
        self.db = sql.connect(store.folder / f"spill-{uuid.uuid4().hex}")
        self.db.execute("SET parquet_metadata_cache = true")
        on_spark = sql.is_on_spark(release.folder / "people")
        for view in (*_VIEWS, *(() if on_spark else PATIENT_VIEWS)):
            self.db.execute(f"CREATE VIEW {view} AS FROM {sql.scan(release.folder / view)}")
        self.db.execute(f"CREATE VIEW {PAIRS.name} AS FROM {PAIRS.scan(release.folder)}")

    @cached_property
    def _embedded(self) -> Engine:
        from confoundry.graph.embedded import EmbeddedEngine

        return EmbeddedEngine(self.release.folder)

    @cached_property
    def _server(self) -> "Neo4jEngine | None":
        if not self.address:
            return None
        from confoundry.graph.neo4j.server import Neo4jEngine

        return Neo4jEngine(self.address)

    def run(
        self, query: str, parameters: Mapping[str, object], timeout: float = TIMEOUT_SECONDS
    ) -> pd.DataFrame:
        """A server's answer counts only if it held this whole release before and after."""
        if server := self._server:
            if self._holds(server):
                try:
                    answer = server.run(query, parameters, timeout)
                except GraphError:
                    if self._holds(server):
                        raise
                else:
                    if self._holds(server):
                        return answer
            log.warning(
                "Neo4j at %s does not hold this workspace's current release, so the embedded "
                "engine is answering. `confoundry refresh` publishes it.",
                server.address.uri,
            )
        return self._embedded.run(query, parameters, timeout)

    def check_server(self) -> None:
        """Fail if the configured server cannot be reached. The local one may be down."""
        if self.address and not self.address.is_local and self._server:
            self._holds(self._server)

    def _holds(self, server: "Neo4jEngine") -> bool:
        try:
            return server.marker().get("release") == self.release.name
        except GraphError:
            # A refresh stops the local server to swap its data.
            if server.address.is_local:
                return False
            raise

    def close(self) -> None:
        for name in ("_embedded", "_server"):
            if engine := self.__dict__.pop(name, None):
                engine.close()
        self.db.close()

    def __del__(self) -> None:
        if server := self.__dict__.get("_server"):
            server.close()
