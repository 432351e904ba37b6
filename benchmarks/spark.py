"""DuckDB beside a standalone Spark master with two workers on loopback, as the patients grow.

python -m benchmarks.spark FOLDER
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pyspark

import confoundry
from benchmarks import measure
from confoundry import sql
from confoundry.simulation import DRUG, OUTCOME, World, literature, patients
from confoundry.workspace.store import Store

COMMAND = (sys.executable, "-m", "confoundry")


def write(world: World, folder: Path) -> None:
    literature.write(world, folder / "semmeddb")
    patients.write(world, folder / "omop")
    for path in (folder / "omop").glob("*.csv"):
        target = sql.literal(path.with_suffix(".parquet"))
        sql.connect().execute(f"COPY (FROM read_csv({sql.literal(path)})) TO {target}")
        path.unlink()


@contextmanager
def standalone(folder: Path) -> Iterator[str]:
    """A master and two workers of one core each. It gives the master's address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    address, home = f"spark://127.0.0.1:{port}", Path(pyspark.__file__).parent
    (folder / "conf").mkdir(parents=True, exist_ok=True)
    (folder / "conf" / "spark-defaults.conf").write_text(
        "spark.executor.memory 4g\nspark.master.rest.enabled false\n"
    )
    os.environ.update(
        SPARK_HOME=str(home), SPARK_LOCAL_IP="127.0.0.1", SPARK_CONF_DIR=str(folder / "conf")
    )
    with ExitStack() as stack:

        def start(name: str, role: str, ready: str, *arguments: object) -> None:
            line = [home / "bin" / "spark-class", f"org.apache.spark.deploy.{role}"]
            line += ["--host", "127.0.0.1", "--webui-port", "0", *arguments]
            log = folder / f"{name}.log"
            output = stack.enter_context(log.open("w"))
            process = subprocess.Popen(list(map(str, line)), stdout=output, stderr=output)
            stack.callback(process.terminate)
            while ready not in log.read_text():
                if process.poll() is not None:
                    sys.exit(f"The {name} stopped. See {log}.")
                time.sleep(0.5)

        start("master", "master.Master", "New state: ALIVE", "--port", port)
        for name in ("worker-1", "worker-2"):
            sizes = ("--cores", 1, "--memory", "4g", "--work-dir", folder / name)
            start(name, "worker.Worker", "Successfully registered", *sizes, address)
        yield address


def timed(data: Path, folder: Path, engine: str | None) -> tuple[list[tuple], pd.DataFrame]:
    """Print the times, and return the co-occurrences and the estimate."""
    shutil.rmtree(folder, ignore_errors=True)
    measure.workspace(folder, semmeddb=[data / "semmeddb"], omop=[data / "omop"])
    with (folder / "confoundry.toml").open("a") as config:
        config.write(f'engine = "{engine}"\n' if engine else "")
    refresh = measure.refresh(folder)
    start = time.perf_counter()
    line = [*COMMAND, "estimate", DRUG, OUTCOME, "-w", str(folder), "--format", "csv"]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as asked:
        estimate = pd.read_csv(asked.stdout).drop(columns="release")
    stored = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(
        f"{folder.name}: {confoundry.open(folder).patients()['events'].sum():,} events, refresh "
        f"{refresh}, estimate {time.perf_counter() - start:.1f} s, {stored / 1e9:.2f} GB stored",
        flush=True,
    )
    pairs = Store.of(folder).current().folder / "relationships" / "CO_OCCURS_WITH"
    return sql.connect().sql(f"FROM {sql.scan(pairs)} ORDER BY ALL").fetchall(), estimate


def main() -> None:
    options = measure.options(__doc__, patients=400_000, seed=31)
    with standalone(options.folder / "cluster") as address:
        for size in (options.patients // 10, options.patients):
            world = World(patients=size, events_per_patient=20, filler=2_000, seed=options.seed)
            data = measure.simulated(options.folder / f"cdm-{size}", partial(write, world))
            pairs, estimate = timed(data, options.folder / f"duckdb-{size}", None)
            other_pairs, other = timed(data, options.folder / f"spark-{size}", address)
            pd.testing.assert_frame_equal(estimate, other, rtol=1e-5)
            ratios = f"risk ratios {estimate['risk_ratio'][0]:.6f} and {other['risk_ratio'][0]:.6f}"
            found = f"{len(pairs):,} and {len(other_pairs):,} pairs, {ratios}"
            measure.report(f"{size:,} patients", found, "equal", pairs == other_pairs)


if __name__ == "__main__":
    main()
