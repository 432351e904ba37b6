"""A connection to any Neo4j server."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import neo4j
import neo4j.exceptions as errors
import neo4j.graph
import pandas as pd

from confoundry.errors import GraphError, one_line
from confoundry.graph.engine import TIMEOUT_SECONDS, to_frame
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
                telemetry_disabled=True,
                notifications_min_severity="OFF",
            )

    def run(self, query: str, parameters: Mapping[str, object]) -> pd.DataFrame:
        with self._explained(), self._session(neo4j.READ_ACCESS) as session:
            result = session.run(neo4j.Query(query, timeout=TIMEOUT_SECONDS), dict(parameters))
            return to_frame(list(result.keys()), [[_plain(v) for v in row] for row in result])

    def write(self, query: str, **parameters: Any) -> None:
        with self._explained(), self._session(neo4j.WRITE_ACCESS) as session:
            session.run(query, parameters).consume()

    def marker(self) -> dict[str, str]:
        """Whose graph the server holds. `release` is missing while a publish is under way."""
        found = self.run("MATCH (marker:ConfoundryRelease) RETURN marker", {})["marker"]
        return found.iloc[0] if len(found) else {}

    def close(self) -> None:
        self._driver.close()

    def _session(self, mode: str) -> neo4j.Session:
        return self._driver.session(
            database=self.address.database,
            default_access_mode=mode,
            bookmark_manager=self._driver.execute_query_bookmark_manager,
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        uri = self.address.uri
        try:
            yield
        except errors.AuthError:
            raise GraphError(
                f"Neo4j at {uri} refused the login. Set NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except errors.Neo4jError as error:
            raise GraphError(_refusal(error)) from None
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


def _refusal(error: errors.Neo4jError) -> str:
    code = error.code or ""
    if "AccessMode" in code or "Forbidden" in code:
        return "The graph is read-only. Change the sources and refresh instead."
    if "TimedOut" in code:
        return f"The query ran past {TIMEOUT_SECONDS} s. Narrow it or add a LIMIT."
    if "DatabaseNotFound" in code:
        return f"{one_line(error.message)}. Correct [graph] database in confoundry.toml."
    return f"The query failed: {one_line(error.message)}. See docs/graph.md for the schema."


def _plain(value: object) -> object:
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
