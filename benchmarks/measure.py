"""Time a whole process, and print it against its target."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s in {self.gigabytes:.1f} GB"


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
