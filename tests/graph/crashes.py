"""A refresh in another process, which kills itself or the server on its way."""

import multiprocessing
import os
import pkgutil
import signal

import confoundry
from confoundry.graph.neo4j import publish
from confoundry.workspace import servers

BATCH_ROWS = 20


def fail(kg, place, nth, **options):
    """Kill on the way into a function's nth call. Return the exit code, and any error's message."""
    # Each is forked from one process that has done the importing.
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(["confoundry.graph.build", "confoundry.api.workspace", __name__])
    errors = forks.SimpleQueue()
    process = forks.Process(target=_refresh, args=(kg.folder, place, nth, errors), kwargs=options)
    process.start()
    process.join()
    return process.exitcode, None if errors.empty() else errors.get()


def _refresh(folder, place, nth, errors, *, victim=None, at_once=0, large=10**6):
    publish.BATCH_ROWS, publish.ONE_TRANSACTION_ROWS = BATCH_ROWS, at_once
    servers.LARGE_CHANGE_ROWS = large
    path, _, name = f"confoundry.{place}".rpartition(".")
    owner = pkgutil.resolve_name(path)
    original, calls = getattr(owner, name), []

    def failing(*arguments, **options):
        calls.append(1)
        if len(calls) == nth:
            os.kill(victim or os.getpid(), signal.SIGKILL)
        return original(*arguments, **options)

    setattr(owner, name, failing)
    try:
        confoundry.open(folder).refresh()
    except confoundry.ConfoundryError as error:
        errors.put(str(error))
