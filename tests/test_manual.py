"""The manual's commands, code and notebook, run as a reader would run them."""

import os
import re
import shlex
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import confoundry
from confoundry.analysis.embeddings import mower
from confoundry.analysis.evaluation import classifiers
from confoundry.cli import app
from confoundry.simulation.world import DISORDERS, DRUGS, World

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_LABELLED = [
    (drug, outcome, (a + b) % 2)
    for a, drug in enumerate(DRUGS)
    for b, outcome in enumerate(World().names.filter(~World().is_drug).to_pylist())
]
PAIRS = "drug,outcome,label\n" + "".join("{},{},{}\n".format(*row) for row in _LABELLED)
READERS_FILES = {
    "mine.csv": PAIRS,
    "omop.csv": "\n".join(PAIRS.splitlines()[::41]),
    "effects.csv": "drug,condition,date,evidence\n"
    + "".join(
        f"{d},{o},{2000 + len(o) // 2}-01-01,{'black box warning' if len(o) % 2 else 'warning'}\n"
        for d, o, label in _LABELLED
        if label and d in DRUGS[:2]
    ),
    "scores.csv": "outcome,truth,ror,ebgm\n"
    + "".join(f"o{n % 2},{n % 3 // 2},{n},{n % 7}\n" for n in range(30)),
}


def blocks(text, *languages):
    return [each for each in re.findall(r"```(\w+)\n(.*?)```", text, re.S) if each[0] in languages]


def follow(text, capsys):
    names = {"confoundry": confoundry}
    for language, code in blocks(text, "sh", "python", "cypher", "csv"):
        if Path("confoundry.toml").exists():
            names["kg"] = confoundry.open(".")
        if language == "python":
            exec(code, names)
        elif language == "csv":
            Path("rulings.csv").write_text(code)
            assert len(names["kg"].rulings()) >= code.count("\n") - 1
            Path("rulings.csv").unlink()
        elif language == "cypher" and "$drug" in code:
            Path("patterns").mkdir(exist_ok=True)
            Path("patterns/own.cypher").write_text(code)
            assert "score" in names["kg"].pattern("own", "celecoxib", "gi bleed")
        elif language == "cypher":
            assert len(names["kg"].cypher(code)), code
        for line in code.splitlines() if language == "sh" else ():
            program, *words = shlex.split(line, comments=True)
            if program == "cd":
                os.chdir(*words)
                continue
            assert program == "confoundry"
            assert not app(words, standalone_mode=False)
            printed = capsys.readouterr()
            assert printed.out or printed.err
            assert (
                max(map(len, printed.out.splitlines()), default=0) <= 100
                or "csv" in words
                or "init" in words
            )


@pytest.fixture(scope="module")
def readers_folder(simulation, tmp_path_factory):
    """The demo with some notes added, beside the files that the manual supposes."""
    folder = tmp_path_factory.mktemp("manual") / "confoundry-demo"
    shutil.copytree(simulation[0], folder)
    random = np.random.default_rng(0)
    notes = (" and ".join(random.choice([*DRUGS, *DISORDERS], 4)) for _ in range(300))
    rows = "".join(f"n{n},2020-01-01,{text}\n" for n, text in enumerate(notes))
    for name, text in (READERS_FILES | {"notes.csv": f"patient,date,text\n{rows}"}).items():
        (folder / name).write_text(text)
    with (folder / "confoundry.toml").open("a") as file:
        file.write('[sources.notes]\nkind = "notes"\npath = "notes.csv"\n')
        file.write('[sources.effects]\nkind = "drug-knowledge"\npath = "effects.csv"\n')
        file.write('relation = "adverse_effect"\n')
    confoundry.open(folder).refresh()
    return folder


@pytest.mark.parametrize("name", ["README", "causal-graphs", "estimates", "graph", "signals"])
def test_a_page_runs_on_the_demo(name, readers_folder, monkeypatch, capsys):
    monkeypatch.setattr(mower, "FEWEST_TOKENS_SEEN", 100_000)
    monkeypatch.setattr(classifiers, "TREES", 20)
    monkeypatch.chdir(readers_folder.parent if name == "README" else readers_folder)
    follow(next(page for page in PAGES if page.stem == name).read_text(), capsys)


def test_the_tutorial_from_nothing_to_real_files(tmp_path, monkeypatch, capsys, request):
    text = (ROOT / "docs/tutorial.md").read_text()
    monkeypatch.chdir(tmp_path)
    start, _, rest = text.partition("## 3.")
    follow(start, capsys)
    assert "Verdict: pass" in (tmp_path / "confoundry-demo/report.html").read_text()
    Path("data").symlink_to(request.getfixturevalue("data"))
    Path("confoundry.toml").write_text(blocks(start, "toml")[0][1])
    follow(rest, capsys)
    assert "Risk ratios against Diclofenac" in Path("report.html").read_text()


def test_the_notebook_runs_and_draws(tmp_path):
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        kind
        for cell in notebook.cells
        for out in cell.get("outputs", ())
        for kind in out.get("data", ())
    ]
    assert (shown.count("image/svg+xml"), shown.count("text/html")) == (3, 6)


def test_no_runnable_block_is_left_out_and_every_link_leads_somewhere():
    run = {"README", "causal-graphs", "estimates", "graph", "signals", "tutorial"}
    for page in PAGES:
        text = page.read_text()
        assert page.stem in run or not blocks(text, "sh", "python", "cypher"), page
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                assert anchor in [re.sub(r"[^\w-]", "", t.replace(" ", "-")) for t in titles], (
                    anchor
                )


def test_help_lists_every_command(capsys):
    app(["--help"], standalone_mode=False)
    listed = capsys.readouterr().out
    for command in (*app.registered_commands, *app.registered_groups):
        name = command.name or command.callback.__name__.replace("_", "-")
        assert f"\n  {name} " in listed
