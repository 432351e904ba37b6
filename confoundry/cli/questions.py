"""Commands that ask something of a workspace."""

from pathlib import Path
from typing import Annotated

import typer

from confoundry.cli.options import Concept, Folder, Format, Limit, Output, Until, app, opened
from confoundry.cli.output import filled, flags_set, show


@app.command()
def search(
    text: Annotated[str, typer.Argument(help="Part of a name, or an id or code.")],
    limit: Limit = 25,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Find concepts by name."""
    found = opened(workspace).search(text, limit=limit)
    show(found, format, columns=("name", "kind", "id"), empty="No match. Try fewer letters.")


@app.command()
def evidence(
    subject: Concept,
    object: Concept,
    limit: Annotated[
        int, typer.Option(min=0, metavar="N", help="The newest N of each predicate; 0 for all.")
    ] = 100,
    until: Until = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Show the sentences that link two concepts."""
    found = opened(workspace).evidence(subject, object, limit=limit, until=until)
    show(
        found,
        format,
        columns=filled(found, found.columns),
        empty="No claim runs from the first to the second.",
    )


@app.command()
def cooccurrence(
    first: Concept, second: Concept, workspace: Folder = None, format: Output = Format.table
) -> None:
    """Show whether two concepts go together in patients."""
    columns = (
        "first",
        "second",
        "finding",
        "joint_count",
        "odds_ratio",
        "p",
        "share_first_earlier",
    )
    show(opened(workspace).cooccurrence(first, second), format, columns=columns)


@app.command()
def mentions(
    file: Annotated[Path, typer.Argument(help="One note, as UTF-8 text.")],
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """List the concepts in a note, and which are negated or about someone else."""
    found = opened(workspace).mentions(file)
    if format is Format.table:
        found["status"] = flags_set(found.select_dtypes(bool))
    columns = ("start", "end", "name", "id", "status")
    show(found, format, columns=columns, empty="No name from the loaded sources is in this note.")


@app.command()
def cypher(
    query: Annotated[str, typer.Argument(help="One statement that only reads.")],
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="When to stop it.")] = 120,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Run a read-only Cypher query."""
    show(opened(workspace).cypher(query, timeout=timeout), format)
