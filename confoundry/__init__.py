"""Find what confounds a drug-safety question, and estimate the effect adjusted for it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from confoundry.errors import ConfoundryError
from confoundry.version import __version__

if TYPE_CHECKING:
    from confoundry.api.connection import Connection
    from confoundry.api.workspace import Workspace
    from confoundry.queries.signals.evaluate import evaluate

__all__ = ["ConfoundryError", "__version__", "connect", "evaluate", "init", "open"]


# The imports wait until they are needed, so that `confoundry --help` is instant.
def open(folder: str | os.PathLike[str] = ".") -> "Workspace":
    """The workspace in `folder`."""
    from confoundry.api.workspace import Workspace

    return Workspace(folder)


def connect(
    uri: str, username: str | None = None, password: str | None = None, database: str | None = None
) -> "Connection":
    """A published graph. The login defaults to NEO4J_USERNAME and NEO4J_PASSWORD."""
    from confoundry.api.connection import Connection
    from confoundry.graph.neo4j.address import Address

    return Connection(Address.of(uri, username, password, database))


def init(folder: str | os.PathLike[str] = ".", *, open_data: bool = False) -> "Workspace":
    """Write a commented `confoundry.toml`, or with `open_data` one that lists open downloads."""
    from confoundry.workspace import config

    config.init(Path(folder).expanduser(), open_data=open_data)
    return open(folder)


def __getattr__(name: str) -> object:
    if name != "evaluate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from confoundry.queries.signals.evaluate import evaluate

    return evaluate
