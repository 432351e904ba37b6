"""Time a whole process, and print it against its target."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import confoundry
from confoundry.api.workspace import Workspace


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s in {self.gigabytes:.1f} GB"


def options(description: str | None, **defaults: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    for name, default in ({"seed": 2} | defaults).items():
        parser.add_argument(f"--{name}", type=int, default=default)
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


def run(*command: object) -> Run:
    """Wall time and peak resident memory. The OPENBLAS variables are unset, for the peers' sake."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1e6)


def refresh(workspace: Path, *options: str) -> Run:
    return run(sys.executable, "-m", "confoundry", "refresh", "-w", workspace, *options)


def report(job: str, measured: object, target: str, met: bool) -> None:
    print(f"{'met   ' if met else 'MISSED'} {job}: {measured} (target: {target})", flush=True)
