"""Commands for the local Neo4j server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from confoundry.cli.options import Folder, Format, Output, app, opened
from confoundry.cli.output import show

if TYPE_CHECKING:
    import pandas as pd

neo4j = typer.Typer(no_args_is_help=True, help="Run a local Neo4j server that holds the graph.")
app.add_typer(neo4j, name="neo4j")


def _show(server: "pd.DataFrame", format: Format) -> None:
    if format is not Format.table:
        show(server, format)
        return
    # Not as a table, which would fold the addresses.
    for name, value in server.iloc[0].dropna().items():
        print(f"{name.replace('_', ' '):<15}{value}")


@neo4j.command()
def start(workspace: Folder = None, format: Output = Format.table) -> None:
    """Start the server and its Browser. It needs Java 17 or 21, and answers until it is stopped."""
    _show(opened(workspace).start_neo4j(), format)


@neo4j.command()
def stop(workspace: Folder = None, format: Output = Format.table) -> None:
    """Stop the server. The embedded engine answers again."""
    _show(opened(workspace).stop_neo4j(), format)


@neo4j.command()
def status(workspace: Folder = None, format: Output = Format.table) -> None:
    """Show whether the server runs, and how to log in."""
    _show(opened(workspace).neo4j_status(), format)


@neo4j.command()
def browser_files(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the Browser's guide and style, for your own server."""
    from confoundry.queries import browser

    folder.mkdir(parents=True, exist_ok=True)
    for name, content in browser.files().items():
        (folder / name).write_bytes(content)
    print(f"Drop {folder}'s .grass and .zip files on a Neo4j Browser window to use them.")
