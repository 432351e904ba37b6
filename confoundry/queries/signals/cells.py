"""Names, labels and numbers as people type them in a table."""

import unicodedata

import numpy as np
import pandas as pd

from confoundry.errors import SourceError

_POSITIVE = r"1([.,]0+)?(e\+?0+)?|t(rue)?|y(es)?|pos(itive)?( control)?"
_NEGATIVE = r"(0|-1)([.,]0+)?(e\+?0+)?|f(alse)?|no?|neg(ative)?( control)?"
_BLANK = r"|#?n/?a|nan|null|none|<na>|\\n|[-.]"
_EXPONENT = r"(e[+-]?\d+)?"
_SPELLINGS = {
    ".": rf"[+-]?((\d+|[1-9]\d{{0,2}}(,\d{{3}})+)(\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"[+-]?((\d+|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d*)?|,\d+){_EXPONENT}",
}


def folded(name: str) -> str:
    """
    >>> folded(" GI  Bleed. ")
    'gi bleed'
    """
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def one_spelling(names: pd.Series) -> pd.Series:
    """Of the names that are alike when folded, the first stands for all."""
    keys = names.map({name: folded(name) for name in names.unique()})
    return names.groupby(keys).transform("first")


def _filled(column: pd.Series) -> pd.Series:
    text = column.dropna().astype("str").str.strip().str.lower()
    return text[~text.str.fullmatch(_BLANK)]


def _refusal(column: pd.Series, row: object, file: object, problem: str) -> SourceError:
    return SourceError(f"{file} has {str(column[row])[:40]!r} in column {column.name!r}, {problem}")


def labels(column: pd.Series, file: object, positive: str | None = None) -> pd.Series:
    """1, 0, or NaN where blank. `positive` names one of two labels of the user's own."""
    text = _filled(column)
    if positive is not None:
        found = text == positive.strip().lower()
        if not found.any() or text.nunique() > 2:
            values = ", ".join(map(repr, sorted(text.unique())[:5]))
            raise SourceError(
                f"Column {column.name!r} of {file} must have {positive!r} and one other label, "
                f"but has {values}. Correct the file or the name of the positive label."
            )
    else:
        found = text.str.fullmatch(_POSITIVE)
        for row in text.index[~found & ~text.str.fullmatch(_NEGATIVE)]:
            problem = "which is no label. Use 1 and 0 or, in `evaluate`, --positive."
            raise _refusal(column, row, file, problem)
    return found.astype(float).reindex(column.index)


def numbers(column: pd.Series, file: object, *, whole: bool = False) -> pd.Series:
    """NaN where blank. The column has one decimal mark throughout."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    text = _filled(column).str.replace("\u2212", "-")
    text = text.str.replace("(\\d)[ '\u2019\u00a0\u202f](\\d{3})", r"\1\2", regex=True)
    scale = np.where(text.str.contains("%$"), 0.01, 1)
    text = text.str.replace(r"\s*%$", "", regex=True)
    fits = {
        mark: text.str.fullmatch(rf"{each}|[+-]?inf(inity)?") for mark, each in _SPELLINGS.items()
    }
    readings = [
        text.str.replace(",."[mark == ","], "").str.replace(",", ".").astype(float) * scale
        for mark, fit in fits.items()
        if fit.all()
    ]
    if not readings:
        row = text.index[~max(fits.values(), key=pd.Series.sum)][0]
        raise _refusal(column, row, file, "which is no number like the rest. Correct or clear it.")
    if whole:
        readings.sort(key=lambda reading: (reading % 1).any())
    # 1.234 is taken as written, but 1,234 could be either.
    elif len(readings) == 2 and text.str.contains(",").any():
        row = text.index[text.str.contains(",")][0]
        problem = "where the comma could mark decimals or thousands. Save it with a decimal point."
        raise _refusal(column, row, file, problem)
    return readings[0].reindex(column.index)
