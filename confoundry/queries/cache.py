"""What is worked out from a release on first use, and then kept with it."""

import hashlib
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from confoundry import durable
from confoundry.errors import QuestionError, WorkspaceError, one_line
from confoundry.queries.context import Context
from confoundry.version import __version__


def stored(context: Context, name: str, settings: object, write: Callable[[Path], object]) -> Path:
    """The folder that `write` fills, the first time that these settings are asked for.

    Others who ask meanwhile wait for it, rather than each spend the time and the memory.
    """
    if not context.folder:
        raise QuestionError("This needs a workspace's tables. Ask it through confoundry.open.")
    key = json.dumps([__version__, settings], sort_keys=True, default=repr)
    folder = context.folder / "derived" / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    if folder.exists():
        return folder
    try:
        with FileLock(folder.parent / "locks" / folder.name):
            if not folder.exists():
                _fill(folder, write)
    except OSError as error:
        raise WorkspaceError(
            f"{folder.parent} cannot be written ({one_line(error)}). Check its permissions and "
            "the free disk space."
        ) from None
    return folder


def _fill(folder: Path, write: Callable[[Path], object]) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch) / folder.name).mkdir()
        write(draft)
        durable.flush_all(draft)
        draft.rename(folder)
