import json
import signal
import subprocess
import sys

import pytest

from confoundry.errors import RefreshError, WorkspaceError
from confoundry.workspace.store import Store
from tests.workspaces import edges, source, write


def table(*objects):
    return "subject,predicate,object\n" + "".join(f"a,TREATS,{each}\n" for each in objects)


def treated(kg):
    return sorted(kg.cypher("MATCH (:Concept)-[:TREATS]->(o:Concept) RETURN o.name AS n")["n"])


@pytest.fixture
def kg(build):
    files = {"x.csv": table("x"), "y.csv": table("y")}
    return build(files, x=source("triples", "x.csv"), y=source("triples", "y.csv"))


def test_only_a_changed_source_is_read_and_an_open_workspace_sees_it(kg):
    assert treated(kg) == ["x", "y"]
    release = kg.summary()["release"]
    assert list(kg.refresh()["status"]) == ["unchanged", "unchanged"]
    assert kg.summary()["release"] == release
    (kg.folder / "y.csv").write_text(table("z"))
    assert list(kg.refresh()["status"]) == ["unchanged", "loaded"]
    assert treated(kg) == ["x", "z"]


def test_a_failed_source_keeps_its_data_while_others_load(kg):
    (kg.folder / "x.csv").write_text("")
    (kg.folder / "y.csv").write_text(table("z"))
    with pytest.raises(RefreshError, match="previous data stays") as failure:
        kg.refresh()
    assert list(failure.value.results["status"]) == ["failed", "loaded"]
    assert treated(kg) == ["x", "z"]


def test_a_removed_source_goes_and_old_releases_are_cleaned(kg):
    for name in ("p", "q"):
        write(kg.folder, {"x.csv": table(name)}, x=source("triples", "x.csv")).refresh()
    assert treated(kg) == ["q"]
    assert len(list(kg.folder.glob(".confoundry/releases/*"))) == 2
    assert len(list(kg.folder.glob(".confoundry/loads/*"))) == 2


@pytest.mark.parametrize("stage", ["Reading", "Linking", "Building"])
def test_a_killed_refresh_leaves_the_last_release_whole(kg, stage):
    (kg.folder / "y.csv").write_text(table("z"))
    line = [sys.executable, "-m", "confoundry", "refresh", "-w", kg.folder]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith(stage))
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert treated(kg) == ["x", "y"]
    kg.refresh()
    assert treated(kg) == ["x", "z"]


def test_a_second_refresh_at_once_is_refused(kg):
    with Store.of(kg.folder).locked(), pytest.raises(WorkspaceError, match="Another refresh"):
        kg.refresh()


def test_the_graph_is_rebuilt_from_the_tables_when_the_files_are_gone(kg):
    (Store.of(kg.folder).current().folder / "graph.lbug").write_bytes(
        b"from another engine version"
    )
    for name in ("x.csv", "y.csv"):
        (kg.folder / name).unlink()
    with pytest.raises(RefreshError, match="does not exist"):
        kg.refresh(force=True)
    assert treated(kg) == ["x", "y"]


def test_a_workspace_can_be_moved(kg, tmp_path):
    moved = kg.folder.rename(tmp_path / "else [where]=1")
    assert treated(type(kg)(moved)) == ["x", "y"]
    assert len(edges(type(kg)(moved), "TREATS")) == 2


def test_a_newer_format_is_refused(kg):
    path = Store.of(kg.folder).current().folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(WorkspaceError, match="newer Confoundry"):
        kg.search("a")
