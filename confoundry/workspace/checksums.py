"""Files' SHA-256 checksums, worked out again only for those that have been touched."""

import hashlib
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from confoundry import durable


def checksums(paths: Iterable[Path], cache: Path) -> dict[Path, str]:
    known = json.loads(cache.read_text()) if cache.exists() else {}
    # The change time also catches an edit that kept the size and the modification time.
    stats = {path: path.stat() for path in sorted(set(paths))}
    stamps = {
        path: f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns} {path}" for path, s in stats.items()
    }
    new = [path for path, stamp in stamps.items() if stamp not in known]
    with ThreadPoolExecutor() as pool:
        known |= {stamps[path]: sha for path, sha in zip(new, pool.map(_sha256, new), strict=True)}
    if new:
        cache.parent.mkdir(exist_ok=True)
        durable.replace(cache, json.dumps({stamp: known[stamp] for stamp in stamps.values()}))
    return {path: known[stamp] for path, stamp in stamps.items()}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
