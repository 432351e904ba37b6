"""The command line: parse, call the Python interface, print."""

import gc
import sys
from io import TextIOWrapper
from typing import cast

from confoundry import progress
from confoundry.cli import (  # noqa: F401 (they add their commands)
    detection,
    evaluation,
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
    # Imports make objects that last, and searching them for cycles slows every short command.
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        cast(TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="backslashreplace")
    progress.show()
    try:
        app(prog_name="confoundry")
    except ConfoundryError as error:
        sys.exit(progress.message(f"Error: {error}"))
    except OSError as error:
        advice = "Check the path, its permissions and the free disk space."
        sys.exit(progress.message(f"Error: {error}. {advice}"))
    finally:
        # Python would search them all again as it exits.
        gc.freeze()
