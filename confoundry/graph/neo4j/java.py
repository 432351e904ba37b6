"""The user's Java, and Neo4j's own jars to run on it."""

import logging
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
from filelock import FileLock

from confoundry.errors import GraphError, one_line

log = logging.getLogger(__name__)

NEO4J_VERSION = "5.26.30"
_SUPPORTED = ("17", "21")
_OPENED = ("java.nio", "java.io", "sun.nio.ch")


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    folders = [str(Path(home) / "bin")] if home else []
    versions = []
    for java in filter(None, (shutil.which("java", path=path) for path in (*folders, None))):
        banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False)
        versions += re.findall(r'version "(\d+)', banner.stderr)
        if set(versions) & set(_SUPPORTED):
            return java
    found = f"this is Java {versions[0]}" if versions else "no Java was found"
    raise GraphError(
        f"Neo4j {NEO4J_VERSION} needs Java 17 or 21, and {found}. Install one and set JAVA_HOME, "
        "or use docker-compose.yml. The embedded engine needs neither."
    )


def command(main_class: str, *options: str) -> list[str]:
    opens = (f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED)
    java = find_java()
    return [java, "-cp", str(jars() / "*"), *opens, "-Dfile.encoding=UTF-8", *options, main_class]


def jars() -> Path:
    """The folder of Neo4j's jars, fetched the first time."""
    cache = platformdirs.user_cache_path("confoundry", ensure_exists=True)
    folder = cache / f"neo4j-{NEO4J_VERSION}"
    with FileLock(cache / "neo4j.lock"):
        if not folder.exists():
            _fetch(folder)
    return folder


def _fetch(folder: Path) -> None:
    import jgo

    log.info("Fetching Neo4j %s from Maven Central, once (about 150 MB)", NEO4J_VERSION)
    try:
        artifacts = jgo.resolve(f"org.neo4j:neo4j:{NEO4J_VERSION}")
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
