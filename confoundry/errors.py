"""Every error that a user can act on. A message names the cause and the next step."""

import difflib
from collections.abc import Iterable
from typing import Any


class ConfoundryError(Exception):
    """The base of every error that Confoundry raises on purpose."""


class ConfigError(ConfoundryError):
    """`confoundry.toml` is missing or has a mistake."""


class SourceError(ConfoundryError):
    """A source's files cannot be loaded."""


class RefreshError(ConfoundryError):
    """Some sources failed and kept their previous data. `results` has a row for every source."""

    def __init__(self, message: str, results: Any) -> None:
        super().__init__(message)
        self.results = results


class WorkspaceError(ConfoundryError):
    """The workspace's stored data is missing, busy or from a newer Confoundry."""


class QuestionError(ConfoundryError):
    """The question cannot be answered as it was asked."""


class ConceptError(QuestionError):
    """A name matches no concept, or several."""


class SparkError(ConfoundryError):
    """Spark cannot be reached, or a job on it failed."""


class GraphError(ConfoundryError):
    """A graph engine cannot be reached, started or queried."""


class ServerMemoryError(GraphError):
    """A query or a transaction does not fit in the Neo4j server's memory."""


def suggest(word: str, valid: Iterable[str]) -> str:
    """Point to the valid choice nearest to `word`, or list them when none is near.

    >>> suggest("pth", ["kind", "path"])
    "Did you mean 'path'?"
    """
    choices = {choice.lower(): choice for choice in valid}
    nearest = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {choices[nearest[0]]!r}?"
    return f"Choose from: {', '.join(choices.values())}."


def choice(what: str, word: str, valid: Iterable[str]) -> str:
    """The valid choice that `word` is, in any letter case."""
    choices = {each.lower(): each for each in valid}
    if (key := str(word).strip().lower()) not in choices:
        raise QuestionError(f"There is no {what} {word!r}. {suggest(key, choices.values())}")
    return choices[key]


def one_line(error: object) -> str:
    """Another library's message, fit to quote inside one of ours."""
    return " ".join(str(error).split()).rstrip(".")[:400]
