import re

import pytest

import confoundry
from confoundry.errors import ConfigError
from confoundry.workspace import config

SOURCE = '[sources.a]\nkind = "triples"\npath = "t.csv"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[source.a]", "source is not a known key. Did you mean 'sources'?"),
        ('[graph]\nurl = "x"', "graph.url is not a known key. Did you mean 'uri'?"),
        (SOURCE.replace("path", "pth"), "sources.a.pth is not a known key. Did you mean 'path'?"),
        (SOURCE.replace("kind", "knd"), "sources.a.knd is not a known key. Did you mean 'kind'?"),
        (
            SOURCE.replace("triples", "tripels"),
            "sources.a.kind cannot be 'tripels'. Did you mean 'triples'?",
        ),
        (
            SOURCE + 'columns = { subjet = "s" }',
            "sources.a.columns.subjet is not a known key. Did you mean 'subject'?",
        ),
        (SOURCE + 'relation = "indication"', "sources.a.relation is not a known key."),
        (SOURCE + 'encoding = "klingon"', "sources.a.encoding cannot be"),
        (SOURCE + 'url = "https://example.org/t.csv"', "sources.a needs one place"),
        (SOURCE.replace('"t.csv"', "3"), "sources.a.path must be some text"),
        ('[sources.f]\nkind = "faers"\nquarters = "2020Q5"', "sources.f.quarters must be a range"),
        ("[concept_sets]\nnone = []", "concept_sets.none must be some text"),
        ("[sources", "is not valid TOML"),
        ("a = " + "9" * 5000, "is not valid TOML"),
        ("[sources.a]\nkind = \u201ctriples\u201d", "Retype any curly quotes"),
        (SOURCE.replace("t.csv", r"data\new.csv"), "sources.a.path has a backslash"),
        (SOURCE + r'encoding = "\u0000"', "sources.a.encoding must be some text"),
        (SOURCE + "max_rejected = true", "sources.a.max_rejected must be a share"),
        (SOURCE.replace("triples", "notes") + "file_pattern = 'a{9999999999}'", "file_pattern"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_mistake_is_reported_with_its_key(tmp_path, text, message):
    (tmp_path / "confoundry.toml").write_text(text)
    with pytest.raises(ConfigError, match=r"confoundry\.toml.*" + re.escape(message)):
        confoundry.open(tmp_path)


def test_false_in_quotes_is_false(tmp_path):
    (tmp_path / "confoundry.toml").write_text('simulated = "False"')
    assert config.read(tmp_path).simulated is False


def test_every_example_that_init_writes_is_valid(tmp_path):
    confoundry.init(tmp_path)
    path = tmp_path / "confoundry.toml"
    path.write_text(re.sub(r'(?m)^# (\[|(\w+|".*") = )', r"\1", path.read_text()))
    assert len(config.read(tmp_path).sources) == 7
    with pytest.raises(ConfigError, match="already exists"):
        confoundry.init(tmp_path)
