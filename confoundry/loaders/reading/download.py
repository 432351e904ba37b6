"""Fetch a source's files into a cache. A file appears there only once it is whole."""

import hashlib
import json
import logging
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests

from confoundry import durable
from confoundry.errors import SourceError
from confoundry.loaders.source import Source

log = logging.getLogger(__name__)

_FDA = "https://fis.fda.gov/content/Exports"
_REPORT_EVERY = 20 << 20


def quarter_names(first: str, last: str) -> list[str]:
    """FDA's file names for a range of quarters.

    >>> quarter_names("2012Q3", "2012Q4")
    ['aers_ascii_2012q3.zip', 'faers_ascii_2012q4.zip']
    """
    start, end = (4 * int(quarter[:4]) + int(quarter[5]) - 1 for quarter in (first, last))
    quarters = [f"{number // 4}q{number % 4 + 1}" for number in range(start, end + 1)]
    return [f"{'aers' if each < '2012q4' else 'faers'}_ascii_{each}.zip" for each in quarters]


def fetch_all(source: Source, cache: Path) -> list[Path]:
    if not source.quarters:
        return [
            _fetch([url], cache, source.sha256, recheck=not source.sha256) for url in source.url
        ]
    folder = source.url[0].rstrip("/") if source.url else _FDA
    # FDA writes the q in either case. A published quarter is not asked for again.
    return [
        _fetch(
            [f"{folder}/{name}", f"{folder}/{name.replace('q', 'Q')}"], cache, None, recheck=False
        )
        for name in quarter_names(*source.quarters)
    ]


def _fetch(urls: list[str], cache: Path, sha256: str | None, *, recheck: bool) -> Path:
    address = urlsplit(urls[0])
    shown = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"
    folder = cache / hashlib.sha256(urls[0].encode()).hexdigest()[:16]
    path = folder / (
        re.sub(r"[^\w.-]", "_", unquote(address.path).rpartition("/")[2]).lstrip(".") or "data"
    )
    receipt_path = folder / ".receipt.json"
    receipt = json.loads(receipt_path.read_text()) if receipt_path.exists() else {}
    if not _is_intact(path, receipt) or (sha256 and receipt["sha256"] != sha256.lower()):
        receipt = {}
    if receipt and not recheck:
        return path

    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / ".draft"
    # Asking for the bytes as stored keeps the checksum the publisher's.
    headers = {"Accept-Encoding": "identity", **receipt.get("validators", {})}
    try:
        for url in urls:
            response = requests.get(url, headers=headers, stream=True, timeout=60)
            if response.status_code != 404:
                break
        with response:
            if response.status_code == 304:
                return path
            if not response.ok:
                raise SourceError(
                    f"{shown} answered {response.status_code} {response.reason}. Check the "
                    "address, or download the file yourself and give its path."
                )
            digest = _save(response, draft, path.name)
        if sha256 and digest != sha256.lower():
            raise SourceError(
                f"{shown} has the SHA-256 {digest}, not the one in confoundry.toml. If the "
                "publisher has replaced the file, update sha256."
            )
        if digest != receipt.get("sha256"):
            draft.replace(path)
    except requests.RequestException as error:
        raise SourceError(
            f"{shown} could not be fetched whole ({type(error).__name__}). Check the address and "
            "the connection, then refresh again."
        ) from None
    finally:
        draft.unlink(missing_ok=True)
    validators = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}
    receipt = {
        "sha256": digest,
        "modified": path.stat().st_mtime_ns,
        "validators": {
            k: response.headers[v] for k, v in validators.items() if v in response.headers
        },
    }
    durable.replace(receipt_path, json.dumps(receipt))
    return path


def _is_intact(path: Path, receipt: dict[str, object]) -> bool:
    if not (receipt and path.exists()):
        return False
    if path.stat().st_mtime_ns == receipt["modified"]:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == receipt["sha256"]


def _save(response: requests.Response, draft: Path, name: str) -> str:
    length = response.headers.get("Content-Length", "")
    total = f" of {int(length) / 1e6:,.0f} MB" if length.isdigit() else " MB"
    digest, reported = hashlib.sha256(), -_REPORT_EVERY
    with draft.open("wb") as file:
        for chunk in response.iter_content(1 << 20):
            if file.tell() - reported >= _REPORT_EVERY:
                reported = file.tell()
                log.info("Downloading %s: %.0f%s", name, reported / 1e6, total)
            file.write(chunk)
            digest.update(chunk)
    return digest.hexdigest()
