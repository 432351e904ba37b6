"""Commands that search the literature by pattern."""

from pathlib import Path
from typing import Annotated

import typer

from confoundry.cli.options import Concept, Folder, Format, Limit, Output, Seed, Until, app, opened
from confoundry.cli.output import NOTHING_FOUND, show, suggest_next

_RANKING = ("name", "score", "drug_citations", "outcome_citations")


@app.command()
def confounders(
    drug: Concept,
    outcome: Concept,
    search: Annotated[
        str,
        typer.Option(
            metavar="combined|exact|psi",
            help="combined weighs all the evidence. exact and psi are Malec et al.'s searches.",
        ),
    ] = "combined",
    limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Rows; 0 for all. Default: 25, or all for exact."),
    ] = None,
    until: Until = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """List what may lead both to the drug and to the outcome."""
    found = opened(workspace).confounders(drug, outcome, search=search, limit=limit, until=until)
    show(
        found,
        format,
        columns=(*_RANKING, *found.columns.intersection(["match"])),
        empty=NOTHING_FOUND,
    )
    suggest_next(["dag", drug, outcome], workspace, format)


@app.command()
def mediators(
    drug: Concept,
    outcome: Concept,
    limit: Limit = 0,
    until: Until = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """List what the drug causes that in turn causes the outcome."""
    found = opened(workspace).mediators(drug, outcome, limit=limit, until=until)
    show(found, format, columns=_RANKING, empty=NOTHING_FOUND)
    suggest_next(["dag", drug, outcome], workspace, format)


@app.command()
def colliders(
    drug: Concept,
    outcome: Concept,
    limit: Limit = 0,
    until: Until = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """List what both the drug and the outcome cause."""
    found = opened(workspace).colliders(drug, outcome, limit=limit, until=until)
    show(found, format, columns=_RANKING, empty=NOTHING_FOUND)
    suggest_next(["dag", drug, outcome], workspace, format)


@app.command()
def pattern(
    name: Annotated[str, typer.Argument(help="One that `confoundry patterns` lists.")],
    drug: Concept,
    outcome: Concept,
    limit: Limit = 0,
    until: Until = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Run a discovery pattern by name."""
    found = opened(workspace).pattern(name, drug, outcome, limit=limit, until=until)
    show(found, format, empty=NOTHING_FOUND)


@app.command()
def patterns(workspace: Folder = None, format: Output = Format.table) -> None:
    """List the discovery patterns, your own among them."""
    show(opened(workspace).patterns(), format)


@app.command()
def infer_patterns(
    pairs: Annotated[Path, typer.Argument(help="A table with the columns drug and outcome.")],
    limit: Limit = 10,
    seed: Seed = 0,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Find the patterns that link example pairs."""
    found = opened(workspace).infer_patterns(pairs, limit=limit, seed=seed)
    show(found, format, empty="No pair shares a neighbour in the loaded literature.")
