"""Input past a limit is refused by a process that could never hold it."""

import bz2
import gzip
import io
import json
import lzma
import re
import resource
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import psutil
import pytest
import zstandard

import confoundry
from confoundry.errors import ConfoundryError, GraphError
from confoundry.loaders.reading import files, limits
from confoundry.workspace import config
from tests.loaders.direct import load
from tests.workspaces import source

SPARE_MEMORY = 1 << 30
HEADER = b"subject,predicate,object\n"
PACKERS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstandard}
EXPANDS = "unpacks to more than 500 times its size"


def endless(kind, name, start=b""):
    def case(folder):
        (folder / "data").mkdir()
        with (folder / "data" / name).open("wb") as file:
            file.write(start)
            file.truncate(4 << 30)
        load(folder, kind, {})

    return case


def packed(suffix):
    """4 GB of lines. Each of these formats joins streams end to end."""
    lines = PACKERS[suffix].compress((b"x" * 65535 + b"\n") * 16)
    return lambda folder: load(folder, "semrep", {f"t.{suffix}": lines * 4096})


def zipped(name, content, size=None):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
        archive.getinfo(name).file_size = size or len(content)
    return buffer.getvalue()


def triples(name, content):
    return lambda folder: load(folder, "triples", {name: content})


def far_cell(folder):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(buffer := io.BytesIO())
    load(folder, "triples", {"t.xlsx": buffer.getvalue()})


def long_note(folder):
    table = pd.DataFrame({"text": ["x" * (limits.MAX_NOTE + 1)]})
    load(folder, "notes", {"n.parquet": table.to_parquet()})


def deep_folders(folder):
    folder.joinpath(*"d" * (limits.MAX_FOLDER_DEPTH + 1)).mkdir(parents=True)
    files.find(["."], folder)


def looped(pattern):
    def case(folder):
        for name in "ab":
            (folder / name).symlink_to(folder)
        files.find([pattern], folder)

    return case


def settings(text):
    def case(folder):
        (folder / config.FILE_NAME).write_text(text)
        config.read(folder)

    return case


CASES = {
    "header": (endless("triples", "t.csv"), "t.csv has a line of more than 4 MB"),
    "row": (endless("triples", "t.csv", HEADER), "t.csv .* line of more than 4 MB"),
    "semrep": (endless("semrep", "t.txt", b"SE|\n"), "t.txt has a line of more than 4 MB"),
    "dump": (endless("semmeddb", "t.sql", b"INSERT "), "t.sql has a statement of more than 64 MB"),
    "note file": (endless("notes", "n.txt"), "n.txt has a note of more than 4 MB"),
    "note in a table": (long_note, "n.parquet has a note of more than 4 MB"),
    **{suffix: (packed(suffix), f"t.{suffix} {EXPANDS}") for suffix in PACKERS},
    "zip": (triples("t.zip", zipped("t.csv", HEADER, 2 << 30)), f"t.zip {EXPANDS}"),
    "nested zip": (triples("t.zip", zipped("u.zip", zipped("t.csv", HEADER))), "another zip, u"),
    "xlsx": (triples("t.xlsx", zipped("sheet.xml", b"", 2 << 30)), f"t.xlsx {EXPANDS}"),
    "large xlsx": (triples("t.xlsx", zipped("s.xml", bytes(5 << 20), 2 << 30)), "1 GB of cells"),
    "far cell": (far_cell, "t.xlsx .* stray cells"),
    "folders": (deep_folders, "more than 32 deep"),
    "loop": (looped("."), "link back to a folder"),
    "loop in a glob": (looped("**/*.csv"), "link back to a folder"),
    "nested lists": (settings("a = " + "[" * 100_000), "nested deeper than any setting"),
    "nested keys": (settings("a." * 100_000 + "a = 1"), "nested deeper than any setting"),
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("only Linux caps a process's memory")
    line = [sys.executable, "-m", "tests.loaders.test_limits", tmp_path_factory.mktemp("limits")]
    root = Path(__file__).parents[2]
    return json.loads(subprocess.check_output(line, cwd=root, timeout=120))


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused_within_a_memory_cap(refusals, name):
    assert re.search(CASES[name][1], refusals[name])


def test_a_file_that_a_link_also_leads_to_is_read_once(tmp_path):
    (tmp_path / "2024").mkdir()
    (tmp_path / "2024" / "t.csv").touch()
    (tmp_path / "latest").symlink_to("2024")
    assert files.find(["**/*.csv"], tmp_path) == [files.File(tmp_path / "2024" / "t.csv")]


def test_a_path_past_the_embedded_engines_limit_is_refused(simulation):
    with confoundry.open(simulation[0]) as kg, pytest.raises(GraphError, match="maximum: 30"):
        kg.cypher("MATCH (:Concept)-[*1..31]->(c:Concept) RETURN c.id")


@pytest.mark.parametrize("steps", ["*", "r:ISA*", ":ISA|CAUSES * 2..", "* SHORTEST", "*.."])
def test_a_path_with_no_end_is_refused_rather_than_cut_short(simulation, steps):
    with confoundry.open(simulation[0]) as kg, pytest.raises(GraphError, match="upper bound"):
        kg.cypher(f"MATCH (:Concept)-[{steps}]->(c:Concept) RETURN c.id")


@pytest.mark.parametrize(
    "steps", ["*1", "*..1", " * 1 .. 1 ", "* SHORTEST 1..1", " {citations: 1*1}"]
)
def test_a_path_with_an_end_is_followed(build, steps):
    kg = build({"t.csv": "subject,predicate,object\na,ISA,b\n"}, t=source("triples", "t.csv"))
    found = kg.cypher(f"MATCH (:Concept)-[:ISA{steps}]->(c:Concept) RETURN c.name, count(*)")
    assert found.to_numpy().tolist() == [["b", 1]]


def refusal(case, folder):
    folder.mkdir()
    try:
        case(folder)
    except ConfoundryError as error:
        return str(error)
    return "accepted"


if __name__ == "__main__":
    scratch = Path(sys.argv[1])
    # The libraries reserve their threads' memory on first use, which is not what is measured.
    load(scratch, "triples", {"t.csv": HEADER + b"a,TREATS,b\n"})
    cap = psutil.Process().memory_info().data + SPARE_MEMORY
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    print(json.dumps({name: refusal(case, scratch / name) for name, (case, _) in CASES.items()}))
