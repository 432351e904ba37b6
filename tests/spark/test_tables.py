import shutil
from datetime import date
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from confoundry import sql
from confoundry.errors import ConfigError, RefreshError
from confoundry.graph.derive import record
from confoundry.loaders.load import Load
from confoundry.loaders.omop import layout, on_spark
from confoundry.loaders.reading.dates import date_sql
from confoundry.loaders.source import Source
from confoundry.spark.database import SparkDatabase
from confoundry.spark.scratch import Scratch, clean
from confoundry.workspace.store import Store
from tests.spark.conftest import MASTER
from tests.workspaces import source, write


def test_a_catalog_is_read_and_a_changed_row_is_noticed(spark, tmp_path):
    session, address = spark
    session.sql("CREATE SCHEMA cdm")
    session.sql("CREATE VIEW cdm.Person AS SELECT 1.0 AS PERSON_ID, ' 8507' AS gender_concept_id")
    session.sql("CREATE VIEW cdm.unrelated AS SELECT 1 AS a")
    catalog = Source("p", "omop", tmp_path, engine=address, schema=("spark_catalog.cdm",))
    with on_spark.tables(catalog, sql.connect()) as (_, found):
        (person,) = found
        assert layout.find(found, "person") == found
        assert [[c.to_pylist() for c in batch] for batch in person.read(person.columns)] == [
            [["1"], ["8507"]]
        ]
    before = on_spark.states(catalog)
    session.sql("ALTER VIEW cdm.Person AS SELECT 1.0 AS PERSON_ID, ' 8532' AS gender_concept_id")
    assert on_spark.states(catalog) != before


@pytest.mark.parametrize("place", [None, "scratch_schema", "file:{}/a [b]"])
def test_tables_last_as_long_as_their_release(spark, tmp_path, place):
    session, address = spark
    session.sql("CREATE SCHEMA IF NOT EXISTS scratch_schema")
    store, place = Store(tmp_path / "a [store]"), place and place.format(tmp_path)
    folders = [store.new_folder("releases") / "people" for _ in range(2)]
    with SparkDatabase(Scratch(address, place), sql.connect()) as db:
        for size, folder in enumerate(folders, 1):
            assert sql.append(db, folder, " UNION ALL ".join(["SELECT 7 AS person"] * size)) == size
        (pointer,) = sql.parts(folders[0])
        old = Scratch(address, place).address(pointer)
        with pytest.raises(duckdb.Error):
            sql.count(sql.connect(), sql.scan(folders[0]))
        copy = shutil.copytree(store.folder, tmp_path / "copy")
        shutil.rmtree(copy / "releases")
        clean(copy, None)
        shutil.rmtree(folders[0].parent)
        clean(store.folder, None)
        assert sql.count(db, sql.scan(folders[1])) == 2
    assert not (session.catalog.tableExists(old) if "/" not in old else Path(old[5:]).exists())


def test_dates_are_read_as_duckdb_reads_them(spark, tmp_path):
    spellings = ["2020-1-5", "20200105", "5-Jan-2020", "05JAN2020", "January 5, 2020", "25/1/2020"]
    spellings += ["2020-01-05 23:30:00", "5.1.2020 9:30", "30/2/2020", "2020", "soon", "2020-13-01"]
    local = sql.connect()
    local.register("t", pd.DataFrame({"day": spellings, "file": "f"}))
    with SparkDatabase(Scratch(MASTER, None), local) as db:
        loads = [
            Load(Source("p", "omop", tmp_path), [], *[tmp_path] * 3, each) for each in (db, local)
        ]
        there, here = (
            dict(load.db.sql(f"SELECT day, {date_sql(load, 't', 'day')} AS d FROM t").fetchall())
            for load in loads
        )
    assert there == here
    assert list(there.values()).count(date(2020, 1, 5)) == 7


@pytest.mark.parametrize(
    ("name", "message"),
    [("person/_delta_log/0.json", "is a Delta table"), ("person.csv", "They must be Parquet")],
)
def test_files_that_would_be_misread_are_refused(spark, tmp_path, name, message):
    files = {f"cdm/{name}": "{}"} | ({"cdm/person/part-0.parquet": "x"} if "_delta" in name else {})
    with pytest.raises(RefreshError, match=message):
        write(tmp_path, files, p=source("omop", "cdm", engine=MASTER)).refresh()


def test_patients_here_are_never_sent_to_join_those_on_spark(spark, tmp_path):
    local, store = sql.connect(), Store(tmp_path)
    loads = {name: store.new_folder("loads") for name in ("claims", "ward")}
    with SparkDatabase(Scratch(MASTER, None), local) as db:
        for each, load in zip((db, local), loads.values(), strict=True):
            sql.append(each, load / "people", "SELECT '1' AS patient")
    with pytest.raises(ConfigError, match=r"'claims' has its patients on Spark, and 'ward'"):
        record.scratch_of(loads)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"engine": "databricks"}, "must be a Spark address"),
        ({"engine": "sc://localhost/;token=secret"}, "SPARK_CONNECT_AUTHENTICATE_TOKEN"),
        ({"engine": "yarn"}, "scratch must say where"),
        ({"engine": "sc://localhost.example.org"}, "scratch must say where"),
        ({"engine": "yarn", "scratch": "/tmp/scratch"}, "a folder that they all see"),
        ({"engine": "local", "scratch": "a; DROP TABLE b"}, "scratch must say where"),
        ({"engine": "local", "schema": "cdm"}, "path or schema"),
        ({"engine": "local", "date_format": "%d/%m/%y"}, "may have only"),
        ({"scratch": "a.b"}, "for a source with an engine"),
    ],
)
def test_a_mistaken_setting_is_named(tmp_path, keys, message):
    with pytest.raises(ConfigError, match=message) as failure:
        write(tmp_path, {}, p=source("omop", "cdm", **keys))
    assert "secret" not in str(failure.value)
