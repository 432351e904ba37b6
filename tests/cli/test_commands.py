import csv
import json
import os
import pty
import socket
import subprocess
import sys

import pytest

from tests.workspaces import command, source, write

GOOD = "subject,predicate,object\naspirin,TREATS,=pain\n"
TRIPLES = source("triples", "t.csv")


def assert_one_paragraph(done, *words):
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert done.stderr.count("Error: ") == 1
    message = done.stderr.splitlines()[-1]
    assert message.startswith("Error: ")
    assert all(word in message for word in words)


@pytest.mark.parametrize(
    ("arguments", "fields"),
    [
        (["refresh"], "source status rows_read rows_kept rows_rejected"),
        (["status"], "source kind terms_linked unlinked"),
        (["search", "ulcer"], "id name kind"),
        (["cypher", "RETURN 1 AS one, NULL AS nothing"], "one nothing"),
        (
            ["confounders", "celecoxib", "gi bleed", "--limit", "1", "--until", "2020"],
            "id name score",
        ),
        (["dag", "celecoxib", "gi bleed"], "id name role adjust reason"),
        (["audit", "celecoxib", "gi bleed", "anemia", "gout"], "id name role adjust reason"),
        (["causal-graph", "peptic ulcer", "--reduce", "cooccurrence"], "cause effect claims"),
        (["similar", "gout"], "id name score"),
        (["mediators", "celecoxib", "gi bleed"], "id name score"),
        (["colliders", "celecoxib", "gi bleed"], "id name score"),
        (["evidence", "celecoxib", "gi bleed"], "predicate pmid year sentence"),
        (
            ["estimate", "celecoxib", "gi bleed", "--risk-days", "180"],
            "drug risk_ratio verdict covariates",
        ),
        (["neo4j", "status"], "status"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_json_is_one_array_and_nothing_else(simulation, arguments, fields):
    done = command("--workspace", simulation[0], *arguments, "--format", "json")
    assert set(fields.split()) <= set(json.loads(done.stdout)[0])
    assert "Simulated" in done.stderr


def test_a_first_session(tmp_path):
    assert command("init", cwd=tmp_path).returncode == 0
    assert_one_paragraph(command("refresh", cwd=tmp_path), "lists no sources")
    assert_one_paragraph(command("search", "x", cwd=tmp_path), "confoundry refresh")
    write(tmp_path, {"t.csv": GOOD}, t=TRIPLES)
    assert "loaded" in command("refresh", cwd=tmp_path).stdout
    assert "2 concepts, 1 relationships" in command("status", cwd=tmp_path).stdout
    rows = csv.DictReader(
        command("search", "pain", "--format", "csv", cwd=tmp_path).stdout.splitlines()
    )
    assert [row["name"] for row in rows] == ["'=pain"]
    assert_one_paragraph(command("confounders", "asprin", "pain", cwd=tmp_path), "'aspirin'")
    assert_one_paragraph(command("demo", tmp_path), "overwrite")


@pytest.mark.parametrize(
    ("content", "words"),
    [("", ["t.csv", "empty"]), ("subject,object\na,b\n", ["t.csv", "'predicate'"])],
)
def test_a_bad_file_gives_one_paragraph(tmp_path, content, words):
    write(tmp_path, {"t.csv": content}, t=TRIPLES)
    done = command("refresh", "--format", "json", cwd=tmp_path)
    assert_one_paragraph(done, *words)
    assert json.loads(done.stdout)[0]["status"] == "failed"


def test_an_unreachable_server_gives_one_paragraph(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"neo4j://127.0.0.1:{closed.getsockname()[1]}"
        write(tmp_path, {"t.csv": GOOD}, f'[graph]\nuri = "{uri}"', t=TRIPLES)
        assert_one_paragraph(command("refresh", cwd=tmp_path), uri)
        done = command("confounders", "aspirin", "pain", cwd=tmp_path)
    assert_one_paragraph(done, uri)
    assert done.stderr.count("\n") == 1


def test_any_name_is_printed_under_an_ascii_locale(build, monkeypatch):
    kg = build({"t.csv": GOOD.replace("=pain", "Ménière's 病")}, t=TRIPLES)
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    done = command("cypher", "MATCH ()-[]->(o) RETURN o.name", "--format", "csv", cwd=kg.folder)
    assert done.stdout.splitlines() == ["o.name", "Ménière's 病"]


def test_an_error_is_wrapped_to_the_terminal(tmp_path):
    (tmp_path / "confoundry.toml").touch()
    screen, terminal = pty.openpty()
    line = [sys.executable, "-m", "confoundry", "init"]
    subprocess.run(line, cwd=tmp_path, stderr=terminal, env=os.environ | {"COLUMNS": "30"})
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert shown.read(4096).decode().splitlines() == [
            "Error: confoundry.toml already",
            "exists. Edit it, or choose",
            "another folder.",
        ]


def test_help_imports_no_library_for_data():
    code = """
import sys
from confoundry.cli import app
for name in ("estimate", "signals", "neo4j"):
    app([name, "--help"], standalone_mode=False)
sys.exit(sorted({"numpy", "pandas", "pyarrow", "duckdb", "rich"} & set(sys.modules)) or 0)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
