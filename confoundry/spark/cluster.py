"""Reach a Spark master or a Spark Connect server."""

import os
import re
import socket
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from confoundry import sql
from confoundry.errors import SparkError, one_line

ADDRESS = r"local(\[(\d+|\*)\])?|yarn|(spark|sc|k8s)://\S+"
_DEFAULT_PORTS = {"sc": 15002, "spark": 7077}
_EXACT = {
    # Else Spark would replace ${...} in users' text.
    "spark.sql.variable.substitute": "false",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.jsonGenerator.ignoreNullFields": "false",
}
_starting = threading.Lock()


def is_on_this_machine(engine: str) -> bool:
    return bool(re.match(r"local|\w+://(localhost|127\.0\.0\.1)(?![^:/])", engine))


def session(engine: str) -> Any:
    """A session of its own, so that no other question or notebook shares its views."""
    try:
        import pyspark  # noqa: F401
        import sqlglot  # noqa: F401
    except ImportError:
        raise SparkError(
            f'The engine {engine!r} needs the spark extra. Run `pip install ".[spark]"` in '
            "Confoundry's folder."
        ) from None
    _check_listening(engine)
    # Only Arrow tables cross to Spark, so its doubt about pandas 3 does not apply.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    with _starting, failures(engine):
        opened = _connect(engine) if engine.startswith("sc://") else _drive(engine)
        for key, value in _EXACT.items():
            opened.conf.set(key, value)
    return opened


def end(opened: Any) -> None:
    # Stopping a classic session would stop every other one in this process.
    if "connect" in type(opened).__module__:
        opened.stop()


@contextmanager
def failures(engine: str) -> Iterator[None]:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (PySparkException, Py4JError) as error:
        raise SparkError(f"Spark at {engine} failed ({_cause(error)}). {_advice(error)}") from None


def _cause(error: Exception) -> str:
    """The line that says most, without Java's stack or Spark's plan."""
    lines = [line.strip(": ") for line in str(error).splitlines() if line.strip()] or [repr(error)]
    telling = (line for line in lines if re.search(r"\[[A-Z_.]+\]|\w(Error|Exception):", line))
    return one_line(next(telling, lines[0]))


def _advice(error: Exception) -> str:
    if "No module named" in str(error) or "PYTHON_VERSION_MISMATCH" in str(error):
        return "Install Confoundry on the workers, in the same version of Python as here."
    if "JAVA_GATEWAY_EXITED" in str(error):
        return "Install Java 17 or 21, or point JAVA_HOME to it."
    return (
        "Check this source's path, schema and scratch, and the cluster's log. If prepared tables "
        "are gone, refresh with --force."
    )


def _check_listening(engine: str) -> None:
    """Spark itself would retry for minutes. Of several masters, any may be down."""
    if found := re.fullmatch(r"(sc|spark)://([^:/,\[]+)(?::(\d+))?(/.*)?", engine):
        try:
            socket.create_connection((found[2], found[3] or _DEFAULT_PORTS[found[1]]), 10).close()
        except (OSError, OverflowError) as error:
            raise SparkError(
                f"Spark at {engine} cannot be reached ({one_line(error)}). Start it, or correct "
                "this source's engine."
            ) from None


def _connect(engine: str) -> Any:
    from pyspark.sql.connect.session import SparkSession

    return SparkSession(engine)


def _drive(engine: str) -> Any:
    """The driver runs in this process, which can have only one."""
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    if running := SparkContext._active_spark_context:
        if str(running.master).partition("[")[0] != engine.partition("[")[0]:
            raise SparkError(
                f"This Python process already drives Spark at {running.master}, so it cannot use "
                f"{engine}. Give the source that engine, or start a new process."
            )
        return SparkSession.builder.getOrCreate().newSession()
    return SparkSession.builder.config(map=driver_settings(engine)).getOrCreate().newSession()


def driver_settings(engine: str) -> dict[str, Any]:
    settings = {
        "spark.master": engine,
        "spark.app.name": "Confoundry",
        "spark.log.level": "OFF",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": f"{max(_megabytes(), 1024)}m",
        "spark.driver.maxResultSize": "0",
        "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    }
    if is_on_this_machine(engine):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings |= {
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
        }
    return settings


def _megabytes() -> int:
    """CONFOUNDRY_MEMORY, which DuckDB has read."""
    size, unit = sql.scalar(sql.connect(), "SELECT current_setting('memory_limit')").split()
    return int(float(size) * {"MiB": 1, "GiB": 2**10, "TiB": 2**20}.get(unit, 0))
