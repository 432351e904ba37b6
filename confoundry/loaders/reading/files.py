"""Find a source's files, inside folders and zips, and open them."""

import codecs
import glob
import hashlib
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from xopen import xopen

from confoundry.errors import SourceError, one_line
from confoundry.version import __version__

MAX_NOTE = 4 << 20
_COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$")


@dataclass(frozen=True, order=True)
class File:
    """A file on disk, or a member of a zip."""

    path: Path
    member: str = ""

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        """The file's own name in lower case, without a compression suffix."""
        return _COMPRESSION.sub("", PurePosixPath(self.member or self.path.name).name.lower())

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes."""
        try:
            with ExitStack() as stack:
                if self.member:
                    archive = stack.enter_context(zipfile.ZipFile(self.path))
                    raw = stack.enter_context(archive.open(self.member))
                else:
                    raw = stack.enter_context(self.path.open("rb"))
                yield stack.enter_context(xopen(raw, "rb", threads=0))
        except PermissionError:
            raise SourceError(f"{self} cannot be read. Check its permissions.") from None
        except Exception as error:
            if not _is_damage(error):
                raise
            raise _damaged(self, error) from None

    @contextmanager
    def text(self, encoding: str | None = None, newline: str | None = None) -> Iterator[IO[str]]:
        """The text. With no `encoding` it is a publisher's file, whose stray bytes are replaced."""
        utf8 = codecs.lookup(encoding or "utf-8").name == "utf-8"
        errors = "strict" if encoding else "replace"
        with self.open() as raw:
            try:
                yield io.TextIOWrapper(raw, "utf-8-sig" if utf8 else encoding, errors, newline)
            except UnicodeError:
                raise SourceError(
                    f"{self} is not {encoding} text. Save it as UTF-8, or set this source's "
                    'encoding, such as encoding = "cp1252" or "utf-16".'
                ) from None


def _is_damage(error: Exception) -> bool:
    # Each decompressor has its own error class, and an OSError with a number is the disk's fault.
    return (
        isinstance(error, EOFError | zipfile.BadZipFile | zlib.error | lzma.LZMAError)
        or type(error).__name__ in ("IsalError", "ZstdError")
        or (isinstance(error, OSError) and error.errno is None)
    )


def _damaged(file: object, error: Exception) -> SourceError:
    return SourceError(f"{file} is cut short or damaged ({one_line(error)}). Fetch it again.")


def find(patterns: Iterable[str], root: Path) -> list[File]:
    """Every file that some paths name. Each is a file, a folder, a zip or a glob."""
    found: set[File] = set()
    for pattern in patterns:
        path = root / Path(pattern).expanduser()
        matches = glob.iglob(str(Path(pattern).expanduser()), root_dir=root, recursive=True)  # noqa: PTH207
        named = [path] if path.exists() else [root / match for match in matches]
        files = [file for each in named for file in _expand(each)]
        if not files:
            problem = "holds no files" if named else "does not exist"
            raise SourceError(f"{path} {problem}. Correct this source's path in confoundry.toml.")
        found.update(files)
    return sorted(found)


def _expand(path: Path) -> Iterator[File]:
    if path.is_dir():
        for child in path.iterdir():
            if not _is_clutter(child.name):
                yield from _expand(child)
    elif path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(path) as archive:
                members = [info.filename for info in archive.infolist() if not info.is_dir()]
        except zipfile.BadZipFile as error:
            raise _damaged(path, error) from None
        for member in members:
            if not any(map(_is_clutter, PurePosixPath(member).parts)):
                yield File(path, member)
    else:
        yield File(path)


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "_SUCCESS", "Thumbs.db")


def named(files: Sequence[File], pattern: str) -> list[File]:
    """The files whose whole `name` matches a regular expression."""
    return [file for file in files if re.fullmatch(pattern, file.name)]


def require(files: Sequence[File], pattern: str, what: str) -> list[File]:
    matches = named(files, pattern)
    if not matches:
        seen = ", ".join(str(file) for file in files[:3]) + (", ..." if len(files) > 3 else "")
        raise SourceError(
            f"No {what} is among this source's files ({seen}). Check its path and its kind."
        )
    return matches


def fingerprint(files: Sequence[File], *settings: object) -> str:
    """Changes when a file, a setting or Confoundry itself does."""
    stats = {path: path.stat() for path in {file.path for file in files}}
    stamps = [
        (str(f), stats[f.path].st_size, stats[f.path].st_ctime_ns, stats[f.path].st_mtime_ns)
        for f in files
    ]
    return hashlib.sha256(repr((stamps, settings, __version__)).encode()).hexdigest()[:20]


def note_text(file: File, encoding: str) -> str:
    """A whole note, with its line ends as they are, so that offsets match the file."""
    with file.text(encoding, newline="") as text:
        note = text.read(MAX_NOTE + 1)
    if len(note) > MAX_NOTE:
        raise SourceError(
            f"{file} is over {MAX_NOTE >> 20} MB, too long for one note. Split it into notes."
        )
    return note
