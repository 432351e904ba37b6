"""Commands that judge scores against known answers."""

from pathlib import Path
from typing import Annotated

import typer

import confoundry
from confoundry.cli.options import Folder, Format, Output, Seed, app, opened
from confoundry.cli.output import show

Top = Annotated[int, typer.Option("--k", min=1, metavar="K", help="The K of MAP@K.")]
Specificity = Annotated[
    float, typer.Option(metavar="X", help="The partial AUC runs from this specificity to 1.")
]
UnscoredLast = Annotated[
    bool, typer.Option("--unscored-last", help="Rank pairs with no score last, not leave them out.")
]
Figure = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the ROC curves: .png, .svg or .pdf.")
]
_MEASURES = ("n", "unscored", "auroc", "auprc", "map_at_k", "partial_auc")


@app.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help="A table with a row for each pair.")],
    label: Annotated[str, typer.Option(metavar="COL", help="The column with 1 or 0.")],
    score: Annotated[
        list[str], typer.Option(metavar="COL", help="Higher means positive. Repeatable.")
    ],
    by: Annotated[str | None, typer.Option(metavar="COL", help="Also judge each group.")] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The positive one of two other labels.")
    ] = None,
    k: Top = 10,
    specificity: Specificity = 0.8,
    unscored_last: UnscoredLast = False,
    figure: Figure = None,
    workspace: Annotated[Path | None, typer.Option("--workspace", "-w", hidden=True)] = None,
    format: Output = Format.table,
) -> None:
    """Judge the scores in a file: AUROC, AUPRC, MAP@K, partial AUC and DeLong's test."""
    found = confoundry.evaluate(
        file,
        label=label,
        score=score,
        by=by,
        positive=positive,
        k=k,
        specificity=specificity,
        unscored_last=unscored_last,
        figure=figure,
    )
    show(found, format, columns=("group", "score", *_MEASURES, *["delong_p"][: len(score) - 1]))


@app.command()
def compare(
    reference: Annotated[
        Path, typer.Argument(help="drug, outcome, label; or OHDSI's OMOP or EU-ADR file.")
    ],
    table: Annotated[
        str, typer.Option("--show", metavar="performance|pairs", help="Which table.")
    ] = "performance",
    outcomes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Each outcome's terms: outcome, term.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this one. Repeatable.")
    ] = None,
    by_outcome: Annotated[
        bool, typer.Option("--by-outcome", help="Also judge each outcome, and weight them.")
    ] = False,
    k: Top = 10,
    specificity: Specificity = 0.8,
    unscored_last: UnscoredLast = False,
    figure: Figure = None,
    seed: Seed = 0,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Judge every available method, and their combination, on a reference set."""
    found = opened(workspace).compare(
        reference,
        show=table,
        outcomes=outcomes,
        methods=method or (),
        by_outcome=by_outcome,
        k=k,
        specificity=specificity,
        unscored_last=unscored_last,
        figure=figure,
        seed=seed,
    )
    measures = (*["group"][:by_outcome], "score", *_MEASURES, "delong_p")
    show(found, format, columns=measures if "auroc" in found else list(found.columns[:7]))
