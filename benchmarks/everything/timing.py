"""Time one job in a process of its own."""

import importlib
import logging
import multiprocessing
import resource
import shlex
import statistics
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import confoundry
from benchmarks import measure
from benchmarks.everything.jobs import Job

_WARM_CALLS, _WARM_SECONDS = 9, 0.3
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__])


class Timing(NamedTuple):
    job: str
    measure: str
    seconds: float
    gigabytes: float | None = None
    problem: str = ""


def command_line(text: str, names: dict[str, str]) -> list[str]:
    return [sys.executable, "-m", "confoundry", *(names.get(w, w) for w in shlex.split(text))]


def command(job: Job, names: dict[str, str], cap: float | None) -> list[Timing]:
    with tempfile.TemporaryFile("w+") as errors:
        run = measure.attempt(*command_line(job.text, names), seconds=cap, errors=errors)
        errors.seek(0)
        said = "".join(errors.read().splitlines()[-1:])
    problem = "stopped at the cap" if cap and run.seconds >= cap else said or "killed"
    return [Timing(job.text, "process", run.seconds, run.gigabytes, problem * run.failed)]


def calls(job: Job, names: dict[str, str], cap: float | None) -> Iterator[Timing]:
    """The process has imported pandas and opened the workspace. `cap` is for each call."""
    receiver, sender = _PROCESSES.Pipe(duplex=False)
    process = _PROCESSES.Process(target=_call, args=(job, names, sender))
    process.start()
    sender.close()
    try:
        for line in job.lines:
            for kind in _measures(job):
                if not receiver.poll(cap):
                    yield Timing(line, kind, cap or 0, problem="stopped at the cap")
                    return
                yield Timing(line, kind, *receiver.recv())
    except EOFError:
        yield Timing(line, kind, 0, problem="killed")
    finally:
        process.kill()
        process.join()


def _measures(job: Job) -> list[str]:
    return ["first call"] if job.once else ["first call", "warm"]


def _call(job: Job, names: dict[str, str], results: Connection) -> None:
    logging.disable(logging.WARNING)
    scope: dict[str, Any] = {"confoundry": confoundry, "importlib": importlib, "pd": pd, **names}
    scope["kg"] = confoundry.open()
    if "login" in job.text:
        server = scope["kg"].neo4j_status().iloc[0]
        scope["login"] = server.uri, server.username, Path(server.password_file).read_text().strip()
    for line in job.lines:
        for kind in _measures(job):
            try:
                seconds, problem = _median(line, scope, _WARM_CALLS if kind == "warm" else 1), ""
            except Exception as error:
                seconds, problem = 0, f"{type(error).__name__}: {error}"
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            results.send((seconds, peak, problem))


def _median(line: str, scope: dict[str, Any], most: int) -> float:
    code = compile(line, "job", "exec")
    times: list[float] = []
    while len(times) < most and sum(times) < _WARM_SECONDS:
        times.append(measure.timed(lambda: exec(code, scope)))
    return statistics.median(times)
