"""The commands that study one drug and one outcome in patients."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

from confoundry.cli.options import NAMING, Concept, Folder, Format, Output, Until, app, opened
from confoundry.cli.output import show, suggest_next, warn
from confoundry.errors import QuestionError, choice
from confoundry.progress import paragraph

_TABLES = ("attrition", "balance", "negative-controls", "incidence", "overlap")
_COLUMNS = {
    "new-user": "drug outcome comparator ratio 95%_interval calibrated verdict",
    "cross-sectional": "drug outcome search n_confounders ror beta delta verdict",
}


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


Name = Annotated[str | None, typer.Argument(help=NAMING)]
Comparator = Annotated[
    str | None, _option("DRUG|none", "Default: chosen through the graph. none: non-users.")
]
RiskDays = Annotated[int | None, _option("N", "The last day at risk. Default: 365.")]
RiskStart = Annotated[int | None, _option("N", "The first day at risk. Default: 1.")]
Washout = Annotated[int | None, _option("N", "Days observed before a first use. Default: 365.")]
Lookback = Annotated[int | None, _option("N", "How far back covariates go. Default: all history.")]
Target = Annotated[str | None, _option("NAME", "Whose effect: overlap (default), att or ate.")]
Estimator = Annotated[
    str | None, _option("NAME", "weighting (default), standardisation, aipw or tmle.")
]
Folds = Annotated[int | None, _option("N", "Cross-fit the outcome model over this many folds.")]
Origin = Annotated[str | None, _option("NAME", "graph, records or both (default).")]
Added = Annotated[list[str] | None, _option("NAME", "Always adjust for this. Repeatable.")]
Excluded = Annotated[list[str] | None, _option("NAME", "Never adjust for this. Repeatable.")]
Control = Annotated[list[str] | None, _option("NAME|none", "One of your own. Repeatable.")]
Controls = Annotated[Path | None, _option("FILE", "The same, from a table's column outcome.")]
Seed = Annotated[int | None, _option("N", "For folds, PSI and random covariates.")]


@app.command()
def estimate(
    context: typer.Context,
    drug: Name = None,
    outcome: Name = None,
    pairs: Annotated[
        Path | None, _option("FILE", "A table of drug, outcome and perhaps comparator.")
    ] = None,
    comparator: Comparator = None,
    risk_days: RiskDays = None,
    risk_start: RiskStart = None,
    washout_days: Washout = None,
    lookback_days: Lookback = None,
    target: Target = None,
    estimator: Estimator = None,
    folds: Folds = None,
    covariates_from: Origin = None,
    adjust_for: Added = None,
    exclude: Excluded = None,
    negative_control: Control = None,
    negative_controls: Controls = None,
    table: Annotated[str | None, _option("NAME", f"Print instead: {', '.join(_TABLES)}.")] = None,
    design: Annotated[
        str, _option("NAME", "new-user (default) or cross-sectional (Malec et al.).")
    ] = "new-user",
    per: Annotated[str | None, _option("note|patient", "Cross-sectional: what is counted.")] = None,
    search: Annotated[
        str | None, _option("NAME", "Cross-sectional: exact (default), psi, combined or random.")
    ] = None,
    n_confounders: Annotated[
        int | None, _option("N", "Cross-sectional: how many. Default: 10.")
    ] = None,
    all_variants: Annotated[
        bool, typer.Option("--all-variants", help="Cross-sectional: each search, with 5 and 10.")
    ] = False,
    until: Until = None,
    seed: Seed = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Estimate a drug's effect, and say whether it can be trusted."""
    from confoundry.queries.effects.result import Estimate, NewUserEstimate

    shown = table and choice("table", table, _TABLES).replace("-", "_")
    if shown and (pairs or "cross" in design.lower()):
        raise QuestionError("--table is for one pair in the new-user design.")
    ask: Any = opened(workspace).estimate
    options = _settings(context) | {"comparator": comparator, "all_variants": all_variants}
    found = ask(drug, outcome, pairs=pairs, design=design, **options)
    if not isinstance(found, Estimate):
        _show_list(found, format)
    elif shown:
        warn("This table may have counts of under five patients. Check it before sharing.")
        show(getattr(found, shown), format, empty=" ".join(found.reasons))
    elif format is not Format.table:
        show(found.to_frame(), format)
    else:
        print(found)
        if isinstance(found, NewUserEstimate) and found.asked:
            print()
            show(found.attrition, format)
            suggest_next(
                found.settings.command("report", found.asked, "--output", "report.html"), workspace
            )


@app.command()
def report(
    context: typer.Context,
    drug: Concept,
    outcome: Concept,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.html", help="Where to write it.")
    ],
    comparator: Comparator = None,
    risk_days: RiskDays = None,
    risk_start: RiskStart = None,
    washout_days: Washout = None,
    lookback_days: Lookback = None,
    target: Target = None,
    estimator: Estimator = None,
    folds: Folds = None,
    covariates_from: Origin = None,
    adjust_for: Added = None,
    exclude: Excluded = None,
    negative_control: Control = None,
    negative_controls: Controls = None,
    seed: Seed = None,
    workspace: Folder = None,
) -> None:
    """Write all the evidence as one page, to read, print or send."""
    found = opened(workspace).report(
        drug, outcome, output, comparator=comparator, **_settings(context)
    )
    reasons = found.estimate.reasons if found.estimate else []
    print(paragraph(" ".join([found.headline, *reasons])))
    print(f"Wrote {output}. Open it in a browser.")


def _settings(context: typer.Context) -> dict[str, Any]:
    """The options that were given, under their names in Python."""
    from confoundry.loaders.reading.frames import read_frame
    from confoundry.queries.effects.settings import DESIGNS

    given = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    if file := given.pop("negative_controls", None):
        given["negative_controls"] = list(read_frame(file, ["outcome"])["outcome"].dropna())
    if named := given.get("negative_control"):
        given["negative_controls"] = [*given.get("negative_controls", ()), *named]
    known = {each.name for design in DESIGNS.values() for each in dataclasses.fields(design)}
    return {name: value for name, value in given.items() if name in known}


def _show_list(rows: Any, format: Format) -> None:
    if format is Format.table:
        calibrated = rows["calibrated_risk_ratio"].notna()
        rows["ratio"], lower, upper = (
            rows[f"calibrated_{name}"].where(calibrated, rows[name]).astype(float)
            for name in ("risk_ratio", "lower", "upper")
        )
        bounds = lower.map("{:.2f}".format) + " to " + upper.map("{:.2f}".format)
        rows["95%_interval"], rows["calibrated"] = bounds.where(lower.notna()), calibrated
    show(rows, format, columns=_COLUMNS[rows["design"][0]].split())
    if rows["error"].notna().all():
        raise QuestionError(f"No pair could be asked. The first: {rows['error'][0]}")
    if format is Format.table:
        warn("--format csv has every column, with each verdict's reasons.")
