"""Time every command and every public method, on both engines, at two sizes.

python -m benchmarks.everything FOLDER [--size S] [--engine E] [--only REGEX] [--cap SECONDS]

Files and workspaces are made once, and kept in FOLDER. A job that builds something for its release,
such as a model, has that time listed as "building" and is timed again. Give the first round
`--cap 0`, so that those finish. Each size's folder has its times in results.csv.
"""

import argparse
import csv
import os
import re
import shutil
import signal
import statistics
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

import confoundry
from benchmarks import measure
from benchmarks.everything import coverage, files, jobs, timing
from benchmarks.everything.jobs import Job
from benchmarks.everything.timing import Timing
from confoundry.workspace import servers
from confoundry.workspace.store import Store

_KEYS = ["size", "engine", "job", "measure"]
_PANDAS = (sys.executable, "-c", "import pandas")
# The most that each may take, as a multiple of importing pandas.
_TARGETS = {
    "--help": 1,
    "confounders TYPICAL_DRUG TYPICAL_OUTCOME": 3,
    "confounders HUB_DRUG HUB_OUTCOME": 3,
}

Timer = Callable[[Job, dict[str, str], float | None], Iterable[Timing]]


@dataclass(frozen=True)
class Round:
    """The jobs of one size on one engine."""

    size: str
    engine: str
    given: argparse.Namespace

    @property
    def scale(self) -> float:
        return self.given.scale if self.size == "full" else 0

    @property
    def folder(self) -> Path:
        return self.given.folder / f"{self.size}-{self.scale:g}-{self.given.seed}"

    @property
    def store(self) -> Store:
        return Store.of(self.folder / "workspace")

    def run(self) -> None:
        self._prepare()
        try:
            if self.engine == "neo4j":
                self._time(timing.command, jobs.START)
            for timer, listed in ((timing.command, jobs.COMMANDS), (timing.calls, jobs.CALLS)):
                for job in filter(self._is_asked, listed):
                    self._time(timer, job)
                    if job.text in _TARGETS:
                        self._compare_with_pandas(job)
            if self.engine == "neo4j":
                self._time(timing.command, jobs.STOP)
        finally:
            servers.stop_local(self.store)

    def _prepare(self) -> None:
        (self.folder / "workspace").mkdir(parents=True, exist_ok=True)
        measure.simulated(self.folder / "files", partial(files.write, self.scale, self.given.seed))
        os.chdir(self.folder / "workspace")
        Path("confoundry.toml").write_text(files.CONFIG)
        servers.stop_local(self.store)
        if not self.store.current_name():
            self._time(timing.command, Job("refresh", once=True))
            self.store.current()
        if self.size == "small" and not self.store.previous_name():
            self._time(timing.command, Job("refresh --force", once=True))

    def _is_asked(self, job: Job) -> bool:
        applies = self.size in job.sizes and self.engine in job.engines
        return applies and bool(re.search(self.given.only, job.text))

    def _time(self, timer: Timer, job: Job) -> None:
        """What changes the workspace is never cut short."""
        shutil.rmtree(self.folder / "scratch", ignore_errors=True)
        (self.folder / "scratch").mkdir()
        before = self._built()
        found = list(timer(job, files.names(self.scale), None if job.once else self.given.cap))
        if self._built() - before:
            slowest = max(found, key=lambda each: each.seconds)
            self._record([slowest._replace(measure="building")])
            found = [] if job.once else timer(job, files.names(self.scale), self.given.cap)
        self._record(found)

    def _built(self) -> set[Path]:
        patterns = ("releases/*", "releases/*/derived/*-*", "neo4j/data-*")
        return {path for each in patterns for path in self.store.folder.glob(each)}

    def _compare_with_pandas(self, job: Job) -> None:
        """In turns, so that both see the same machine."""
        line = timing.command_line(job.text, files.names(self.scale))
        with Path(os.devnull).open("w") as quiet:
            turns = [
                [measure.attempt(*each, errors=quiet) for each in (line, _PANDAS)] for _ in range(3)
            ]
        ours, theirs = (statistics.median(turn[side].seconds for turn in turns) for side in (0, 1))
        problem = "failed" * any(turn[0].failed for turn in turns)
        self._record([Timing(job.text, "x pandas", ours / theirs, problem=problem)])

    def _record(self, found: Iterable[Timing]) -> None:
        with (self.folder / "results.csv").open("a", newline="") as file:
            for each in found:
                csv.writer(file).writerow([self.size, self.engine, *each])
                what = f"{self.size}, {self.engine}, {each.measure}: {each.job} {each.problem}"
                print(f"{each.seconds:8.3f} {what}", file=sys.stderr)

    def results(self) -> pd.DataFrame:
        """The latest of each, since what is built is timed only in the round that builds it."""
        columns = [*_KEYS[:2], *Timing._fields]
        rows = pd.read_csv(self.folder / "results.csv", names=columns, dtype={"problem": "str"})
        rows = rows[rows["engine"] == self.engine].drop_duplicates(_KEYS, keep="last")
        shown = rows["job"].str.contains(self.given.only) | rows["problem"].notna()
        return rows[shown].fillna({"problem": ""})


def show(rows: pd.DataFrame) -> None:
    is_ratio = rows["measure"] == "x pandas"
    times = rows[~is_ratio].sort_values("seconds", ascending=False)
    print(f"{'seconds':>8} {'GB':>4}  {'size':<6}{'engine':<9}{'measure':<11}job")
    for row in times.itertuples():
        where = f"{row.size:<6}{row.engine:<9}{row.measure:<11}"
        print(f"{row.seconds:8.3f} {row.gigabytes:4.1f}  {where}{row.job} {row.problem}".rstrip())
    for row in rows[is_ratio].itertuples():
        most, job = _TARGETS[row.job], f"{row.job}, {row.size}, {row.engine}"
        measured = row.problem or f"{row.seconds:.2f}x the import of pandas"
        measure.report(job, measured, f"{most}x", row.seconds < most and not row.problem)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--size", choices=jobs.SIZES, help="default: both")
    parser.add_argument("--engine", choices=jobs.ENGINES, help="default: both")
    parser.add_argument("--only", default="", help="the jobs that match this regular expression")
    parser.add_argument("--cap", type=lambda text: float(text) or None, default=30, help="0: none")
    parser.add_argument("--scale", type=float, default=1, help="the share of the full size to use")
    parser.add_argument("--seed", type=int, default=10)
    return parser.parse_args()


def main() -> None:
    given = options()
    if missing := coverage.untimed():
        sys.exit(f"These have no job: {', '.join(missing)}. Add them to {jobs.__file__}.")
    # So that Neo4j is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Jobs run in the workspace's folder, and must still find this copy of the package.
    os.environ["PYTHONPATH"] = str(Path(confoundry.__file__).parents[1])
    rounds = [
        Round(size, engine, given)
        for size in ([given.size] if given.size else jobs.SIZES)
        for engine in ([given.engine] if given.engine else jobs.ENGINES)
    ]
    for each in rounds:
        each.run()
    rows = pd.concat(each.results() for each in rounds)
    show(rows)
    if problems := (rows["problem"] != "").sum():
        sys.exit(f"{problems} of the jobs failed or were stopped.")


if __name__ == "__main__":
    main()
