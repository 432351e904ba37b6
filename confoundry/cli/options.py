"""The application, and the options that its commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

import confoundry
from confoundry.progress import WIDTH

if TYPE_CHECKING:
    from confoundry.api.workspace import Workspace

_SECTIONS = {
    "Start": "demo init refresh status search",
    "Study a drug and an outcome": "report estimate dag audit confounders evidence",
    "Explore the graph": "mediators colliders pattern patterns infer-patterns rulings causal-graph "
    "similar cooccurrence mentions cypher",
    "Detect signals": "signals embeddings bradford-hill discover compare evaluate",
    "Manage": "rollback neo4j",
}


class _Sections(TyperGroup):
    def format_commands(self, context: Any, formatter: Any) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                helps = (self.commands[name].get_short_help_str(200) for name in names.split())
                formatter.write_dl(
                    [(f"{k:<14}", v) for k, v in zip(names.split(), helps, strict=True)]
                )


app = typer.Typer(
    cls=_Sections,
    context_settings={"max_content_width": WIDTH, "help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Folder = Annotated[
    Path | None,
    typer.Option("--workspace", "-w", metavar="DIR", help="The folder with confoundry.toml."),
]
Output = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print rows.")
]
Limit = Annotated[int, typer.Option(min=0, metavar="N", help="At most this many rows; 0 for all.")]
Until = Annotated[
    int | None,
    typer.Option(min=1000, max=9999, metavar="YEAR", help="Count only papers up to this year."),
]
Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The same seed repeats the answer.")
]
NAMING = "A name, synonym, id, code or concept set."
Concept = Annotated[str, typer.Argument(help=NAMING)]


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(confoundry.__version__)
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    workspace: Folder = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find what confounds a drug-safety question, and estimate the effect adjusted for it.

    New here? Run `confoundry demo`.
    """
    # --workspace may come before the command as well as after it.
    if workspace:
        default = {"workspace": workspace}
        defaults = default | dict.fromkeys(("start", "stop", "status"), default)
        context.default_map = {str(context.invoked_subcommand): defaults}


def opened(folder: Path | None) -> "Workspace":
    workspace = confoundry.open(folder or ".")
    if workspace.simulated:
        typer.echo("Simulated data: nothing here is evidence about real drugs.", err=True)
    return workspace
