"""Which commands and public methods have no job."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

import typer

import confoundry
from benchmarks.everything import jobs
from confoundry import effects
from confoundry.analysis.embeddings.psi import Vector
from confoundry.api.algebra import Algebra
from confoundry.api.connection import Connection
from confoundry.api.workspace import Workspace
from confoundry.cli import app
from confoundry.figures.canvas import Picture
from confoundry.queries.effects.result import NewUserEstimate
from confoundry.queries.structure.results import CausalGraph, Dag
from confoundry.report.page import Report

# What users hold, by its name in the jobs.
_OWNERS = {
    "confoundry": confoundry,
    "effects": effects,
    "kg": Workspace,
    "server": Connection,
    "dag": Dag,
    "causes": CausalGraph,
    "algebra": Algebra,
    "vector": Vector,
    "estimate": NewUserEstimate,
    "report": Report,
    "picture": Picture,
    "effect": effects.Effect,
    "null": effects.Null,
}
# The first only refuses, and the second is how the estimators make their result.
_NO_WORK = {"server.estimate", "effect.of"}


def untimed() -> list[str]:
    lines = [f"{job.text} " for job in (*jobs.COMMANDS, jobs.START, jobs.STOP)]
    commands = _commands(typer.main.get_command(app))
    called = set(re.findall(r"(\w+\.\w+)\(", "\n".join(job.text for job in jobs.CALLS)))
    return [
        *(name.strip() for name in commands if not any(line.startswith(name) for line in lines)),
        *sorted(set(_methods()) - called - _NO_WORK),
    ]


def _commands(group: Any, before: str = "") -> Iterator[str]:
    for name, command in group.commands.items():
        words = f"{before}{name} "
        yield from _commands(command, words) if hasattr(command, "commands") else [words]


def _methods() -> Iterator[str]:
    for variable, owner in _OWNERS.items():
        for name in getattr(owner, "__all__", dir(owner)):
            member = getattr(owner, name, None)
            is_function = inspect.isfunction(member) or inspect.ismethod(member)
            if is_function and name[0] != "_" and member.__module__.startswith("confoundry"):
                yield f"{variable}.{name}"
