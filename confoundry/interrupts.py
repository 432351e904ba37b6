"""Make Ctrl-C stop a query at once.

DuckDB looks for signals only between tasks, and one task can read a whole compressed file. Python's
handlers must wait for it too, so a thread listens for the signal and interrupts the connections.
"""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import duckdb

_watched: ContextVar[list[duckdb.DuckDBPyConnection]] = ContextVar("watched")


def watch(db: duckdb.DuckDBPyConnection) -> None:
    """Ctrl-C stops this connection's query, until the enclosing `interruptible` ends."""
    _watched.get([]).append(db)


@contextmanager
def interruptible(*connections: duckdb.DuckDBPyConnection) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    token = _watched.set(watched := list(connections))
    try:
        with _listening(watched):
            yield
    except RuntimeError as error:
        # DuckDB's own report of Ctrl-C.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    finally:
        _watched.reset(token)


@contextmanager
def _listening(watched: list[duckdb.DuckDBPyConnection]) -> Iterator[None]:
    heard, bell = socket.socketpair()
    bell.setblocking(False)
    before = signal.set_wakeup_fd(bell.fileno())
    try:
        threading.Thread(target=_listen, args=(heard, watched, before), daemon=True).start()
        yield
    finally:
        signal.set_wakeup_fd(before)
        bell.close()


def _listen(heard: socket.socket, watched: list[duckdb.DuckDBPyConnection], before: int) -> None:
    with heard:
        while number := heard.recv(1):
            # An event loop may have been listening too.
            with suppress(OSError):
                os.write(before, number)
            if signal.getsignal(number[0]) is signal.default_int_handler:
                for db in watched:
                    with suppress(duckdb.ConnectionException):
                        db.interrupt()
