"""Split many texts at once into words and the marks between them that matter."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from confoundry import names, sql

Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Any other gap between two words, such as a space, a hyphen or a slash, makes no token.
TEXT_END, PARAGRAPH, STOP, LINE, COLON, COMMA, OPEN, CLOSE, QUERY = MARKS = tuple("\0¶.↵:,[]?")
_SPACE = " "
# Half of an emoji, as a cut string has, cannot be encoded.
_NOT_TEXT = re.compile(f"[{TEXT_END}\ud800-\udfff]")
_LINE_BREAK = re.compile("\r?\r?\n|[\r\v\x85\u2028\u2029]")
_BEFORE_A_DOT = {
    "title": "Dr|Mrs?|Ms|St|vs",
    "abbreviation": r"(?i:[^\W\d]|dr|mrs?|ms|st|approx|hx|pt|etc|mg|tab|neg|abd)",
    "number": r"\w*\d",
    "word": ".+",
}
_WORD = re.compile("|".join(f"({pattern})" for pattern in _BEFORE_A_DOT.values()))


@dataclass(frozen=True)
class Tokens:
    """Token i reads as `keys[codes[i]]`, and spans `start[i]` to `end[i]` of the joined texts."""

    keys: list[str]
    codes: Indices
    start: Indices
    end: Indices
    capitals: Flags
    text_starts: Indices

    def among(self, *keys: str) -> Flags:
        return np.array([key in keys for key in self.keys])[self.codes]


def match_key(name: str) -> str:
    """SQL for the form in which names and text are compared: the name key, without plurals."""
    return rf"regexp_replace({names.name_key(name)}, '(\pL{{3}}[^sui\PL])s\b', '\1', 'g')"


def match_keys(words: Sequence[str]) -> list[str]:
    with sql.connect() as db:
        db.register("words", pa.table({"word": pa.array(words, pa.string())}))
        return [key for (key,) in db.sql(f"SELECT {match_key('word')} FROM words").fetchall()]


def tokenise(texts: Sequence[str]) -> Tokens:
    joined = TEXT_END + TEXT_END.join(_NOT_TEXT.sub(" ", text) for text in texts) + TEXT_END
    cuts, pieces = _cut(joined)
    # Pieces alternate between gaps and words, and start and end with a gap.
    gaps, words = (pieces[first::2].dictionary_encode() for first in (0, 1))
    spellings = words.dictionary.to_pylist()
    word = words.indices.to_numpy().astype(np.int64)
    marks = _marks(gaps.dictionary.to_pylist(), gaps.indices.to_numpy(), spellings, word)

    codes = np.empty(len(pieces), np.int64)
    codes[0::2], codes[1::2] = marks, word + len(MARKS)
    capitals = np.array([False] * len(MARKS) + [each.rstrip("s").isupper() for each in spellings])
    kept = np.flatnonzero(codes >= 0)
    lengths = np.array([0, *(len(text) + 1 for text in texts)])
    return Tokens(
        keys=[*MARKS, *match_keys(spellings)],
        codes=codes[kept],
        start=cuts[kept],
        end=cuts[kept + 1],
        capitals=capitals[codes[kept]],
        text_starts=1 + lengths.cumsum()[:-1],
    )


@cache
def _is_letter() -> Flags:
    table = np.zeros(sys.maxunicode + 1, bool)
    table[:0x10000] = [unicodedata.category(chr(point))[0] in "LNM" for point in range(0x10000)]
    return table


def _cut(text: str) -> tuple[Indices, pa.Array]:
    """Where words start and end, and the pieces between those places."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    in_word = _is_letter()[points]
    quotes = np.flatnonzero((points[:-2] == ord("'")) | (points[:-2] == 0x2019))
    possessive = (points[quotes + 1] | 0x20 == ord("s")) & ~in_word[quotes + 2]
    in_word[quotes[possessive & in_word[quotes - 1]]] = True
    cuts = np.concatenate([[0], 1 + np.flatnonzero(in_word[1:] != in_word[:-1]), [len(points)]])
    wide = np.flatnonzero(points > 0x7F)
    extra_bytes = np.concatenate(
        [[0], np.searchsorted([0x80, 0x800, 0x10000], points[wide], "right")]
    )
    offsets = cuts + extra_bytes.cumsum()[np.searchsorted(wide, cuts)]
    buffers = pa.py_buffer(offsets), pa.py_buffer(text.encode())
    return cuts, pa.LargeStringArray.from_buffers(len(cuts) - 1, *buffers)


def _marks(gaps: list[str], gap: Indices, spellings: list[str], word: Indices) -> Indices:
    """Each gap's place in `MARKS`, or -1. A full stop or a line break depends on its neighbours."""
    numbers = {mark: number for number, mark in enumerate(MARKS)} | {_SPACE: -1}
    cases = list(product((False, True), _BEFORE_A_DOT))
    readings = np.array([[numbers[_mark(text, *case)] for case in cases] for text in gaps])
    capital = np.array([each[0].isupper() for each in spellings], np.int64)
    sort = np.array([_WORD.fullmatch(each).lastindex - 1 for each in spellings], np.int64)  # type: ignore[union-attr,operator]
    case = len(_BEFORE_A_DOT) * np.append(capital[word], 0) + np.append(0, sort[word])
    return readings[gap, case]


def _mark(gap: str, capital_follows: bool, before: str) -> str:
    if TEXT_END in gap:
        return TEXT_END
    if gap.endswith("?"):
        return QUERY
    if ":" in gap:
        return COLON
    gap = _LINE_BREAK.sub("\n", gap)
    if re.search(r"\n[^\S\n]*\n", gap):
        return PARAGRAPH
    goes_on = before == "abbreviation" or (before == "number" and gap == ".")
    continues = before == "title" or (goes_on and not capital_follows)
    if re.search("[;!?]", gap) or ("." in gap and not continues):
        return STOP
    if "," in gap:
        return COMMA
    if "\n" in gap and (capital_follows or gap.split("\n")[-1].strip()):
        return LINE
    return OPEN if "(" in gap else CLOSE if ")" in gap else _SPACE
