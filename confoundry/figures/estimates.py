"""Figures of an estimate. None of them shows a count of patients from 1 to 4."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from confoundry import disclosure
from confoundry.analysis.arrays import Z
from confoundry.analysis.effects.intervals import Interval
from confoundry.analysis.effects.verdict import MAX_DIFFERENCE
from confoundry.figures.canvas import BLUE, GREY, ORANGE, Picture, drawing, shortened

# Half a printed page, in inches.
_HALF = 3.6
_GROUPS = {"exposed": (BLUE, "-"), "comparator": (ORANGE, "--")}
_BALANCE_ROWS = 10


def forest(ratios: Mapping[str, Interval]) -> Picture:
    """The last one is the answer."""
    with drawing(_HALF * 1.3, 0.8 + 0.45 * len(ratios)) as (picture, axes):
        for row, (estimate, lower, upper) in enumerate(ratios.values()):
            colour = BLUE if row == len(ratios) - 1 else GREY
            axes.plot([lower, upper], [row, row], color=colour, linewidth=2)
            axes.plot(estimate, row, "s", color=colour)
        labels = [
            f"{k}\n{v.estimate:.2f} ({v.lower:.2f} to {v.upper:.2f})" for k, v in ratios.items()
        ]
        axes.set_yticks(range(len(ratios)), labels)
        axes.set(ylim=(len(ratios) - 0.4, -0.6), xlabel="Risk ratio, with its 95% interval")
        axes.spines["left"].set_visible(False)
        axes.tick_params(left=False)
        _ratio_axis(axes, [bound for each in ratios.values() for bound in each])
    return picture


def balance(table: pd.DataFrame) -> Picture:
    """The covariates that differed most, before weighting or after it."""
    shown = table[~table["rare"]].assign(before=table["before"].abs(), after=table["after"].abs())
    worst = shown.nlargest(3, "after").query("after > 0.01")
    rows = pd.concat([worst, shown.nlargest(_BALANCE_ROWS, "before")])
    rows = rows[~rows.index.duplicated()][:_BALANCE_ROWS].sort_values("before")
    with drawing(_HALF, 3.1) as (picture, axes):
        places = np.arange(len(rows))
        axes.hlines(places, rows["before"], rows["after"], color="#DDDDDD", zorder=0)
        axes.plot(rows["before"], places, "o", color=GREY, markerfacecolor="white", label="Before")
        axes.plot(rows["after"], places, "o", color=BLUE, label="After weighting")
        axes.axvline(MAX_DIFFERENCE, color=GREY, linestyle=":")
        axes.set_yticks(
            places,
            [textwrap.fill(shortened(name, 40), 22) for name in rows["covariate"]],
            fontsize=7.5,
            linespacing=0.9,
        )
        axes.set(xlabel="Standardised difference", ylim=(-0.7, max(len(rows), 1) - 0.3))
        picture.legend(loc="outside upper right", ncols=2, handletextpad=0, columnspacing=1)
    return picture


def overlap(table: pd.DataFrame, names: Sequence[str]) -> Picture:
    with drawing(_HALF, 3.1) as (picture, axes):
        for (group, (colour, dashes)), name in zip(_GROUPS.items(), names, strict=True):
            people = table[group].to_numpy()
            filled = np.flatnonzero(people)
            ends = filled[0] + disclosure.safe_ends(people[filled[0] : filled[-1] + 1])
            edges = np.r_[table["score_from"].iloc[filled[0]], table["score_to"].iloc[ends]]
            density = np.diff(people.cumsum()[ends], prepend=0) / people.sum() / np.diff(edges)
            axes.stairs(density, edges, fill=True, color=colour, alpha=0.15)
            axes.stairs(density, edges, color=colour, linestyle=dashes, label=shortened(name, 18))
        axes.set(xlim=(0, 1), xlabel="Propensity score", ylabel="Density")
        picture.legend(loc="outside upper right", ncols=2)
    return picture


def incidence(table: pd.DataFrame, names: Sequence[str]) -> Picture:
    with drawing(_HALF, 3.1) as (picture, axes):
        for (group, (colour, dashes)), name in zip(_GROUPS.items(), names, strict=True):
            events = np.trim_zeros(table[f"events_{group}"].to_numpy(), "b")
            points = table.iloc[[*disclosure.safe_ends(events), -1]]
            days, risks = np.r_[0, points["day"]], np.r_[0, points[group]]
            axes.plot(days, risks, dashes, color=colour, label=shortened(name, 18))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.set(
            xlim=(0, None), ylim=(0, None), xlabel="Days since starting", ylabel="Weighted risk"
        )
        picture.legend(loc="outside upper right", ncols=2)
    return picture


def undrawn(controls: pd.DataFrame) -> pd.Series:
    counts = controls[["events_exposed", "events_comparator"]]
    return controls["used"] & disclosure.is_small(counts).any(axis=1)


def negative_controls(table: pd.DataFrame, null: tuple[float, float], own: Interval) -> Picture:
    """Outside the shaded band, a ratio is beyond what bias and chance explain."""
    rows = table[table["used"] & ~undrawn(table)]
    error = np.log(own.upper / own.estimate) / Z
    errors = np.linspace(0, 1.15 * max([error, *rows["error"]]), 50)
    with drawing(_HALF, 3.1) as (picture, axes):
        low, high = (np.exp(null[0] + side * Z * np.hypot(null[1], errors)) for side in (-1, 1))
        axes.fill_betweenx(errors, low, high, color=GREY, alpha=0.15, linewidth=0)
        ratios = np.exp(rows["log_ratio"])
        axes.plot(ratios, rows["error"], "o", color=GREY, markersize=4, label="Controls")
        axes.plot(own.estimate, error, "D", color=BLUE, markersize=7, label="The outcome")
        axes.set(ylim=(0, errors[-1]), xlabel="Adjusted risk ratio", ylabel="Standard error")
        _ratio_axis(axes, [own.estimate, *ratios, low[-1], high[-1]])
        picture.legend(loc="outside upper right", ncols=2, handletextpad=0)
    return picture


def reporting_trend(table: pd.DataFrame) -> Picture:
    """Each quarter's reporting odds ratio, where it has a case."""
    rows = table.reset_index(drop=True).query("a > 0")
    with drawing(_HALF * 1.3, 2.2) as (picture, axes):
        axes.vlines(rows.index, rows["ror_lower"], rows["ror_upper"], color=BLUE, alpha=0.4)
        axes.plot(rows.index, rows["ror"], "o", color=BLUE, markersize=4)
        step = 1 + len(table) // 6
        axes.set_xticks(range(len(table))[::step], table["quarter"][::step])
        bounds = [1, *rows["ror_lower"], *rows["ror_upper"]]
        axes.set(yscale="log", xlim=(-0.5, len(table) - 0.5), ylabel="Reporting odds ratio")
        axes.set_ylim(min(bounds) / 1.2, max(bounds) * 1.2)
        axes.axhline(1, color="black", linewidth=0.8)
        _ratio_ticks(axes.yaxis, max(bounds) / min(bounds))
    return picture


def _ratio_axis(axes: Axes, values: Sequence[float]) -> None:
    low, high = max(min(*values, 0.9) / 1.1, 1e-3), min(max(*values, 1.1) * 1.1, 1e3)
    axes.set(xscale="log", xlim=(low, high))
    axes.axvline(1, color="black", linewidth=0.8)
    _ratio_ticks(axes.xaxis, high / low)


def _ratio_ticks(axis: Axis, span: float) -> None:
    steps = (1, 1.25, 1.5, 2, 3, 5, 6, 8) if span < 3 else (1, 2, 5) if span < 200 else (1,)
    axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=50))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())
