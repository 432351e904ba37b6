"""A workspace's own Neo4j server, for those without Docker. It listens on loopback only."""

import json
import logging
import socket
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from confoundry import durable
from confoundry.errors import GraphError
from confoundry.graph.neo4j import java
from confoundry.graph.neo4j.address import Address

log = logging.getLogger(__name__)

_HOST = "127.0.0.1"
_SERVER_CLASS = "org.neo4j.server.CommunityEntryPoint"
_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class LocalServer:
    home: Path

    @property
    def pages(self) -> Path:
        """The folder of files to serve beside the Browser."""
        return self.home / "pages"

    @property
    def password_file(self) -> Path:
        return self.home / "password"

    @property
    def state(self) -> dict[str, Any]:
        """`data` names the folder in use. The server is `open` once users may connect to it."""
        try:
            return json.loads((self.home / "server.json").read_text())
        except FileNotFoundError:
            return {}

    def update(self, **state: object) -> None:
        durable.replace(self.home / "server.json", json.dumps(self.state | state))

    def address(self) -> Address | None:
        """Where the server is, while it is open."""
        state = self.state
        with suppress(psutil.Error):
            # After a reboot, its id may belong to another process.
            if state.get("open") and self._is_server(psutil.Process(state["pid"])):
                return self._address(state["bolt"])
        return None

    def browser_url(self) -> str:
        state = self.state
        login = f"bolt://neo4j@{_HOST}:{state['bolt']}"
        return f"http://{_HOST}:{state['http']}/browser/?dbms={login}"

    def start(self, data: str, *, private: bool = False) -> Address:
        """Run on a data folder. A `private` server has other ports, so that no user finds it."""
        state = self.state
        usual = (0, None) if private else (state.get("bolt", 7687), state.get("http", 7474))
        # Another program may take a port while Neo4j is starting.
        for bolt, http in (usual, (0, None if private else 0)):
            self.stop()
            bolt, http = _free_port(bolt), None if http is None else _free_port(http)
            if pid := self._launch(data, bolt, http):
                if not private:
                    self.update(pid=pid, bolt=bolt, http=http)
                return self._address(bolt)
            if "already in use" not in self._log.read_text(errors="replace"):
                break
        raise GraphError(f"Neo4j did not start. The reason is in {self._log}.")

    def _launch(self, data: str, bolt: int, http: int | None) -> int | None:
        pages = {path.name: path.read_bytes() for path in sorted(self.pages.glob("*"))}
        classes = [java.browser_with(pages)] if http else []
        self._configure(data, bolt, http)
        options = [self._option, f"--config-dir={self.home / 'conf'}"]
        command = [*java.command(_SERVER_CLASS, classes, record=bool(http)), *options]
        output = self._log
        output.parent.mkdir(exist_ok=True)
        output.write_text("")
        log.info("Starting Neo4j")
        with output.open("a") as sink:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, start_new_session=True
            )
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while "Started." not in output.read_text(errors="replace"):
            if process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                return None
            time.sleep(0.05)
        return process.pid

    def open(self) -> None:
        self.start(self.state["data"])
        self.update(open=True, reopen=False)

    def stop(self) -> None:
        # Searching also finds a server that a killed command started.
        for process in filter(self._is_server, psutil.process_iter()):
            with suppress(psutil.NoSuchProcess):
                self._end(process)
        if self.state.get("open"):
            self.update(open=False)

    def _end(self, process: psutil.Process) -> None:
        if draft := java.recording(process.cmdline()):
            log.info("Stopping Neo4j. This once it takes longer, to make later starts quicker")
        process.terminate()
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._is_server(process):
            if time.monotonic() > deadline:
                process.kill()
                return
            time.sleep(0.05)
        if draft:
            java.keep_archive(draft)

    @property
    def _log(self) -> Path:
        return self.home / "logs" / "neo4j.log"

    @property
    def _option(self) -> str:
        return f"--home-dir={self.home}"

    def _is_server(self, process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return self._option in process.cmdline()
        return False

    def _address(self, bolt: int) -> Address:
        password = self.password_file.read_text().strip()
        return Address(f"bolt://{_HOST}:{bolt}", "neo4j", password, is_local=True)

    def _configure(self, data: str, bolt: int, http: int | None) -> None:
        pages = f"http://{_HOST}:{http}/browser"
        settings = {
            "server.directories.data": data,
            "server.default_listen_address": _HOST,
            "server.bolt.listen_address": f"{_HOST}:{bolt}",
            "server.bolt.advertised_address": f"{_HOST}:{bolt}",
            "server.http.enabled": str(bool(http)).lower(),
            "server.http.listen_address": f"{_HOST}:{http or 0}",
            "server.http.advertised_address": f"{_HOST}:{http or 0}",
            "dbms.security.auth_enabled": "true",
            "dbms.usage_report.enabled": "false",
            "server.bolt.telemetry.enabled": "false",
            "client.allow_telemetry": "false",
            # Without this, LOAD CSV could read any of the user's files.
            "server.directories.import": "import",
            "db.tx_log.preallocate": "false",
            # Otherwise every stop idles for ten seconds.
            "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
            "browser.remote_content_hostname_whitelist": _HOST,
            "browser.post_connect_cmd": (
                f"config autoComplete: false; style {pages}/confoundry.grass; "
                f"play {pages}/confoundry.html"
            ),
        }
        own = self.home / "settings.conf"
        lines = [f"{key}={value}\n" for key, value in settings.items()]
        for folder in ("conf", "web"):
            # Neo4j looks for the Browser on the class path only if `web` exists.
            (self.home / folder).mkdir(exist_ok=True)
        text = "".join(lines) + (own.read_text("utf-8") if own.exists() else "")
        (self.home / "conf" / "neo4j.conf").write_text(text, "utf-8")


def _free_port(preferred: int) -> int:
    try:
        probe = socket.create_server((_HOST, preferred))
    except OSError:
        probe = socket.create_server((_HOST, 0))
    with probe:
        return probe.getsockname()[1]
