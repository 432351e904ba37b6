"""Commands that make, fill and inspect a workspace."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import confoundry
from confoundry.cli.options import Folder, Format, Output, app, opened
from confoundry.cli.output import show, show_history, show_patients, suggest_next
from confoundry.errors import RefreshError


@app.command()
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Default: confoundry-demo")
    ] = None,
    workspace: Folder = None,
) -> None:
    """Build a simulated workspace and answer a question in it."""
    from confoundry.simulation import DRUG, OUTCOME, write_workspace

    folder = folder or workspace or Path("confoundry-demo")
    truth = write_workspace(folder)
    with opened(folder) as simulated:
        reading = logging.getLogger("confoundry.loaders")
        reading.setLevel(logging.WARNING)
        try:
            simulated.refresh()
        finally:
            reading.setLevel(logging.NOTSET)
        print(f"\nIn a simulated world, does {DRUG} cause {OUTCOME.lower()}?\n")
        print("The simulated literature gives these their roles:\n")
        graph = simulated.dag(DRUG, OUTCOME).to_frame().query("role != 'effect of exposure'")
        show(graph, Format.table, columns=("name", "role", "adjust"))
        report = simulated.report(DRUG, OUTCOME, folder / "report.html")
    print(f"\n{report.estimate}\n\nThe true risk ratio in this simulation is {truth:.2f}.\n")
    print(f"Wrote {folder / 'report.html'}. Open it in a browser.")
    suggest_next(["dag", "celecoxib", "GI bleed"], folder)


@app.command()
def init(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Default: here")] = None,
    open_data: Annotated[
        bool, typer.Option("--open-data", help="List sources that anyone may download.")
    ] = False,
    workspace: Folder = None,
) -> None:
    """Write a commented confoundry.toml."""
    made = confoundry.init(folder or workspace or ".", open_data=open_data)
    print(
        f"Wrote {made.folder / 'confoundry.toml'}. Edit its sources, then run `confoundry refresh`."
    )


@app.command()
def refresh(
    force: Annotated[
        bool,
        typer.Option("--force", help="Read everything again, and accept a source that has shrunk."),
    ] = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Replace another workspace's graph in Neo4j.")
    ] = False,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Load the sources that changed, and switch to a new release."""
    found = opened(workspace)
    try:
        results = found.refresh(force=force, take_over=take_over)
    except RefreshError as error:
        show(error.results, format)
        raise
    show(results, format)
    if format is Format.table:
        show_patients(found.patients(), set(results["source"][results["status"] == "loaded"]))
    suggest_next(["status"], workspace, format)


@app.command()
def rollback(workspace: Folder = None) -> None:
    """Go back to the previous release."""
    print(f"Back at release {opened(workspace).rollback()}.")
    print("The next refresh loads the files as they are then, so mend or restore them first.")


@app.command()
def status(
    steps: Annotated[
        bool, typer.Option("--steps", help="Show the count after each cleaning step.")
    ] = False,
    history: Annotated[
        bool, typer.Option("--history", help="Show every load, with its files and checksums.")
    ] = False,
    patients: Annotated[
        bool, typer.Option("--patients", help="Show people, dates and what was dropped.")
    ] = False,
    workspace: Folder = None,
    format: Output = Format.table,
) -> None:
    """Show what each source gave, and how much of it was linked."""
    found = opened(workspace)
    if history:
        show_history(found.history(), format)
        return
    if patients and format is Format.table:
        show_patients(found.patients(), set(found.status()["source"]))
        return
    rows = found.patients() if patients else found.status(steps=steps)
    if steps or format is not Format.table:
        show(rows, format)
        return
    summary = found.summary()
    size = f"{summary['concepts']:,} concepts, {summary['relationships']:,} relationships"
    print(f"Release {summary['release']}: {size}")
    print(f"Engine: {summary['engine']}\n")
    show(
        rows,
        format,
        columns=("source", "kind", "loaded", "rows_kept", "rows_rejected", "terms", "terms_linked"),
    )
    print("\nThe commonest terms with no CUI and no match in another source:\n")
    show(rows[rows["unlinked"].map(bool)], format, columns=("source", "unlinked"), empty="None.")
    show_patients(found.patients(), set(rows["source"]))
    print("\nLatest changes (--history has all, with files and checksums):\n")
    show(found.history()[:5], format, columns=("time", "source", "status", "rows_kept"))
