"""Decide whether each mention is negated, historical, hypothetical or about someone else.

A cue reaches forwards or backwards from where it stands, until a token that ends its reach.
"""

import re
from functools import cache

import numpy as np
import pyarrow as pa

from confoundry.text import cues
from confoundry.text.phrases import Matches, Phrases
from confoundry.text.tokens import (
    CLOSE,
    COLON,
    COMMA,
    LINE,
    MARKS,
    OPEN,
    PARAGRAPH,
    STOP,
    TEXT_END,
    Flags,
    Indices,
    Tokens,
    match_keys,
)

# How many tokens may lie between a mention and a cue that is about one thing.
_NEAR = 5
_FAR = 10**9


def _spelled_out(phrase: str) -> set[str]:
    """
    >>> sorted(_spelled_out("(a|b) c(d|)"))
    ['a c', 'a cd', 'b c', 'b cd']
    """
    # For each open bracket: the spellings of its finished choices, and of the current one.
    stack: list[tuple[set[str], set[str]]] = [(set(), {""})]
    for piece in re.split(r"([(|)])", phrase):
        done, current = stack.pop()
        if piece == "(":
            stack += [(done, current), (set(), {""})]
        elif piece == "|":
            stack.append((done | current, {""}))
        elif piece == ")":
            outer_done, before = stack.pop()
            stack.append((outer_done, {a + b for a in before for b in done | current}))
        else:
            stack.append((done, {text + piece for text in current}))
    return {" ".join(text.split()) for text in stack[0][1]}


@cache
def _matcher(roles: tuple[str, ...]) -> tuple[Phrases, dict[str, Flags]]:
    """The cues in some of the lists, and for each list which of them it holds."""
    ends = f"({'|'.join([STOP, LINE, PARAGRAPH, TEXT_END, CLOSE])})"
    texts = {
        role: {
            text
            for phrase in getattr(cues, role).split(",")
            for text in _spelled_out(phrase.replace("$", ends).replace("&", COMMA))
        }
        for role in roles
    }
    words = sorted({w for each in texts.values() for text in each for w in text.split()} - {*MARKS})
    keys = dict(zip(words, match_keys(words), strict=True))
    listed = {
        role: {" ".join(keys.get(word, word) for word in text.split()) for text in each}
        for role, each in texts.items()
    }
    phrases = sorted(set().union(*listed.values()))
    has_role = {role: np.array([key in each for key in phrases]) for role, each in listed.items()}
    return Phrases(pa.array(phrases)), has_role


class _Text:
    def __init__(self, tokens: Tokens, mentions: Matches) -> None:
        self.tokens, self.mentions = tokens, mentions
        self.colon, self.line = tokens.among(COLON), tokens.among(LINE, COLON)
        self.block = tokens.among(TEXT_END, PARAGRAPH)
        self.stop = self.block | tokens.among(STOP)
        self.item = self.line | tokens.among(COMMA, OPEN, CLOSE)
        # In "migraine without aura", "without" is no cue.
        opened, closed = (np.bincount(at, minlength=len(self.stop)) for at in mentions[1:])
        self.in_mention = (opened - closed).cumsum() > 0


class _Reach:
    """Which mentions one flag's cues apply to. Flags are kept apart, since their cues overlap."""

    def __init__(self, text: "_Text", *roles: str) -> None:
        phrases, self._has_role = _matcher((*roles, "ENDS_ALL", "INERT"))
        self._text = text
        self._mentions = text.mentions
        self._cues = phrases.find(text.tokens, hidden=text.in_mention)
        self.sentence_ends = text.stop | self.at("ENDS_ALL")

    def cues(self, *roles: str) -> Matches:
        wanted = np.any([self._has_role[role] for role in roles], axis=0)
        return self._cues.where(wanted[self._cues.phrase])

    def at(self, *roles: str) -> Flags:
        """The tokens at which cues with these roles start."""
        flags = np.zeros(len(self._text.stop), bool)
        flags[self.cues(*roles).first] = True
        return flags

    def forwards(self, starts: Indices, ends: Flags, most: int = _FAR) -> Flags:
        """Mentions that come after one of `starts`, with none of `ends` in between."""
        first = self._mentions.first
        start = np.append(-_FAR, starts)[np.searchsorted(starts, first, "right")]
        stops = np.flatnonzero(ends)
        return (start > stops[np.searchsorted(stops, first) - 1]) & (first - start <= most)

    def backwards(self, role: str, ends: Flags, most: int = _FAR) -> Flags:
        after, starts = self._mentions.after, self.cues(role).first
        start = np.append(starts, _FAR)[np.searchsorted(starts, after)]
        stops = np.flatnonzero(ends)
        return (start <= stops[np.searchsorted(stops, after)]) & (start - after <= most)

    def along_list(self, role: str, ends: Flags) -> Flags:
        """To the end of the sentence or, after a colon, down a list of lines."""
        starts = self.cues(role).after
        heads = np.append(self._text.colon, False)[starts]
        in_line = self.forwards(starts[~heads], ends | self._text.line)
        return in_line | self.forwards(starts[heads] + 1, ends | self._text.colon)

    def next_item(self, role: str, ends: Flags) -> Flags:
        return self.forwards(self.cues(role).after, ends | self._text.item, _NEAR)

    def last_item(self, role: str, ends: Flags, most: int = _NEAR) -> Flags:
        return self.backwards(role, ends | self._text.item | self._text.tokens.among("and"), most)

    def section(self, role: str, ends: Flags) -> Flags:
        return self.forwards(self.cues(role).after, ends | self._text.block | self._text.colon)


def assertions(tokens: Tokens, mentions: Matches) -> dict[str, Flags]:
    """The flags of each mention, which must lie within one text."""
    text = _Text(tokens, mentions)
    return {
        "negated": _negated(text),
        "historical": _historical(text),
        "hypothetical": _hypothetical(text),
        "other_person": _other_person(text),
    }


def _negated(text: _Text) -> Flags:
    forward = ("NEGATES", "NEGATES_NEXT", "NEGATES_ADJACENT")
    reach = _Reach(text, *forward, "NEGATED", "LIST_NEGATED", "AFFIRMED", "ENDS_NEGATION")
    ends = reach.sentence_ends | reach.at("ENDS_NEGATION")
    return (
        reach.along_list("NEGATES", ends)
        | reach.next_item("NEGATES_NEXT", ends)
        | reach.forwards(reach.cues("NEGATES_ADJACENT").after, ends, 0)
        | reach.last_item("NEGATED", ends)
        | reach.backwards("LIST_NEGATED", ends | text.line)
    ) & ~reach.last_item("AFFIRMED", ends, 0)


def _hypothetical(text: _Text) -> Flags:
    reach = _Reach(text, "SUPPOSES", "SUPPOSES_NEXT", "SUPPOSED", "ENDS_SUPPOSITION")
    ends = reach.sentence_ends | reach.at("ENDS_SUPPOSITION")
    return (
        reach.along_list("SUPPOSES", ends)
        | reach.next_item("SUPPOSES_NEXT", ends)
        | reach.last_item("SUPPOSED", ends, 0)
    )


def _other_person(text: _Text) -> Flags:
    reach = _Reach(text, "OTHERS", "OTHERS_BEFORE", "OTHERS_SECTION", "ENDS_OTHERS")
    ends = reach.sentence_ends | reach.at("ENDS_OTHERS")
    return (
        reach.along_list("OTHERS", ends)
        | reach.backwards("OTHERS_BEFORE", ends | text.line, 2 * _NEAR)
        | reach.section("OTHERS_SECTION", text.tokens.among("patient", "pt"))
    )


def _historical(text: _Text) -> Flags:
    roles = ("RECALLS", "RECALLS_NEXT", "RECALLED", "RECALLS_SECTION", "ENDS_RECOLLECTION")
    reach = _Reach(text, *roles)
    ends = reach.sentence_ends | reach.at("ENDS_RECOLLECTION")
    return (
        reach.along_list("RECALLS", ends)
        | reach.next_item("RECALLS_NEXT", ends)
        | reach.last_item("RECALLED", ends)
        | reach.section("RECALLS_SECTION", reach.at("ENDS_ALL"))
    )
