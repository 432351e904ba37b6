"""A figure that needs no window, shows in a notebook, and can be put inside a page."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#666666"

_STYLE: dict = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    # A concept's name may hold dollar signs.
    "text.parse_math": False,
}
# matplotlib's settings are global, and threads may share a workspace.
_styling = threading.RLock()


class Picture(Figure):
    def svg(self, name: str = "figure") -> str:
        """An element for a page. Each figure on one page needs its own `name`."""
        text = io.StringIO()
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        with (
            _styling,
            matplotlib.rc_context(_STYLE | {"svg.fonttype": "none", "svg.hashsalt": name}),
        ):
            self.savefig(text, format="svg", metadata=blank)
        element = text.getvalue()[text.getvalue().index("<svg") :]
        return re.sub(r'<g id="[^"]*"', "<g", element)

    def _repr_svg_(self) -> str:
        return self.svg()


@contextmanager
def drawing(width: float, height: float) -> Iterator[tuple[Picture, Axes]]:
    """Sizes are in inches."""
    with _styling, matplotlib.rc_context(_STYLE):
        picture = Picture(figsize=(width, height), layout="constrained")
        yield picture, picture.add_subplot()


def shortened(name: str, most: int) -> str:
    name = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name).split())
    return name if len(name) <= most else f"{name[: most - 1].rstrip()}…"
