"""A workspace's own Neo4j server, for those without Docker. It listens on loopback only."""

import json
import logging
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from confoundry import sql
from confoundry.errors import GraphError, one_line
from confoundry.graph.neo4j import bulk_import, java
from confoundry.graph.neo4j.address import Address
from confoundry.graph.schema import GraphTables

log = logging.getLogger(__name__)

_HOST = "127.0.0.1"
_SERVER_CLASS = "org.neo4j.server.CommunityEntryPoint"
_PATIENCE_SECONDS = 180


@dataclass(frozen=True)
class LocalServer:
    home: Path

    @property
    def password_file(self) -> Path:
        return self.home / "password"

    @property
    def has_data(self) -> bool:
        return (self.home / "data").exists()

    def address(self) -> Address | None:
        """Where the server is, while it runs."""
        state = self._state()
        if not (state.get("ready") and self._process()):
            return None
        return Address(state["uri"], "neo4j", self.password_file.read_text().strip())

    def create(self, db: sql.Database, graph: GraphTables) -> None:
        """Make the data folder, with a new password and the release in it."""
        java.find_java()
        self.home.mkdir(mode=0o700, exist_ok=True)
        # Hex, since a password that starts with a dash would be read as an option.
        password = secrets.token_hex(16)
        self.password_file.touch(mode=0o600)
        self.password_file.write_text(password)
        with tempfile.TemporaryDirectory(dir=self.home) as name:
            draft = Path(name)
            (draft / "conf").mkdir()
            (draft / "conf" / "neo4j.conf").touch()
            # Read from a file, the password stays out of the process list.
            _admin(draft, "dbms", "set-initial-password", f"@{self.password_file}")
            log.info("Importing the graph into Neo4j")
            files = bulk_import.write_files(db, graph, draft)
            _admin(draft, "database", "import", "full", *files, "--", "neo4j")
            (draft / "data").rename(self.home / "data")

    def start(self) -> Address:
        self.stop()
        bolt = _free_port(7687)
        self._configure(bolt, _free_port(7474))
        options = [f"--home-dir={self.home}", f"--config-dir={self.home / 'conf'}"]
        command = [*java.command(_SERVER_CLASS), *options]
        output = self.home / "logs" / "neo4j.log"
        output.parent.mkdir(exist_ok=True)
        output.write_text("")
        log.info("Starting Neo4j")
        with output.open("a") as sink:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, start_new_session=True
            )
        state = {"pid": process.pid, "uri": f"bolt://{_HOST}:{bolt}"}
        self._save(state)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while "Started." not in output.read_text(errors="replace"):
            if process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise GraphError(f"Neo4j did not start. The reason is in {output}.")
            time.sleep(0.1)
        self._save({**state, "ready": True})
        return Address(f"bolt://{_HOST}:{bolt}", "neo4j", self.password_file.read_text().strip())

    def stop(self) -> None:
        if process := self._process():
            with suppress(psutil.NoSuchProcess):
                process.terminate()
                deadline = time.monotonic() + _PATIENCE_SECONDS
                while self._process() and time.monotonic() < deadline:
                    time.sleep(0.1)
                process.kill()
        (self.home / "server.json").unlink(missing_ok=True)

    def discard(self) -> None:
        self.stop()
        shutil.rmtree(self.home / "data", ignore_errors=True)

    def _configure(self, bolt: int, http: int) -> None:
        settings = {
            "server.default_listen_address": _HOST,
            "server.bolt.listen_address": f"{_HOST}:{bolt}",
            "server.bolt.advertised_address": f"{_HOST}:{bolt}",
            "server.http.listen_address": f"{_HOST}:{http}",
            "server.http.advertised_address": f"{_HOST}:{http}",
            "dbms.security.auth_enabled": "true",
            "dbms.usage_report.enabled": "false",
            "server.bolt.telemetry.enabled": "false",
            "client.allow_telemetry": "false",
            # Without this, LOAD CSV could read any of the user's files.
            "server.directories.import": "import",
            "db.tx_log.preallocate": "false",
        }
        (self.home / "conf").mkdir(exist_ok=True)
        lines = (f"{key}={value}\n" for key, value in settings.items())
        (self.home / "conf" / "neo4j.conf").write_text("".join(lines))

    def _state(self) -> dict[str, Any]:
        try:
            return json.loads((self.home / "server.json").read_text())
        except FileNotFoundError:
            return {}

    def _save(self, state: dict[str, Any]) -> None:
        (self.home / "server.draft").write_text(json.dumps(state))
        (self.home / "server.draft").replace(self.home / "server.json")

    def _process(self) -> psutil.Process | None:
        """The server's process. After a reboot its id may belong to another."""
        with suppress(KeyError, psutil.Error):
            process = psutil.Process(self._state()["pid"])
            if f"--home-dir={self.home}" in process.cmdline():
                return process
        return None


def _admin(home: Path, *arguments: str) -> None:
    environment = {**os.environ, "NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
    done = subprocess.run(
        [*java.command("org.neo4j.cli.AdminTool"), *arguments],
        cwd=home,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise GraphError(
            f"Neo4j's {arguments[1]} failed ({one_line(done.stderr or done.stdout[-400:])}). Check "
            "the free disk space, then start again."
        )


def _free_port(preferred: int) -> int:
    try:
        probe = socket.create_server((_HOST, preferred))
    except OSError:
        probe = socket.create_server((_HOST, 0))
    with probe:
        return probe.getsockname()[1]
