"""Write small workspaces, and read what they stored."""

import json
import os
import subprocess
import sys

import pytest

import confoundry
from confoundry import sql
from confoundry.workspace.store import Store

ENGINES = ("embedded", "neo4j")


def lacking(reason):
    """Skip a test whose server is not installed, or in CI fail it."""
    (pytest.fail if os.environ.get("CONFOUNDRY_REQUIRE_SERVERS") else pytest.skip)(reason)


def released(kg, table, columns):
    rows = sql.scan(Store.of(kg.folder).current().folder / table)
    return sql.connect().sql(f"SELECT {columns} FROM {rows} ORDER BY ALL").fetchall()


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, default=str)


def write(folder, files, extra="", **sources):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    folder.mkdir(parents=True, exist_ok=True)
    sections = (
        f"[sources.{json.dumps(name)}]\n" + "".join(f"{k} = {toml(v)}\n" for k, v in keys.items())
        for name, keys in sources.items()
    )
    (folder / "confoundry.toml").write_text(extra + "\n" + "\n".join(sections))
    return confoundry.open(folder)


def source(kind, path, **options):
    return {"kind": kind, "path": path, **options}


def edges(kg, relationship, *properties):
    """{(subject name, object name): properties}, with names in lower case."""
    folder = Store.of(kg.folder).current().folder
    rows, concepts = folder / "relationships" / relationship, sql.scan(folder / "concepts")
    if not sql.parts(rows):
        return {}
    found = (
        sql.connect()
        .sql(
            f"""SELECT lower(s.name), lower(o.name) {"".join(f", r.{p}" for p in properties)}
            FROM {sql.scan(rows)} r JOIN {concepts} s ON s.id = subject
            JOIN {concepts} o ON o.id = object"""
        )
        .fetchall()
    )
    return {row[:2]: row[2] if len(properties) == 1 else row[2:] for row in found}


def nodes(kg):
    """{id: name}"""
    concepts = sql.scan(Store.of(kg.folder).current().folder / "concepts")
    return dict(sql.connect().sql(f"SELECT id, name FROM {concepts}").fetchall())


def stored(kg, table, columns):
    loads = Store.of(kg.folder).current().loads.values()
    return sql.connect().sql(f"SELECT {columns} FROM {table.scan(*loads)} ORDER BY ALL").fetchall()


def steps(kg):
    found = kg.status(steps=True)
    return dict(zip(found["step"], found["count"], strict=True))


def command(*arguments, cwd=None):
    line = [sys.executable, "-m", "confoundry", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, cwd=cwd, check=False)


def omop(concepts, people, periods, conditions=(), drugs=(), **others):
    """The files of a CDM. A concept is (id, name, domain, vocabulary, class, code)."""
    headers = {
        "concept": "concept_id,concept_name,domain_id,vocabulary_id,concept_class_id,concept_code",
        "person": "person_id,gender_concept_id,year_of_birth",
        "observation_period": "person_id,observation_period_start_date,observation_period_end_date",
        "condition_occurrence": "person_id,condition_concept_id,condition_start_date",
        "drug_exposure": "person_id,drug_concept_id,drug_exposure_start_date",
    }
    rows = (concepts, [(person, 8507, 1950) for person in people], periods, conditions, drugs)
    files = {
        f"cdm/{table}.csv": "\n".join([header, *(",".join(map(str, row)) for row in each)])
        for (table, header), each in zip(headers.items(), rows, strict=True)
    }
    return files | {f"cdm/{table}.csv": text for table, text in others.items()}


def serving(kg):
    """Yield a workspace while its local server runs."""
    with kg:
        try:
            kg.start_neo4j()
            assert kg.summary()["engine"].startswith("Neo4j")
            yield kg
        finally:
            kg.stop_neo4j()


def serve(request, kg):
    """Yield a workspace on the engine that the fixture's parameter names."""
    if request.param == "neo4j":
        request.getfixturevalue("needs_neo4j")
        yield from serving(kg)
    else:
        assert kg.summary()["engine"] == "embedded"
        yield kg
