"""Undo what spreadsheets and exports do to a table's values."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from confoundry.loaders.reading import limits

NOTE_COLUMNS = ("text", "note_text")
PADDING = " \t\r\n\0\u00a0\u200b\ufeff"
NO_VALUE = ("NA", "N/A", "n/a", "#N/A", "NULL", "Null", "null", "NaN", "nan", "NAN", "\\N", "-")
# Our columns that hold an id, a year or an offset, and never a fraction.
_NEVER_A_FRACTION = re.compile(r"patient|note|start|key_\d+|(pm|.*_)?id|(birth_)?year(_of_birth)?")
_GROUPED = r"^[1-9]\d{0,2}([,.' ]\d{3})+$"
_FORMULA_ERROR = r"^#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|#+)$"


def cleaned(batch: pa.Table, required: Sequence[str]) -> pa.Table:
    """Trim each value, and blank the ones that say that there is none."""
    columns = {}
    for name in batch.column_names[:-1]:
        values = pc.utf8_trim(_unquoted(batch[name].cast(pa.string())), PADDING)
        if name in NOTE_COLUMNS and (pc.max(pc.utf8_length(values)).as_py() or 0) > limits.MAX_NOTE:
            raise limits.too_long(batch["file"][0], "note", limits.MAX_NOTE)
        blanks = pa.array(["", *(() if name in required else NO_VALUE)])
        values = pc.if_else(pc.is_in(values, blanks), None, values)
        columns[name] = _unformatted(values) if _NEVER_A_FRACTION.fullmatch(name) else values
    return pa.table({**columns, "file": batch["file"]})


def _unquoted(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow leaves quotes that follow a space, or the = that keeps a code's zeros in Excel."""
    if not pc.any(pc.ends_with(values, '"')).as_py():
        return values
    return pc.replace_substring_regex(values, '^(?: +|=)"([^"]*)"$', r"\1")


def _unformatted(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Patient 1,001 is patient 1001, and the rows that say #REF! are not all one patient."""
    if pc.all(pc.ascii_is_alnum(ids), min_count=0).as_py():
        return ids
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        ids = pc.utf8_normalize(ids, "NFKC")
    ids = pc.if_else(pc.match_substring_regex(ids, _FORMULA_ERROR), None, ids)
    grouped = pc.match_substring_regex(ids, _GROUPED)
    if not pc.any(grouped).as_py():
        return ids
    return pc.if_else(grouped, pc.replace_substring_regex(ids, r"\D", ""), ids)
