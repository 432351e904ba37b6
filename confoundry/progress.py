"""Long work says how far it has come, through the `confoundry` logger."""

import logging
import sys
from time import monotonic

log = logging.getLogger("confoundry")

_SECONDS_BETWEEN = 5


def show() -> None:
    """Print progress on standard error, unless the program has set up logging itself."""
    if not log.hasHandlers():
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO)
        log.propagate = False


def is_watched() -> bool:
    """Whether this is a notebook or a terminal, and not a script's log."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class Meter:
    """It is silent for work that ends within a few seconds."""

    def __init__(self, task: str) -> None:
        self._task, self._started = task, monotonic()
        self._spoke = self._started

    def reach(self, share: float) -> None:
        if (now := monotonic()) - self._spoke >= _SECONDS_BETWEEN and share > 0:
            left = (now - self._started) * (1 / share - 1)
            log.info("%s: %.0f%%, about %.0f s to go", self._task, 100 * share, left)
            self._spoke = now
