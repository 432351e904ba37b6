"""Where a figure or a page may be saved."""

import os
from collections.abc import Sequence
from pathlib import Path

from confoundry.errors import QuestionError

PICTURES, PAGES = (".png", ".svg", ".pdf"), (".html", ".htm")


def destination(file: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    path = Path(file).expanduser()
    if path.suffix.lower() not in suffixes or not path.parent.is_dir():
        raise QuestionError(
            f"It cannot be saved as {path}. Name a file that ends in {' or '.join(suffixes)}, in a "
            "folder that exists."
        )
    return path
