"""The report: one HTML file that needs no network and no script."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from confoundry import disclosure, durable, tables
from confoundry.analysis.structure.export import COLOURS, OTHER_COLOUR
from confoundry.figures import estimates, files
from confoundry.queries.dossier import Dossier
from confoundry.queries.effects.result import NewUserEstimate
from confoundry.report import answer, methods, sources
from confoundry.version import __version__

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("confoundry.report", "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.tests["simulated"] = lambda pmid: int(pmid) >= tables.FIRST_SIMULATED_PMID
_TEMPLATES.filters["count"] = lambda value: "withheld" if value is None else f"{value:,}"


@dataclass(frozen=True)
class Report:
    """It shows in a notebook. `to_frame` has what each source says."""

    headline: str
    html: str = field(repr=False)
    estimate: NewUserEstimate | None = field(repr=False)
    statements: list[sources.Statement] = field(repr=False)

    def save(self, file: str | os.PathLike[str]) -> None:
        durable.replace(checked(file), self.html)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.statements)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 40em; border: 0"
        return f'<iframe srcdoc="{escape(self.html)}" style="{style}"></iframe>'


def checked(file: str | os.PathLike[str]) -> Path:
    return files.destination(file, files.PAGES)


def render(
    dossier: Dossier, loaded: Sequence[dict[str, Any]], command: str, *, simulated: bool
) -> Report:
    """`loaded` has a row for each source: its `source`, `kind` and when it was `loaded`."""
    estimate, found = dossier.estimate, answer.of(dossier.estimate)
    pictures = {"graph": dossier.graph.plot()}
    if estimate and found.ratio:
        pictures |= {name: draw() for name, draw in estimate.plots().items()}
    if dossier.trend is not None and dossier.reports and dossier.reports["a"]:
        pictures["trend"] = estimates.reporting_trend(dossier.trend)
    said = sources.statements(dossier, found)
    listed, nodes = {row["name"] for row in dossier.covariates}, dossier.graph.concepts
    html = _TEMPLATES.get_template("page.html").render(
        dossier=dossier,
        estimate=estimate,
        answer=found,
        figures={name: Markup(picture.svg(name)) for name, picture in pictures.items()},
        statements=said,
        disagreements=list(sources.disagreements(said, dossier)),
        checks=methods.checks(estimate) if estimate and found.ratio else [],
        attrition=_attrition(estimate.attrition) if estimate else [],
        methods=methods.paragraph(dossier),
        steering=[
            n for n in nodes["name"][nodes["role"] == "cause of exposure"] if n not in listed
        ],
        from_records=[n for n in estimate.covariates if n not in listed] if estimate else [],
        undrawn_controls=estimates.undrawn(estimate.negative_controls).sum()
        if found.ratio and estimate
        else 0,
        colours=COLOURS,
        other_colour=OTHER_COLOUR,
        loaded=loaded,
        command=command,
        simulated=simulated,
        version=__version__,
    )
    return Report(found.headline, html, estimate, said)


def _attrition(table: pd.DataFrame) -> list[tuple[str, int | None, int | None]]:
    groups = (disclosure.safe_steps(table[group].tolist()) for group in ("exposed", "comparator"))
    return list(zip(table["step"], *groups, strict=True))
