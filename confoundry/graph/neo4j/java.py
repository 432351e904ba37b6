"""The user's Java, and Neo4j's own jars to run on it."""

import hashlib
import logging
import os
import re
import secrets
import shutil
import subprocess
import zipfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

from confoundry import durable
from confoundry.errors import GraphError, one_line

log = logging.getLogger(__name__)

NEO4J_VERSION = "5.26.30"
# The last that was published to Maven Central.
_BROWSER_VERSION = "5.24.0"
_SUPPORTED = ("17", "21")
_RECORDING = "-XX:ArchiveClassesAtExit="
_OPENED = ("java.nio", "java.io", "sun.nio.ch")


def find_java() -> tuple[str, str]:
    """The program, and what it says of its version."""
    home = os.environ.get("JAVA_HOME")
    folders = [str(Path(home) / "bin")] if home else []
    versions = []
    for java in filter(None, (shutil.which("java", path=path) for path in (*folders, None))):
        banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False)
        versions += re.findall(r'version "(\d+)', banner.stderr)
        if set(versions) & set(_SUPPORTED):
            return java, banner.stderr
    found = f"this is Java {versions[0]}" if versions else "no Java was found"
    raise GraphError(
        f"Neo4j {NEO4J_VERSION} needs Java 17 or 21, and {found}. Install one and set JAVA_HOME, "
        "or use docker-compose.yml. The embedded engine needs neither."
    )


def command(main_class: str, more_jars: Sequence[Path] = (), *, record: bool = False) -> list[str]:
    """Java starts in about half the time from an archive of the classes that an earlier run loaded.

    While there is none, a program that is to `record` writes one as it ends, for `keep_archive`.
    """
    java, version = find_java()
    options = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED]
    build = hashlib.sha256(f"{java} {version.splitlines()[-1]}".encode()).hexdigest()[:12]
    archive = jars() / f"{build}.jsa"
    if archive.exists():
        options.append(f"-XX:SharedArchiveFile={archive}")
    elif record and "sharing" in version:
        options.append(f"{_RECORDING}{archive}.{secrets.token_hex(4)}")
    classes = os.pathsep.join(map(str, [jars() / "*", *more_jars]))
    return [java, "-cp", classes, *options, "-Xlog:cds*=off", "-Dfile.encoding=UTF-8", main_class]


def recording(line: Sequence[str]) -> Path | None:
    """Where the program that was started with this line will write its classes."""
    return next((Path(w.removeprefix(_RECORDING)) for w in line if w.startswith(_RECORDING)), None)


def keep_archive(draft: Path) -> None:
    """Put a finished recording in the place of any that an earlier Java made."""
    # It only saves time, so a full disk or another server's archive is no reason to fail.
    with suppress(OSError):
        draft.chmod(0o600)
        durable.flush(draft)
        for other in set(draft.parent.glob("*.jsa*")) - {draft}:
            other.unlink()
        draft.replace(draft.with_suffix(""))


def admin(home: Path, *arguments: str) -> None:
    """Run `neo4j-admin`."""
    environment = {**os.environ, "NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
    done = subprocess.run(
        [*command("org.neo4j.cli.AdminTool"), *arguments],
        cwd=home,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise GraphError(
            f"Neo4j's {arguments[1]} failed ({one_line(done.stderr or done.stdout[-400:])}). Check "
            "the free disk space, then try again."
        )


def browser_with(pages: Mapping[str, bytes]) -> Path:
    """A copy of the Browser's jar that also serves `pages`."""
    folder = _cached("org.neo4j.client:neo4j-browser", _BROWSER_VERSION)
    path = folder / f"with-{hashlib.sha256(repr(pages).encode()).hexdigest()[:12]}.jar"
    with FileLock(folder / "lock"):
        if not path.exists():
            draft = shutil.copyfile(next(folder.glob("neo4j-browser*")), folder / "draft")
            with zipfile.ZipFile(draft, "a") as jar:
                for name, content in pages.items():
                    jar.writestr(f"browser/{name}", content)
            draft.replace(path)
    return path


def jars() -> Path:
    return _cached("org.neo4j:neo4j", NEO4J_VERSION)


def _cached(artifact: str, version: str) -> Path:
    """The folder of a Maven artifact's jars, fetched the first time."""
    cache = platformdirs.user_cache_path("confoundry", ensure_exists=True)
    folder = cache / f"{artifact.partition(':')[2]}-{version}"
    with FileLock(cache / "neo4j.lock"):
        if not folder.exists():
            _fetch(f"{artifact}:{version}", folder)
    return folder


def _fetch(coordinate: str, folder: Path) -> None:
    import jgo

    log.info("Fetching %s from Maven Central, once", coordinate)
    try:
        artifacts = jgo.resolve(coordinate)
        with ThreadPoolExecutor(8) as pool:
            paths = list(pool.map(lambda artifact: artifact.resolve(), artifacts))
    except (OSError, RuntimeError, ValueError) as error:
        raise GraphError(
            f"Neo4j's jars could not be fetched ({one_line(error)}). Check the connection to "
            "Maven Central, then try again."
        ) from None
    draft = folder.with_name(f"{folder.name}-draft")
    draft.mkdir(exist_ok=True)
    for path in paths:
        shutil.copy(path, draft)
    draft.rename(folder)
