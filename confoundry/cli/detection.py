"""Commands that look for safety signals."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from confoundry.cli.options import Folder, Format, Output, Seed, app, opened
from confoundry.cli.output import filled, flags_set, show, warn
from confoundry.errors import QuestionError

if TYPE_CHECKING:
    import pandas as pd

_TABLE_ROWS, _MOST_ROWS = 25, 500_000
_EACH = "A name, id, code or concept set. Left out, or *: each of them."
Drug = Annotated[str | None, typer.Argument(help=_EACH)]
Outcome = Annotated[str | None, typer.Argument(help=_EACH)]
Rows = Annotated[
    int | None,
    typer.Option(
        "--limit",
        min=0,
        metavar="N",
        help="At most N rows; 0 for all. A table shows 25 by default.",
    ),
]
Source = Annotated[
    str | None, typer.Option(metavar="faers|notes", help="Default: FAERS, if it is loaded.")
]
_PAIR = ("drug", "outcome")
_PERFORMANCE = ("n", "auroc", "auroc_lower", "auroc_upper", "partial_auc", "delong_p")


def _names(*given: str | None) -> list[str | None]:
    return [None if name in ("*", "") else name for name in given]


def _limit(limit: int | None, format: Format) -> int:
    """One more than will be printed, unless the user set it, so that a cut can be told."""
    if limit is None and format is Format.table:
        return _TABLE_ROWS + 1
    return min(limit or _MOST_ROWS + 1, _MOST_ROWS + 1)


def _show(
    rows: "pd.DataFrame", limit: int | None, format: Format, columns: tuple[str, ...], empty: str
) -> None:
    if len(rows) > _MOST_ROWS:
        raise QuestionError(
            f"That is more than {_MOST_ROWS:,} rows. Ask for fewer, or ask from Python."
        )
    cut = limit is None and format is Format.table and len(rows) > _TABLE_ROWS
    show(rows[:_TABLE_ROWS] if cut else rows, format, columns=filled(rows, columns), empty=empty)
    if cut:
        warn(f"These are the first {_TABLE_ROWS} rows. --limit 0 shows all.")


@app.command()
def signals(
    drug: Drug = None,
    outcome: Outcome = None,
    source: Source = None,
    per: Annotated[
        str | None, typer.Option(metavar="patient|note", help="In notes, what a case is.")
    ] = None,
    strata: Annotated[
        list[str] | None, typer.Option(metavar="age,sex,year", help="Pool over any of these.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="age|sex|year|quarter", help="A row for each.")
    ] = None,
    adjust: Annotated[
        bool, typer.Option("--adjust", help="Add an ROR adjusted for the graph's confounders.")
    ] = False,
    covariate: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Adjust for this too. Repeatable.")
    ] = None,
    min_cases: Annotated[int, typer.Option(min=1, metavar="N", help="Leave out rarer pairs.")] = 1,
    fdr: Annotated[
        float | None, typer.Option(metavar="Q", help="Keep what passes this false-discovery rate.")
    ] = None,
    limit: Rows = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Measure disproportionality in FAERS or notes: ROR, PRR, IC and EBGM."""
    limit = (limit or 0) if by else limit
    found = opened(workspace).signals(
        *_names(drug, outcome),
        source=source,
        per=per,
        strata=strata or (),
        by=by,
        adjust=adjust,
        covariates=covariate or (),
        min_cases=min_cases,
        fdr=fdr,
        limit=_limit(limit, format),
    )
    if format is Format.table:
        found["note"] = flags_set(found[["indication", "withheld"]])
    first = (by.lower(),) if by else _PAIR
    if adjust or covariate:
        rest = ("adjusted_ror", "adjusted_ror_lower", "adjusted_ror_upper", "adjusted_for")
        columns = (*first, "a", "ror", *rest, "note")
    else:
        rest = ("prr", "ic_lower", "ebgm", "cumulative_ic_lower" if by else "q")
        columns = (*first, "a", "ror", "ror_lower", "ror_upper", *rest, "note")
    _show(found, limit, format, columns, "No pair passes.")


@app.command()
def embeddings(
    drug: Drug = None,
    outcome: Outcome = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="aer2vec (the default on FAERS), sgns, earp-directional (on notes) or "
            "earp-proximity.",
        ),
    ] = None,
    source: Source = None,
    dimensions: Annotated[int, typer.Option(metavar="N", help="The vectors' length.")] = 200,
    window: Annotated[int, typer.Option(metavar="N", help="Mentions on each side.")] = 5,
    negatives: Annotated[int, typer.Option(metavar="N", help="Negative samples.")] = 5,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", help="Default: 5, or more if the data is small.")
    ] = None,
    seed: Seed = 0,
    limit: Rows = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Score pairs with embeddings of reports or notes (Mower et al.). Name a drug or an outcome."""
    found = opened(workspace).embeddings(
        *_names(drug, outcome),
        method=method,
        source=source,
        limit=_limit(limit, format),
        dimensions=dimensions,
        window=window,
        negatives=negatives,
        epochs=epochs,
        seed=seed,
    )
    _show(found, limit, format, (*_PAIR, "score", "score_max", "method"), "No pairs.")


@app.command()
def bradford_hill(
    drug: Drug = None,
    outcome: Outcome = None,
    table: Annotated[
        str, typer.Option("--show", metavar="pairs|performance", help="Which table.")
    ] = "pairs",
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own: drug, outcome, label.")
    ] = None,
    families: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Columns drug and family. Default: shared indications."),
    ] = None,
    seed: Seed = 0,
    limit: Rows = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Score pairs in patients' records by Bradford Hill's considerations (Reps and Aickelin)."""
    found = opened(workspace).bradford_hill(
        *_names(drug, outcome),
        show=table,
        labels=labels,
        families=families,
        seed=seed,
        limit=_limit(limit, format),
    )
    pairs = (*_PAIR, "score", "label", "users", "after", "before", "x1")
    columns = (*pairs, "split", "classifier", *_PERFORMANCE)
    _show(found, limit, format, columns, "No candidate pair can be shown.")


@app.command()
def discover(
    drug: Drug = None,
    outcome: Outcome = None,
    table: Annotated[
        str, typer.Option("--show", metavar="pairs|performance|validation", help="Which table.")
    ] = "pairs",
    classifier: Annotated[
        str, typer.Option(metavar="forest|logistic|svm", help="Which one scores the pairs.")
    ] = "forest",
    evidence_rank: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Train on evidence this strong; 1 is the strongest."),
    ] = None,
    known_until: Annotated[
        int | None, typer.Option(min=1000, metavar="YEAR", help="Train on what was known by then.")
    ] = None,
    min_patients: Annotated[
        int, typer.Option(min=5, metavar="N", help="Leave out rarer drugs and disorders.")
    ] = 5,
    threshold: Annotated[float, typer.Option(metavar="X", help="The lowest score to keep.")] = 0.7,
    min_reports: Annotated[int, typer.Option(min=0, metavar="N", help="FAERS cases needed.")] = 2,
    min_citations: Annotated[int, typer.Option(min=0, metavar="N", help="Papers needed.")] = 2,
    seed: Seed = 0,
    limit: Rows = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Rank new drug-outcome pairs, with their support from every source (Wang et al.)."""
    found = opened(workspace).discover(
        *_names(drug, outcome),
        show=table,
        classifier=classifier,
        evidence_rank=evidence_rank,
        known_until=known_until,
        min_patients=min_patients,
        threshold=threshold,
        min_reports=min_reports,
        min_citations=min_citations,
        seed=seed,
        limit=_limit(limit, format),
    )
    support = ("faers_cases", "medline_citations", "literature_citations", "patients", "knowledge")
    tested = ("split", "classifier", "features", *_PERFORMANCE)
    columns = (*_PAIR, "score", *support, *tested, "step", "pairs", "weaker", "later", "ppv")
    empty = "No new pair passes. Try a lower --min-reports, --min-citations or --threshold."
    _show(found, limit, format, columns, empty)
