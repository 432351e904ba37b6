"""Commands about causal structure."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from confoundry.cli.options import Concept, Folder, Format, Limit, Output, Seed, Until, app, opened
from confoundry.cli.output import NOTHING_FOUND, show, suggest_next
from confoundry.progress import paragraph

if TYPE_CHECKING:
    from confoundry.queries.structure.results import Drawable

_VERDICTS = ("name", "role", "adjust", "reason")

Export = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write the graph as .dagitty, .dot or .graphml."),
]
Size = Annotated[int, typer.Option(min=0, metavar="N", help="Concepts in the graph; 0 for all.")]
Adjustment = Annotated[
    str,
    typer.Option(
        metavar="causes|minimal|optimal",
        help="causes: of either drug or outcome, which allows for gaps in the literature.",
    ),
]
Return = Annotated[float, typer.Option(help="node2vec: below 1, walks tend to step back.")]
Outward = Annotated[float, typer.Option(help="node2vec: below 1, walks tend to move away.")]


@app.command()
def dag(
    drug: Concept,
    outcome: Concept,
    adjustment: Adjustment = "causes",
    limit: Size = 40,
    until: Until = None,
    edges: Annotated[
        bool, typer.Option("--edges", help="List the arrows instead, with those that were cut.")
    ] = False,
    export: Export = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Draw up a causal graph, and say what to adjust for and why."""
    found = opened(workspace).dag(drug, outcome, adjustment=adjustment, limit=limit, until=until)
    if export:
        found.export(export)
    if edges:
        show(found.edges, format, empty=NOTHING_FOUND)
    else:
        show(found.to_frame(), format, columns=_VERDICTS, empty=NOTHING_FOUND)
        if format is Format.table and len(found.cut):
            print("\nArrows that were cut (--edges has their claims):\n")
            show(found.cut, format, columns=("cause", "effect", "cut"))
    _summarise(found, format)
    suggest_next(["report", drug, outcome, "--output", "report.html"], workspace, format)


@app.command()
def audit(
    drug: Concept,
    outcome: Concept,
    covariates: Annotated[
        list[str], typer.Argument(metavar="COVARIATE", help="Concepts, or age or sex.")
    ],
    adjustment: Adjustment = "causes",
    limit: Size = 40,
    until: Until = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Judge your own list of covariates."""
    found = opened(workspace).audit(
        drug, outcome, covariates, adjustment=adjustment, limit=limit, until=until
    )
    show(found, format, columns=_VERDICTS)
    suggest_next(["estimate", drug, outcome], workspace, format)


@app.command()
def rulings(workspace: Folder = None, format: Output = Format.table) -> None:
    """Check the experts' rulings in rulings.csv, and list them."""
    advice = (
        "No rulings. Write them in the workspace's rulings.csv, with the columns subject, "
        "predicate, object, ruling (accept, reject or reverse) and reason."
    )
    show(opened(workspace).rulings(), format, empty=advice)


@app.command()
def causal_graph(
    condition: Concept,
    edges: Annotated[
        str,
        typer.Option(
            metavar="C1..C5",
            help="Causal triples needed. C1: one. C2: two. C3, C4: two or four times the others. "
            "C5: six of any kind.",
        ),
    ] = "C1",
    threshold: Annotated[
        float | None,
        typer.Option(metavar="M", help="How many triples, or times the others, the rule needs."),
    ] = None,
    reduce: Annotated[
        str,
        typer.Option(
            metavar="METHOD",
            help="cooccurrence, word2vec, node2vec-cooccurrence, node2vec-combined, "
            "node2vec-word2vec or none.",
        ),
    ] = "node2vec-cooccurrence",
    size: Annotated[int, typer.Option(metavar="N", help="How many conditions to keep.")] = 25,
    max_path: Annotated[int, typer.Option(metavar="N", help="The longest path, up to 5.")] = 5,
    min_patients: Annotated[
        int, typer.Option(min=0, metavar="N", help="Rarer conditions are not tested.")
    ] = 0,
    p: Return = 1.0,
    q: Outward = 1.0,
    seed: Seed = 0,
    pruned: Annotated[
        bool, typer.Option("--pruned", help="List the edges that patients' records removed.")
    ] = False,
    export: Export = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """List the causal edges around one condition (Nordon et al.)."""
    found = opened(workspace).causal_graph(
        condition,
        edges=edges,
        threshold=threshold,
        reduce=reduce,
        size=size,
        max_path=max_path,
        min_patients=min_patients,
        p=p,
        q=q,
        seed=seed,
    )
    if export:
        found.export(export)
    columns = ("cause", "effect", "patients", "claims")
    show(found.pruned if pruned else found.edges, format, columns=columns, empty="No edges.")
    _summarise(found, format)


@app.command()
def similar(
    concept: Concept,
    method: Annotated[str, typer.Option(metavar="node2vec|word2vec")] = "node2vec",
    any_kind: Annotated[
        bool, typer.Option("--any-kind", help="Not only concepts of the same kind.")
    ] = False,
    limit: Limit = 10,
    p: Return = 1.0,
    q: Outward = 1.0,
    seed: Seed = 0,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """List the concepts that the literature treats most alike."""
    found = opened(workspace).similar(
        concept, method=method, any_kind=any_kind, limit=limit, p=p, q=q, seed=seed
    )
    show(found, format, columns=("name", "kind", "score", "id"))


def _summarise(found: "Drawable", format: Format) -> None:
    stream = sys.stdout if format is Format.table else sys.stderr
    print("", *map(paragraph, found.summary()), sep="\n", file=stream)
