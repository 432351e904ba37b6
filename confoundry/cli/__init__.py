"""The command line: parse, call the Python interface, print."""

import sys

from confoundry import progress
from confoundry.cli import (  # noqa: F401 (they add their commands)
    detection,
    neo4j,
    questions,
    searches,
    structure,
    studies,
    workspaces,
)
from confoundry.cli.options import app
from confoundry.errors import ConfoundryError


def main() -> None:
    progress.show()
    try:
        app(prog_name="confoundry")
    except ConfoundryError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error}. Check the path, its permissions and the free disk space.")
