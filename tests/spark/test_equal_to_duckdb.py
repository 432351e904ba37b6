"""One workspace, refreshed on DuckDB and on Spark."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import confoundry
from confoundry import sql, tables
from confoundry.errors import SparkError
from confoundry.queries.signals import prior_knowledge
from confoundry.queries.structure import records
from confoundry.workspace.store import Store
from tests.spark import cdm
from tests.spark.conftest import MASTER, free_port

PAIR = ("celecoxib", "GI bleed")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    cdm.write(folder := tmp_path_factory.mktemp("original"))
    return folder


@pytest.fixture(scope="module")
def here(original, tmp_path_factory):
    kg = confoundry.open(cdm.copy(original, tmp_path_factory.mktemp("duckdb"), path="data/cdm"))
    kg.refresh()
    return kg


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module")
def there(spark, original, scratch, tmp_path_factory):
    keys = {"path": "data/cdm", "engine": MASTER, "scratch": f"file:{scratch}"}
    kg = confoundry.open(cdm.copy(original, tmp_path_factory.mktemp("spark"), **keys))
    kg.refresh()
    return kg


def readdressed(kg, folder, engine):
    shutil.copytree(kg.folder, folder, symlinks=True, dirs_exist_ok=True)
    config = folder / "confoundry.toml"
    config.write_text(config.read_text().replace(MASTER, engine))
    return confoundry.open(folder)


@pytest.fixture(scope="module")
def connected(there, spark, tmp_path_factory):
    return readdressed(there, tmp_path_factory.mktemp("connect"), spark[1])


def release(kg):
    return Store.of(kg.folder).current()


def rows(*folders, columns="*"):
    files = [str(file) for folder in folders for file in Path(folder).rglob("*.parquet")]
    return sql.connect().sql(f"SELECT {columns} FROM read_parquet({files}) ORDER BY ALL").fetchall()


def assert_same(one, other):
    assert len(one)
    pd.testing.assert_frame_equal(one, other, check_dtype=False, rtol=1e-5)


def test_the_graph_is_the_same(here, there):
    one, other = release(here).folder, release(there).folder
    kinds = {part.parent.name for each in (one, other) for part in each.glob("relationships/*/*")}
    assert "CO_OCCURS_WITH" in kinds
    for table in ("nodes", "cooccurrence", *(f"relationships/{kind}" for kind in kinds)):
        assert rows(one / table) == rows(other / table), table


def test_every_row_is_accounted_for_alike(here, there):
    assert_same(here.status(steps=True), there.status(steps=True))
    assert_same(here.patients(), there.patients())
    assert list(there.patients()["population"]) == ["o'neil \\ ${x} --"]


def test_the_prepared_tables_are_the_same(here, there, scratch):
    for table in ("identities", *tables.PATIENT_VIEWS):
        prefix = release(there).name[-6:]
        assert rows(release(here).folder / table) == rows(*scratch.glob(f"*{prefix}/{table}"))
    load = release(here).loads["patients"]
    assert rows(load / "events") == rows(*scratch.glob("*/events"))


def test_no_patient_row_comes_into_the_workspace(here, there):
    def personal(kg):
        files = (kg.folder / ".confoundry").rglob("*.parquet")
        frames = (pd.read_parquet(file) for file in files)
        return sum(len(f) for f in frames if {"patient", "person", "row"} & set(f.columns))

    assert personal(here) > 50_000
    assert personal(there) == 0


def test_rows_set_aside_stay_on_spark_and_the_file_says_where(here, there):
    listed = pd.read_csv(there.folder / ".confoundry" / "rejected" / "patients.csv")
    kept = rows(*(place.removeprefix("file:") for place in listed["file"]), columns="reason, row")
    load = release(here).loads["patients"]
    assert kept == rows(load / "rejected", columns="reason, row")
    assert len(kept) > 40


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"comparator": "none", "lookback_days": 200},
        {"design": "cross-sectional", "n_confounders": 2},
    ],
    ids=["default", "non-users", "cross-sectional"],
)
def test_estimates_are_the_same(here, there, options):
    one, other = here.estimate(*PAIR, **options), there.estimate(*PAIR, **options)
    assert one.risk_ratio > 0
    assert_same(one.to_frame().drop(columns="release"), other.to_frame().drop(columns="release"))


def test_counts_around_prescriptions_are_the_same(here, there):
    assert_same(here.bradford_hill(), there.bradford_hill())


def test_orders_and_pair_counts_are_the_same_through_spark_connect(here, connected):
    def counted(kg):
        with kg._context() as context:
            pairs = [(a, b) for a in range(1, 12) for b in range(1, a)]
            orders = records.usual_order(context, {n: [n] for n in range(1, 12)}, pairs, 1)
            grid = prior_knowledge.Grid(np.arange(1, 8), np.arange(8, 30), from_patients=True)
            return orders, prior_knowledge._mentions(context, grid)

    (orders, counts), (other_orders, other_counts) = counted(here), counted(connected)
    assert orders and orders == other_orders
    np.testing.assert_equal(vars(counts), vars(other_counts))


def test_spark_connect_reads_the_same_tables_without_a_refresh(here, connected):
    one, other = (kg.estimate(*PAIR, comparator="naproxen") for kg in (here, connected))
    assert_same(one.attrition, other.attrition)
    assert other.risk_ratio == pytest.approx(one.risk_ratio)
    assert set(connected.refresh()["status"]) == {"unchanged"}


def test_graph_questions_need_no_cluster_and_estimates_say_that_it_is_down(here, there, tmp_path):
    kg = readdressed(there, tmp_path, f"sc://127.0.0.1:{free_port()}")
    assert_same(here.confounders(*PAIR), kg.confounders(*PAIR))
    assert_same(here.cooccurrence(*PAIR), kg.cooccurrence(*PAIR))
    with pytest.raises(SparkError, match=r"cannot be reached.*Start it"):
        kg.estimate(*PAIR)
