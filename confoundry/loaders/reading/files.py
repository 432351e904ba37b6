"""Find a source's files, inside folders and zips, and open them."""

import codecs
import glob
import hashlib
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

from xopen import xopen

from confoundry.errors import SourceError, one_line
from confoundry.loaders.reading import limits
from confoundry.version import __version__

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
                raw = stack.enter_context(_member(self) if self.member else self.path.open("rb"))
                plain = stack.enter_context(xopen(raw, "rb", threads=0))
                zipped = self.member and _archive(self.path).getinfo(self.member).compress_size
                metered = limits.Metered(self, plain, lambda: zipped or raw.tell())
                yield io.BufferedReader(metered, 1 << 16)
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

    def lines(self, what: str = "line", limit: int = limits.MAX_LINE) -> Iterator[str]:
        """A publisher's lines, one at a time."""
        with self.text() as text:
            while line := text.readline(limit + 1):
                if len(line) > limit:
                    raise limits.too_long(self, what, limit)
                yield line


def _archive(path: Path) -> zipfile.ZipFile:
    stat = path.stat()
    return _opened_archive(path, (stat.st_ctime_ns, stat.st_size))


# Opening a zip reads its whole list of members, which must not happen again for each note in it.
@lru_cache(maxsize=1)
def _opened_archive(path: Path, version: object) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def _member(file: File) -> IO[bytes]:
    try:
        return _archive(file.path).open(file.member)
    except RuntimeError:
        raise SourceError(
            f"{file} needs a password, or is packed in an unusual way. Unpack it yourself, and "
            "give that path."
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
        expanded = os.path.expanduser(pattern)  # noqa: PTH111
        path = root / expanded
        try:
            named = [path] if path.exists() else _matches(expanded, root)
            files = [file for each in named for leaf in _walk(each) for file in _unzipped(leaf)]
        except OSError as error:
            raise SourceError(
                f"{path} cannot be read ({one_line(error)}). Check the path and its permissions."
            ) from None
        if not files:
            problem = "holds no files" if named else "does not exist"
            raise SourceError(f"{path} {problem}. Correct this source's path in confoundry.toml.")
        found.update(files)
    # A file that a link also leads to would be counted twice.
    real = {path: os.path.realpath(path) for path in {file.path for file in found}}
    return sorted({(real[f.path], f.member): f for f in sorted(found, reverse=True)}.values())


def _matches(pattern: str, root: Path) -> list[Path]:
    parts = Path(pattern).parts
    if "**" in parts:
        # `glob` would follow a loop of links, so the folders are looked over first.
        for top in _matches(str(Path(*parts[: parts.index("**")])), root):
            list(_walk(top))
    return [root / match for match in glob.iglob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207


def _walk(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    if (real := path.resolve()) in above:
        raise SourceError(f"{path} is a link back to a folder that holds it. Remove the link.")
    if len(above) > limits.MAX_FOLDER_DEPTH:
        raise SourceError(
            f"{above[0]} has folders more than {limits.MAX_FOLDER_DEPTH} deep. Give the path of "
            "the folder that holds the files."
        )
    for child in path.iterdir():
        if not _is_clutter(child.name):
            yield from _walk(child, (*above, real))


def _unzipped(path: Path) -> Iterator[File]:
    if path.suffix.lower() != ".zip":
        yield File(path)
        return
    try:
        archive = _archive(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise _damaged(path, error) from None
    limits.unpacked_size(path, archive, path.stat().st_size)
    for member in archive.namelist():
        if member.endswith("/") or any(map(_is_clutter, PurePosixPath(member).parts)):
            continue
        if member.lower().endswith(".zip"):
            raise SourceError(
                f"{path} holds another zip, {member}. Unpack the outer one, and give that path."
            )
        yield File(path, member)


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
        note = text.read(limits.MAX_NOTE + 1)
    if len(note) > limits.MAX_NOTE:
        raise limits.too_long(file, "note", limits.MAX_NOTE)
    return note
