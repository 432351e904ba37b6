"""A connection to any Neo4j server."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import neo4j
import neo4j.exceptions as errors
import neo4j.graph
import pandas as pd
import pyarrow as pa

from confoundry.errors import GraphError, ServerMemoryError, one_line
from confoundry.graph.engine import TIMEOUT_SECONDS, timed_out, to_frame
from confoundry.graph.neo4j.address import Address

# The driver also logs the errors that it raises, which would print each of them twice.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Neo4jEngine:
    def __init__(self, address: Address) -> None:
        self.address = address
        with self._explained():
            self._driver = neo4j.GraphDatabase.driver(
                address.uri,
                auth=(address.username, address.password) if address.password else None,
                connection_timeout=10,
                liveness_check_timeout=10,
                max_transaction_retry_time=10,
                telemetry_disabled=True,
                notifications_min_severity="OFF",
            )

    def run(
        self, query: str, parameters: Mapping[str, object], timeout: float = TIMEOUT_SECONDS
    ) -> pd.DataFrame:
        with self._explained(timeout), self._session(neo4j.READ_ACCESS) as session:
            result = session.run(neo4j.Query(query, timeout=timeout), dict(parameters))
            return to_frame(list(result.keys()), [[_plain(v) for v in row] for row in result])

    def records(self, query: str, /, **parameters: Any) -> list[dict[str, Any]]:
        """The rows of one of our own queries, with the driver's types and no time limit."""
        with self._explained(), self._session(neo4j.READ_ACCESS) as session:
            return [dict(row) for row in session.run(query, parameters)]

    def stream(self, query: str) -> Iterator[pa.Table]:
        with self._explained(), self._session(neo4j.READ_ACCESS) as session:
            result = session.run(query)
            while rows := result.fetch(100_000):
                yield pa.table(list(map(list, zip(*rows, strict=True))), list(result.keys()))

    def write(self, query: str, /, **parameters: Any) -> list[dict[str, Any]]:
        return self.transact(lambda each: [dict(row) for row in each.run(query, parameters)])

    def transact(self, work: Callable[..., Any], *arguments: object) -> Any:
        """Run `work` in one transaction, and again if a cluster changes its leader."""

        def attempt(transaction: neo4j.ManagedTransaction) -> Any:
            try:
                return work(transaction, *arguments)
            except errors.TransientError as error:
                # The driver would try this again too, though it can only fail again.
                if "Memory" in (error.code or ""):
                    raise _refusal(error, 0) from None
                raise

        with self._explained(), self._session(neo4j.WRITE_ACCESS) as session:
            return session.execute_write(attempt)

    def marker(self) -> dict[str, Any]:
        """Whose graph the server holds. `release` is missing while a publish is under way."""
        found = self.records("MATCH (m:ConfoundryRelease) RETURN properties(m) AS marker")
        return found[0]["marker"] if found else {}

    def has_concepts(self) -> bool:
        return bool(self.records("MATCH (c:Concept) RETURN 1 LIMIT 1"))

    def close(self) -> None:
        self._driver.close()

    def _session(self, mode: str) -> neo4j.Session:
        return self._driver.session(
            database=self.address.database,
            default_access_mode=mode,
            bookmark_manager=self._driver.execute_query_bookmark_manager,
        )

    @contextmanager
    def _explained(self, timeout: float = 0) -> Iterator[None]:
        uri = self.address.uri
        try:
            yield
        except errors.AuthError:
            raise GraphError(
                f"Neo4j at {uri} refused the login. Set NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except errors.Neo4jError as error:
            raise _refusal(error, timeout) from None
        except errors.ConfigurationError as error:
            raise GraphError(
                f"{uri} is not a Neo4j address ({one_line(error)}). Correct [graph] uri."
            ) from None
        except (errors.DriverError, OSError) as error:
            raise GraphError(
                f"Neo4j cannot be reached at {uri} ({one_line(error)[:120]}). Start the server or "
                "correct [graph] uri in confoundry.toml; without [graph], the embedded engine "
                "answers."
            ) from None


def _refusal(error: errors.Neo4jError, timeout: float) -> GraphError:
    code, cause = error.code or "", one_line(error.message)
    if "AccessMode" in code:
        return GraphError("The graph is read-only. Change the sources and refresh instead.")
    if "Forbidden" in code:
        return GraphError(f"Neo4j refused ({cause}). Check this login's rights.")
    if "TimedOut" in code and timeout:
        return timed_out(timeout)
    if "Memory" in code:
        return ServerMemoryError(
            "Neo4j has too little memory for this. Narrow it, or give Neo4j more."
        )
    if "DatabaseNotFound" in code:
        return GraphError(f"{cause}. Correct [graph] database in confoundry.toml.")
    if "ClientError.Statement" not in code:
        return GraphError(
            f"Neo4j failed ({cause}). Check its log and its disk space, and try again."
        )
    return GraphError(f"The query failed: {cause}. See docs/graph.md for the schema.")


def _plain(value: object) -> object:
    if type(value) in (str, int, float):
        return value
    if isinstance(value, neo4j.graph.Path):
        steps = zip(value.relationships, value.nodes[1:], strict=True)
        return _plain([value.start_node, *(item for step in steps for item in step)])
    if isinstance(value, neo4j.graph.Relationship):
        return {"type": value.type, **dict(sorted(value.items()))}
    if isinstance(value, neo4j.graph.Node | dict):
        return {key: _plain(item) for key, item in sorted(value.items())}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.to_native() if hasattr(value, "to_native") else value
