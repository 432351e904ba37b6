"""The `estimate` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from confoundry.cli.options import Folder, Format, Output, Until, app, opened
from confoundry.cli.output import show
from confoundry.errors import QuestionError, choice

_TABLES = ("attrition", "balance", "negative-controls", "incidence", "overlap")
_COLUMNS = {
    "new-user": "drug outcome comparator risk_ratio lower upper calibrated_risk_ratio verdict",
    "cross-sectional": "drug outcome search n_confounders ror beta delta penalised verdict",
}


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


Name = Annotated[str | None, typer.Argument(help="A name, synonym, id, code or concept set.")]


@app.command()
def estimate(
    drug: Name = None,
    outcome: Name = None,
    pairs: Annotated[
        Path | None, _option("FILE", "A table of drug, outcome and perhaps comparator.")
    ] = None,
    comparator: Annotated[
        str | None, _option("DRUG|none", "Default: chosen through the graph. none: non-users.")
    ] = None,
    risk_days: Annotated[int | None, _option("N", "The last day at risk. Default: 365.")] = None,
    risk_start: Annotated[int | None, _option("N", "The first day at risk. Default: 1.")] = None,
    washout_days: Annotated[
        int | None, _option("N", "Days observed before a first use. Default: 365.")
    ] = None,
    lookback_days: Annotated[
        int | None, _option("N", "How far back covariates go. Default: all history.")
    ] = None,
    target: Annotated[
        str | None, _option("NAME", "Whose effect: overlap (default), att or ate.")
    ] = None,
    estimator: Annotated[
        str | None, _option("NAME", "weighting (default), standardisation, aipw or tmle.")
    ] = None,
    folds: Annotated[
        int | None, _option("N", "Cross-fit the outcome model over this many folds.")
    ] = None,
    covariates_from: Annotated[
        str | None, _option("NAME", "graph, records or both (default).")
    ] = None,
    adjust_for: Annotated[
        list[str] | None, _option("CONCEPT", "Always adjust for this. May be repeated.")
    ] = None,
    exclude: Annotated[
        list[str] | None, _option("CONCEPT", "Never adjust for this. May be repeated.")
    ] = None,
    negative_control: Annotated[
        list[str] | None, _option("CONCEPT|none", "Use your own. May be repeated.")
    ] = None,
    negative_controls: Annotated[
        Path | None, _option("FILE", "The same, from a table with the column outcome.")
    ] = None,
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
    seed: Annotated[int | None, _option("N", "For folds, PSI and random covariates.")] = None,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Estimate the drug's effect on the outcome, and say whether it can be trusted."""
    from confoundry.loaders.reading.frames import read_frame
    from confoundry.queries.effects.result import Estimate, NewUserEstimate

    if negative_controls:
        listed = read_frame(negative_controls, ["outcome"])["outcome"].dropna()
        negative_control = [*(negative_control or ()), *listed] or ["none"]
    shown = table and choice("table", table, _TABLES).replace("-", "_")
    if shown and (pairs or "cross" in design.lower()):
        raise QuestionError("--table is for one pair in the new-user design.")
    ask: Any = opened(workspace).estimate
    found = ask(
        drug,
        outcome,
        pairs=pairs,
        comparator=comparator,
        design=design,
        all_variants=all_variants,
        risk_days=risk_days,
        risk_start=risk_start,
        washout_days=washout_days,
        lookback_days=lookback_days,
        target=target,
        estimator=estimator,
        folds=folds,
        covariates_from=covariates_from,
        adjust_for=adjust_for or None,
        exclude=exclude or None,
        negative_controls=negative_control or None,
        per=per,
        search=search,
        n_confounders=n_confounders,
        until=until,
        seed=seed,
    )
    if not isinstance(found, Estimate):
        show(found, format, columns=_COLUMNS[found["design"][0]].split())
        if found["error"].notna().all():
            raise QuestionError(f"No pair could be asked. The first: {found['error'][0]}")
    elif shown:
        show(getattr(found, shown), format, empty=" ".join(found.reasons))
    elif format is not Format.table:
        show(found.to_frame(), format)
    else:
        print(found)
        if isinstance(found, NewUserEstimate):
            print()
            show(found.attrition, format)
