import io
import sqlite3
from contextlib import closing

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from adbc_driver_postgresql import dbapi

from confoundry import tables
from confoundry.errors import RefreshError
from confoundry.loaders.reading import database
from tests import postgresql
from tests.loaders.test_omop import BIG, OMOP, cdm
from tests.workspaces import lacking, nodes, source, stored, write

TABLES = {
    name[4:-4]: pyarrow.csv.read_csv(io.BytesIO(text.encode())) for name, text in cdm().items()
}


def contents(kg):
    return nodes(kg), [stored(kg, t, "*") for t in (tables.PEOPLE, tables.PERIODS, tables.EVENTS)]


def as_parquet(folder):
    for name, table in TABLES.items():
        (folder / name).mkdir()
        pq.write_table(table, folder / name / "part-0.parquet")
    return folder


def as_duckdb(folder):
    with duckdb.connect(folder / "cdm.duckdb") as db:
        for name, table in TABLES.items():
            db.from_arrow(table).create(name.upper())
    return folder / "cdm.duckdb"


def as_sqlite(folder):
    """As OHDSI's R packages write it: every number is a float, and dates are seconds."""
    with closing(sqlite3.connect(folder / "cdm.db")) as db:
        for name, table in TABLES.items():
            frame = table.to_pandas()
            for field in table.schema:
                if pa.types.is_date(field.type):
                    frame[field.name] = table[field.name].cast(pa.int32()).to_numpy() * 86400.0
                elif pa.types.is_integer(field.type):
                    frame[field.name] = frame[field.name].astype(float)
            frame.rename(columns=str.upper).to_sql(name.upper(), db, index=False)
    return folder / "cdm.db"


@pytest.mark.parametrize("save", [as_parquet, as_duckdb, as_sqlite])
def test_every_kind_of_file_gives_what_csv_does(build, tmp_path, save):
    assert contents(build({}, p=source("omop", save(tmp_path)))) == contents(build(cdm(), p=OMOP))


@pytest.mark.parametrize("start", [b"SQLite format 3\0", b"other"])
def test_a_damaged_database_is_named(build, start):
    with pytest.raises(RefreshError, match=r"cdm\.db cannot be read as an SQLite or DuckDB"):
        build({"cdm.db": start + b"x" * 5000}, p=source("omop", "cdm.db"))


def execute(url, statement):
    with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.executescript(statement)


@pytest.fixture(scope="module")
def url():
    if not postgresql.find_programs():
        lacking("PostgreSQL's server is not installed")
    with postgresql.server() as url:
        execute(url, "CREATE SCHEMA cdm; CREATE SCHEMA words; CREATE SCHEMA old")
        execute(
            url, "CREATE TABLE old.person (x INT); ALTER ROLE analyst SET datestyle = 'SQL, DMY'"
        )
        with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
            for name, table in TABLES.items():
                cursor.adbc_ingest(
                    name, table, db_schema_name="words" if name == "concept" else "cdm"
                )
        yield url


def test_postgresql_gives_what_csv_does_and_is_read_again_when_it_changes(build, url):
    kg = build({}, p={"kind": "omop", "url": url, "schema": ["cdm", "words"]})
    assert contents(kg) == contents(build(cdm(), p=OMOP))
    assert list(kg.refresh()["status"]) == ["unchanged"]
    execute(url, f"INSERT INTO cdm.drug_exposure VALUES ({BIG}, 1, '2004-02-03')")
    assert list(kg.refresh()["status"]) == ["loaded"]
    assert kg.patients()["last_date"][0] == "2004-02-03"
    password = url.split(":")[2].partition("@")[0].encode()
    kept = filter(lambda path: path.is_file(), (kg.folder / ".confoundry").rglob("*"))
    assert not [path for path in kept if password in path.read_bytes()]


def test_the_connection_cannot_write(url):
    with database._server(url) as cursor, pytest.raises(dbapi.Error, match="read-only"):
        cursor.executescript("DELETE FROM cdm.person")


def test_two_cdms_in_one_database_need_a_schema(build, url):
    with pytest.raises(RefreshError, match=r"several PERSON tables.*schema"):
        build({}, p={"kind": "omop", "url": url})


def test_a_refused_login_does_not_show_the_password(tmp_path, url):
    wrong = "postgresql://analyst:hunter2@" + url.partition("@")[2]
    with pytest.raises(RefreshError, match="authentication failed") as failure:
        write(tmp_path, {}, p={"kind": "omop", "url": wrong}).refresh()
    assert "hunter2" not in str(failure.value)
