"""How much of a file is too much. `docs/sources.md` lists these for users."""

import io
import zipfile
from collections.abc import Callable
from typing import IO, Any

from confoundry.errors import SourceError

MAX_LINE = 4 << 20
MAX_NOTE = 4 << 20
# MySQL itself takes no longer statement, unless it is told to.
MAX_STATEMENT = 64 << 20
MAX_FOLDER_DEPTH = 32
# A spreadsheet is read into memory whole.
MAX_SPREADSHEET = 1 << 30
MAX_EXPANSION = 500
_ALWAYS_UNPACKED = 64 << 20


def too_long(file: object, what: str, limit: int) -> SourceError:
    return SourceError(
        f"{file} has a {what} of more than {limit >> 20} MB. Check that it is the right file, or "
        f"split the {what}."
    )


def check_expansion(file: object, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, MAX_EXPANSION * packed):
        raise SourceError(
            f"{file} unpacks to more than {MAX_EXPANSION} times its size. If it is the right file, "
            "unpack it yourself and give that path."
        )


def unpacked_size(file: object, archive: zipfile.ZipFile, packed: int) -> int:
    """What a zip says that it holds. `zipfile` reads no further than that."""
    size = sum(info.file_size for info in archive.infolist())
    check_expansion(file, packed, size)
    return size


class Metered(io.RawIOBase):
    """Decompressed bytes, which stop as soon as they outgrow the `packed()` bytes behind them."""

    def __init__(self, file: object, stream: IO[bytes], packed: Callable[[], int]) -> None:
        self._file, self._stream, self._packed = file, stream, packed
        self._unpacked = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)  # type: ignore[attr-defined]
        self._unpacked += size
        check_expansion(self._file, self._packed(), self._unpacked)
        return size
