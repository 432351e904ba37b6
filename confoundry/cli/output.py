"""Print rows as a table, CSV or JSON."""

import csv
import json
import math
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from confoundry.cli.options import Format
from confoundry.progress import WIDTH, paragraph

if TYPE_CHECKING:
    import pandas as pd

NOTHING_FOUND = "The loaded literature has none. That does not mean that there are none."
_SHORT = 18


def show(
    rows: "pd.DataFrame", format: Format, *, columns: Sequence[str] = (), empty: str = "No rows."
) -> None:
    """`columns` chooses and orders what a table shows. CSV and JSON have everything."""
    records = [{k: _plain(v) for k, v in row.items()} for row in rows.to_dict("records")]
    if format is Format.json:
        print(json.dumps(records, indent=1, default=str))
    elif format is Format.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, rows.columns))
        writer.writerows(map(_csv_cell, record.values()) for record in records)
    elif records:
        _table(
            records,
            columns or sorted(rows.columns, key=lambda name: name == "id" and "name" in rows),
        )
    if not records:
        warn(empty)


def warn(text: str) -> None:
    print(paragraph(text), file=sys.stderr)


def filled(rows: "pd.DataFrame", columns: Iterable[str]) -> list[str]:
    """Those of the columns that have a value."""
    return [name for name in columns if name in rows and rows[name].notna().any()]


def flags_set(flags: "pd.DataFrame") -> list[list[str] | None]:
    """For each row, the names of its true columns."""
    return [list(flags.columns[row]) or None for row in flags.to_numpy()]


def suggest_next(
    command: str | Sequence[str], workspace: Path | None, format: Format = Format.table
) -> None:
    if format is Format.table:
        line = command if isinstance(command, str) else shlex.join(["confoundry", *command])
        where = f" -w {shlex.quote(str(workspace))}" if workspace else ""
        sys.stdout.flush()
        print(f"\nNext: {line}{where}", file=sys.stderr)


def show_history(events: "pd.DataFrame", format: Format) -> None:
    if format is not Format.table or events.empty:
        show(events, format, empty="Nothing has been loaded yet.")
        return
    for event in events.to_dict("records"):
        rows = None if event["rows_kept"] is None else f"{event['rows_kept']:,} rows"
        words = (event["time"], event["source"], event["status"], rows)
        print("  ".join(word for word in words if isinstance(word, str)))
        for line in (*event["files"], event["error"]):
            if isinstance(line, str):
                print(f"    {line}")


def show_patients(profiles: "pd.DataFrame", sources: set[str]) -> None:
    for each in profiles.itertuples():
        if each.source not in sources:
            continue
        notes = f" and {each.notes:,} notes" if each.notes else ""
        dated = isinstance(each.first_date, str)
        dates = f"from {each.first_date} to {each.last_date}" if dated else "with no dates"
        print(f"\n{each.source} (population {each.population})")
        print(f"  {each.people:,} people, {each.events:,} events{notes}, {dates}")
        print(
            f"  {each.share_unmapped:.1%} have no code; {each.share_unlinked:.1%} have no CUI and "
            "no match in another source"
        )
        print(f"  {each.events_outside_observation:,} events outside observation, kept as history")
        for line in (*each.notices, *(f"rows dropped, {text}" for text in each.dropped)):
            print(f"  {line}")


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    if isinstance(value, dict):
        return json.dumps(value, default=str)
    return "" if value is None else str(value)


def _csv_cell(value: Any) -> str:
    # The apostrophe keeps a spreadsheet from running a source's text as a formula.
    text = _text(value)
    return f"'{text}" if re.match(r"[=+@\t\r-]", text) and not _is_number(value) else text


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _table(records: list[dict[str, Any]], columns: Sequence[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in columns:
        cells = [_table_cell(name, record[name]) for record in records]
        numeric = any(_is_number(record[name]) for record in records)
        title = name if len(columns) < 6 or not numeric else name.replace("_", "\n")
        # Only words are wrapped: a number or a short label stays whole.
        whole = numeric or max(map(len, cells)) <= _SHORT
        table.add_column(
            Text(title), justify="right" if numeric else "left", overflow="fold", no_wrap=whole
        )
    for record in records:
        table.add_row(*(Text(_table_cell(name, record[name])) for name in columns))
    Console(width=None if sys.stdout.isatty() else WIDTH).print(table)


def _table_cell(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and value == 0 and re.fullmatch(r"(\w+_)?[pq]", name):
        return "<1e-300"
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:,.0f}"
    if _is_number(value) and not re.search("year|pmid", name):
        return f"{value:,}"
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", _text(value))
