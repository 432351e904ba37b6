"""Writes that survive a kill or a power cut."""

import os
from pathlib import Path


def replace(path: Path, text: str) -> None:
    """Readers see the old text or the new, never part of one."""
    draft = path.with_name(f"{path.name}.draft")
    draft.write_text(text, encoding="utf-8")
    flush(draft)
    draft.replace(path)


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def flush_all(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        flush(path)
