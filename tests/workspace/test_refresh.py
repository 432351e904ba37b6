import hashlib
import json
import os

import pytest

import confoundry
from confoundry.errors import RefreshError, WorkspaceError
from confoundry.workspace.store import Store
from tests.workspaces import command, edges, source, write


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


def test_a_touched_file_is_not_read_again_and_a_disguised_edit_is(kg):
    path = kg.folder / "x.csv"
    path.write_text(table("x"))
    assert list(kg.refresh()["status"]) == ["unchanged", "unchanged"]
    stamp = path.stat().st_mtime_ns
    path.write_text(table("w"))
    os.utime(path, ns=(stamp, stamp))
    assert list(kg.refresh()["status"]) == ["loaded", "unchanged"]


def test_a_drastic_shrink_needs_force(build):
    kg = build({"x.csv": table(*(f"c{n}" for n in range(20)))}, x=source("triples", "x.csv"))
    (kg.folder / "x.csv").write_text(table("c0", "c1"))
    with pytest.raises(RefreshError, match=r"gives 2 rows, where the last load gave 20.*--force"):
        kg.refresh()
    assert len(treated(kg)) == 20
    kg.refresh(force=True)
    assert treated(kg) == ["c0", "c1"]


def test_rollback_restores_the_previous_release_and_history_tells_all(build_graph):
    kg = build_graph({"x.csv": table("x")}, x=source("triples", "x.csv"))
    with pytest.raises(WorkspaceError, match="no earlier release"):
        kg.rollback()
    (kg.folder / "x.csv").write_text(table("z"))
    kg.refresh()
    assert command("rollback", cwd=kg.folder).returncode == 0
    assert treated(kg) == ["x"]
    (kg.folder / "x.csv").write_text("")
    assert command("refresh", cwd=kg.folder).returncode == 1
    history = kg.history()
    assert list(history["status"]) == ["failed", "rolled back", "loaded", "loaded"]
    listed = f"x.csv (sha256 {hashlib.sha256(table('z').encode()).hexdigest()})"
    assert history["files"][2] == [listed]
    printed = command("status", "--history", cwd=kg.folder).stdout
    assert listed in printed
    assert "is empty" in printed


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


@pytest.mark.parametrize("left", [None, 0, 0.5])
def test_a_lost_or_cut_off_graph_file_is_built_again_by_a_question(kg, left):
    path = Store.of(kg.folder).current().folder / "graph.lbug"
    if left is None:
        path.unlink()
    else:
        os.truncate(path, int(left * path.stat().st_size))
    assert treated(kg) == ["x", "y"]


def test_a_workspace_can_be_moved(kg, tmp_path):
    moved = kg.folder.rename(tmp_path / "else [where]=1")
    assert treated(type(kg)(moved)) == ["x", "y"]
    assert len(edges(type(kg)(moved), "TREATS")) == 2


def test_a_newer_format_is_refused(kg):
    path = Store.of(kg.folder).current().folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(WorkspaceError, match="newer Confoundry"):
        confoundry.open(kg.folder).search("a")
