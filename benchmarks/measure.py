"""Time a whole process, and print it against its target."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import confoundry
from confoundry.api.workspace import Workspace


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    failed: bool = False

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s in {self.gigabytes:.1f} GB"


def options(description: str | None, *peers: str, **defaults: int) -> argparse.Namespace:
    """Each of `peers` is an option for the path of a program. Without it, that peer is not run."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    for name, default in ({"seed": 2} | defaults).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    for name in peers:
        parser.add_argument(f"--{name}", type=Path)
    return parser.parse_args()


def simulated(folder: Path, write: Callable[[Path], object]) -> Path:
    """A folder of simulated files, written the first time."""
    if not folder.exists():
        # In another process, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, folder.with_name("draft")).result()
        folder.with_name("draft").rename(folder)
    return folder


def workspace(folder: Path, **paths: Sequence[Path]) -> Workspace:
    """A workspace with one source of each given kind."""
    folder.mkdir(exist_ok=True)
    sections = (
        f'[sources.{kind}]\nkind = "{kind}"\npath = {json.dumps(each, default=str)}\n'
        for kind, each in paths.items()
    )
    (folder / "confoundry.toml").write_text("".join(sections))
    return confoundry.open(folder)


def timed(job: Callable[[], object], repeats: int = 1) -> float:
    """The median seconds that a call takes."""
    return statistics.median(timeit.repeat(job, number=1, repeat=repeats))


def answer(*command: object, seconds: float | None = None) -> Any:
    """The JSON on a program's last line, or None if it runs out of time."""
    line = list(map(str, command))
    try:
        done = subprocess.run(
            line, capture_output=True, text=True, env=_environment(), timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return None
    if done.returncode:
        sys.exit(f"{line} failed: {done.stderr[-2000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def _environment() -> dict[str, str]:
    """The OPENBLAS variables are unset, for the peers' sake."""
    return {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}


def attempt(*command: object, seconds: float | None = None, errors: IO | None = None) -> Run:
    """Wall time and peak resident memory. After `seconds` the process is killed."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors, env=_environment()
    )
    alarm = threading.Timer(seconds or threading.TIMEOUT_MAX, process.kill)
    alarm.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    finally:
        alarm.cancel()
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1e6, failed=bool(status))


def run(*command: object) -> Run:
    if (found := attempt(*command)).failed:
        sys.exit(f"{command} failed")
    return found


def refresh(workspace: Path, *options: str) -> Run:
    return run(sys.executable, "-m", "confoundry", "refresh", "-w", workspace, *options)


def report(job: str, measured: object, target: str, met: bool) -> None:
    print(f"{'met   ' if met else 'MISSED'} {job}: {measured} (target: {target})", flush=True)
