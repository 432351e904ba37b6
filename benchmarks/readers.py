"""Sixteen readers through several refreshes in a row: no error, and no mixed answer.

A simulated source alternates between two contents. Each question is first asked of both in quiet,
so an answer that is neither of those two has mixed them.
"""

import logging
import multiprocessing
import os
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from operator import methodcaller
from pathlib import Path
from typing import Any

import pandas as pd

import confoundry
from benchmarks import measure
from confoundry.simulation import write_workspace

PAIR = "celecoxib", "gastrointestinal hemorrhage"
GRAPH_QUESTIONS = (
    methodcaller("confounders", *PAIR, search="exact"),
    methodcaller("dag", *PAIR),
    methodcaller("search", "cause"),
    methodcaller(
        "cypher",
        "MATCH (:Concept)-[r:TREATS]->(:Concept) RETURN count(r) AS n, sum(r.citations) AS papers",
    ),
)
LITERATURE_QUESTIONS = (
    *GRAPH_QUESTIONS,
    methodcaller("confounders", *PAIR),
    methodcaller("confounders", *PAIR, until=2010),
    methodcaller("evidence", PAIR[0], "cause 20"),
)
_EVERY_QUESTION = (
    *LITERATURE_QUESTIONS,
    methodcaller("confounders", *PAIR, search="psi"),
    methodcaller("similar", "cause 20"),
    methodcaller("mentions", text="Gout. No cause 0, no cause 39."),
    methodcaller("signals", *PAIR, adjust=True),
    methodcaller("estimate", *PAIR),
    methodcaller("report", *PAIR),
)
_SOURCE = '[sources.changing]\nkind = "triples"\npath = "changing.csv"\n'


@dataclass(frozen=True)
class Script:
    """What a reader asks, with each question's two right answers. It reads until `end` exists."""

    questions: Sequence[methodcaller]
    right: Sequence[tuple[str, str]]
    end: Path
    pause: float

    def follow(self, opened: Callable[[], Any], first: int) -> Counter[str]:
        logging.getLogger("confoundry").addHandler(logging.NullHandler())
        found: Counter[str] = Counter()
        reader = opened()
        steps = cycle(zip(self.questions, self.right, strict=True))
        for question, right in islice(steps, first, None):
            try:
                found["whole" if _answer(reader, question) in right else f"mixed: {question}"] += 1
            except Exception as error:
                found[f"error: {question}: {error!r}"] += 1
            if self.end.exists():
                break
            time.sleep(self.pause)
        return found


def trial(
    folder: Path,
    readers: Mapping[str, int],
    questions: Sequence[methodcaller],
    *,
    refreshes: int,
    pause: float,
) -> Counter[str]:
    """How many answers were "whole", and how many of each fault there were.

    `readers` says how many there are of each kind. Threads are "sharing" one workspace object, have
    their "own", or are "connected" to the local server. The others are "processes".
    """
    with confoundry.open(folder) as shared, ExitStack() as stack:
        opened: dict[str, Callable[[], Any]] = {
            "sharing": lambda: shared,
            "own": partial(confoundry.open, folder),
            "connected": partial(_connect, folder),
            "processes": partial(confoundry.open, folder),
        }
        quiet = []
        for number in (0, 1):
            change(folder, number)
            with opened["connected" if "connected" in readers else "own"]() as reader:
                quiet.append([_answer(reader, question) for question in questions])
        script = Script(questions, list(zip(*quiet, strict=True)), folder / "ended", pause)
        script.end.unlink(missing_ok=True)
        forks = multiprocessing.get_context("forkserver")
        forks.set_forkserver_preload(["confoundry.api.workspace", "confoundry.graph.build"])
        threads = stack.enter_context(ThreadPoolExecutor(sum(readers.values())))
        size = readers.get("processes", 0) + 1
        processes = stack.enter_context(
            ProcessPoolExecutor(size, forks, _adopt, (os.environ.copy(),))
        )
        stack.callback(script.end.touch)
        reading = [
            (processes if kind == "processes" else threads).submit(script.follow, opened[kind], n)
            for n, kind in enumerate(Counter(readers).elements())
        ]
        for number in range(refreshes):
            processes.submit(change, folder, number % 2).result()
    return sum((each.result() for each in reading), Counter())


def change(folder: Path, number: int) -> None:
    """The two contents share some concepts, and differ in those concepts' numbers and counts."""
    drug, outcome = PAIR
    claims = (
        f"{subject},{predicate},{object},{900_100_000 + 100 * n + paper},{2000 + 3 * paper}\n"
        for n in range(10 * number, 30 + 10 * number)
        for subject, predicate, object in (
            (drug, "TREATS", f"cause {n}"),
            (f"cause {n}", "CAUSES", outcome),
        )
        for paper in range(2 + number + n % 3)
    )
    (folder / "changing.csv").write_text("subject,predicate,object,pmid,year\n" + "".join(claims))
    with confoundry.open(folder) as kg:
        kg.refresh()


def _adopt(environment: Mapping[str, str]) -> None:
    """The process that the others are forked from may have started before the login was set."""
    os.environ.update(environment)


def _connect(folder: Path) -> Any:
    server = confoundry.open(folder).neo4j_status().iloc[0]
    return confoundry.connect(server.uri, "neo4j", Path(server.password_file).read_text())


def _answer(reader: Any, question: methodcaller) -> str:
    found = question(reader)
    rows = found if isinstance(found, pd.DataFrame) else found.to_frame()
    # An estimate names its release, which is new at each refresh.
    return rows.drop(columns="release", errors="ignore").to_json()


def _write(folder: Path) -> None:
    write_workspace(folder)
    with (folder / "confoundry.toml").open("a") as settings:
        settings.write(_SOURCE)


def main() -> None:
    asked = measure.options(__doc__, readers=16, refreshes=4)
    asked.folder.mkdir(parents=True, exist_ok=True)
    folder = measure.simulated(asked.folder / "readers", _write)

    def run(engine: str, kind: str, questions: Sequence[methodcaller]) -> None:
        found = trial(folder, {kind: asked.readers}, questions, refreshes=asked.refreshes, pause=1)
        whole = found.pop("whole", 0)
        measured = f"{whole:,} whole answers, {found.total()} faults {dict(found) or ''}".strip()
        job = f"{asked.readers} readers ({kind}), {asked.refreshes} refreshes, {engine}"
        measure.report(job, measured, "no error, no mixed answer", whole > 0 and not found)

    with confoundry.open(folder) as kg, ExitStack() as stack:
        for engine in ("embedded", "Neo4j"):
            if engine == "Neo4j":
                stack.callback(kg.stop_neo4j)
                kg.start_neo4j()
            for kind in ("sharing", "own", "processes"):
                run(engine, kind, _EVERY_QUESTION)
        run("Neo4j", "connected", GRAPH_QUESTIONS)


if __name__ == "__main__":
    main()
