"""Long work says how far it has come, through the `confoundry` logger."""

import logging
import shutil
import sys
import textwrap
from time import monotonic

log = logging.getLogger("confoundry")

WIDTH = 100
_SECONDS_BETWEEN = 5
# Before this much is done, setting up would be taken for the pace.
_LEAST_SHARE = 0.01


def show() -> None:
    """Print progress on standard error, unless the program has set up logging itself."""
    if not log.hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(_Wrapping())
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        log.propagate = False


def is_watched() -> bool:
    """Whether this is a notebook or a terminal, and not a script's log."""
    return "ipykernel" in sys.modules or _on_terminal()


def _on_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


def paragraph(text: str) -> str:
    """Text wrapped to the terminal, with paths and options left whole for copying."""
    width = min(shutil.get_terminal_size((WIDTH, 0)).columns, WIDTH)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, text.splitlines()))


def message(text: str) -> str:
    """An error or a warning: a paragraph on a terminal, and in a log one line to search for."""
    return paragraph(text) if _on_terminal() else text


class _Wrapping(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return message(record.message)


class Meter:
    """It is silent for work that ends within a few seconds."""

    def __init__(self, task: str) -> None:
        self._task, self._started = task, monotonic()
        self._spoke = self._started

    def reach(self, share: float) -> None:
        if (now := monotonic()) - self._spoke >= _SECONDS_BETWEEN and share >= _LEAST_SHARE:
            left = (now - self._started) * (1 / share - 1)
            log.info("%s: %.0f%%, about %.0f s to go", self._task, 100 * share, left)
            self._spoke = now
